import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { isReady } from '../../src/kube/pods.ts';
import { findingsOf } from '../check/support.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { binary } from '../control-plane/install.ts';
import { eventually } from '../control-plane/processes.ts';
import { type StandIns, startStandIns } from '../control-plane/stand-ins.ts';
import { asList, daemonSet, deployment, job, node, patched, pod, statefulSet } from '../support/builders.ts';
import { played } from '../support/played.ts';
import { run } from '../support/run.ts';

const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const claimSpec = (storage) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
const claims = (storage) => ({
  spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(storage) }] },
});
const onPods = (spec) => ({ spec: { template: { spec } } });
const versioned = { spec: { selector: { matchLabels: { v: '2' } }, template: { metadata: { labels: { v: '2' } } } } };
const sized = (cpu) => ({ spec: { containers: [{ name: 'main', image: 'x:1', resources: { requests: { cpu } } }] } });
const storageClass = object('storage.k8s.io/v1', 'StorageClass', 'x', { provisioner: 'a.example.com' });
const priorityClass = object('scheduling.k8s.io/v1', 'PriorityClass', 'x', { value: 1 });
const claim = object('v1', 'PersistentVolumeClaim', 'x', { spec: claimSpec('2Gi') });
const indexed = job('x', { completionMode: 'Indexed', completions: 2, parallelism: 2 });

/** Each is an object, and a change to its manifest. */
const CHANGES = [
  [deployment('x', 0), versioned],
  [deployment('x', 0), { spec: { strategy: { type: 'Recreate' }, minReadySeconds: 5 } }],
  [daemonSet('x', { nodeSelector: { none: 'x' } }), versioned],
  [statefulSet('x', 0), versioned],
  [statefulSet('x', 0), { spec: { serviceName: 'other' } }],
  [statefulSet('x', 0), { spec: { podManagementPolicy: 'Parallel' } }],
  [
    statefulSet('x', 0),
    { spec: { podManagementPolicy: 'OrderedReady', revisionHistoryLimit: 3, ordinals: { start: 1 } } },
  ],
  [statefulSet('x', 0), claims('1Gi')],
  [statefulSet('x', 0, {}, claims('1Gi')), claims('2Gi')],
  [statefulSet('x', 0, {}, claims('1Gi')), claims('1024Mi')],
  [job('x'), onPods({ nodeSelector: { a: 'b' } })],
  [job('x', { suspend: true }), onPods({ nodeSelector: { a: 'b' } })],
  [job('x', { suspend: true }), onPods({ priorityClassName: 'other' })],
  [job('x'), { spec: { parallelism: 1, completions: 2 } }],
  [job('x', { completions: 2 }), { spec: { parallelism: 2, backoffLimit: 1, activeDeadlineSeconds: 900 } }],
  [indexed, { spec: { completions: 3, parallelism: 3 } }],
  [indexed, { spec: { completions: 3 } }],
  [indexed, { spec: { backoffLimitPerIndex: 1 } }],
  [patched(pod('p'), sized('100m')), sized('200m')],
  [pod('p'), { spec: { nodeSelector: { a: 'b' } } }],
  [pod('p'), { spec: { containers: [{ ...pod('p').spec.containers[0], image: 'x:2' }] } }],
  [claim, { spec: claimSpec('1Gi') }],
  [claim, { spec: { accessModes: ['ReadWriteMany'] } }],
  [claim, { spec: { storageClassName: 'late' } }],
  [storageClass, { parameters: { type: 'ssd' } }],
  [storageClass, { volumeBindingMode: 'WaitForFirstConsumer' }],
  [storageClass, { allowVolumeExpansion: true }],
  [priorityClass, { value: 2 }],
  [priorityClass, { description: 'more words' }],
  [object('node.k8s.io/v1', 'RuntimeClass', 'x', { handler: 'a' }), { handler: 'b' }],
];

describeReal('what plain Kubernetes decides', () => {
  let plane: ControlPlane;
  let standIns: StandIns;
  const apply = (objects, namespace = 'default') =>
    plane.kubectl(['apply', '-n', namespace, '-f', '-'], asList(objects));
  const inNamespace = async (namespace, objects) => {
    await plane.api.create(object('v1', 'Namespace', namespace));
    const moved = objects.map((each) => patched(each, { metadata: { namespace: null } }));
    expect((await apply(moved, namespace)).stderr).toBe('');
  };
  const failedCreate = (namespace) =>
    eventually(
      'a refusal',
      async () => (await plane.api.list('Event', namespace)).find(({ reason }) => reason === 'FailedCreate')?.message,
    );

  beforeAll(async () => {
    // With this flag the API server looks a webhook's endpoints up, and dials nothing while there is none.
    plane = await ControlPlane.start({
      scheduler: true,
      controllers: true,
      apiServerFlags: ['--enable-aggregator-routing'],
    });
    standIns = await startStandIns(plane, { pods: [{ startup: '0s', shutdown: '0s', runFor: '1s' }] });
    await plane.api.create(node('n1', { cpu: '16' }));
  });

  afterAll(async () => {
    standIns?.stop();
    await plane?.stop();
  });

  test('the API server refuses the changes that Stowage refuses, and no others', async () => {
    const renamed = (each, i) => patched(each, { metadata: { name: `x${i}` } });
    const before = CHANGES.map(([each], i) => renamed(each, i));
    const after = CHANGES.map(([each, change], i) => renamed(patched(each, change), i));
    expect((await apply(before)).stderr).toBe('');
    const stored = await Promise.all(before.map(({ kind, metadata }) => plane.api.get(kind, metadata.name)));
    const { stdout } = await apply(after);
    const real = after.map(({ metadata: { name } }) => name).filter((name) => !stdout.includes(`/${name} `));
    const ours = played(after, { until: '1s' }, [await plane.api.get('Node', 'n1'), ...stored])
      .said('ApplyRefused')
      .map((text) => /\/(x\d+) /.exec(text)?.[1]);
    expect(ours.sort()).toEqual(real.sort());
    expect(real).toHaveLength(20);
  });

  test('a quota on storage refuses the same claim, in the same words', async () => {
    const quota = object('v1', 'ResourceQuota', 'q', { spec: { hard: { 'requests.storage': '15Gi' } } });
    const set = patched(statefulSet('db', 2, {}, claims('10Gi')), { spec: { podManagementPolicy: 'Parallel' } });
    await inNamespace('stored', [quota]);
    await eventually('the quota', async () => (await plane.api.get('ResourceQuota', 'q', 'stored')).status.used);
    await plane.api.create(patched(set, { metadata: { namespace: 'stored' } }));
    const [ours] = played([quota, set]).said('FailedCreate');
    expect(await failedCreate('stored')).toContain(ours.replace(/.*cannot create a \w+: /, ''));
  });

  test('a quota on ReplicaSets keeps a Deployment from having one', async () => {
    const quota = object('v1', 'ResourceQuota', 'q', { spec: { hard: { 'count/replicasets.apps': 0 } } });
    await inNamespace('counted', [quota]);
    await eventually('the quota', async () => (await plane.api.get('ResourceQuota', 'q', 'counted')).status.used);
    await plane.api.create(patched(deployment('web'), { metadata: { namespace: 'counted' } }));
    const { message } = await eventually('the condition', async () =>
      (await plane.api.get('Deployment', 'web', 'counted')).status.conditions.find(
        ({ reason }) => reason === 'ReplicaSetCreateError',
      ),
    );
    const cause = (text) => text.replace(/.*is forbidden: /, '');
    expect(
      played([quota, deployment('web')])
        .said('FailedCreate')
        .map(cause),
    ).toEqual([cause(message)]);
  });

  test('a Service has no endpoint while its selector has moved on to pods that do not run yet', async () => {
    const release = (version, podSpec = {}) => [
      deployment('web', 2, podSpec, { spec: { template: { metadata: { labels: { version } } } } }),
      object('v1', 'Service', 'web', { spec: { selector: { version }, ports: [{ port: 80 }] } }),
    ];
    const endpoints = (count) =>
      eventually(`${count} endpoints`, async () => {
        const { stdout } = await plane.kubectl(['get', 'endpointslices', '-n', 'served', '-o', 'json']);
        const all = JSON.parse(stdout).items.flatMap((slice) => slice.endpoints ?? []);
        return all.filter(({ conditions }) => conditions.ready).length === count;
      });
    const next = release('2', { nodeSelector: { none: 'x' } });
    await inNamespace('served', release('1'));
    await endpoints(2);
    await apply(
      next.map((each) => patched(each, { metadata: { namespace: 'served' } })),
      'served',
    );
    await endpoints(0);
    expect((await plane.api.list('Pod', 'served')).filter(isReady)).toHaveLength(2);
    expect(findingsOf(next, [node('n1'), ...release('1')], { rules: ['rollout-outage'], runs: 1 })).toMatchObject([
      { workload: 'deployment/web', downtimeSeconds: null },
    ]);
  });

  test('a webhook that fails closed refuses its own pod while its Service has no endpoint', async () => {
    const service = object('v1', 'Service', 'gate', { spec: { selector: { app: 'gate' }, ports: [{ port: 443 }] } });
    const configuration = (namespace) =>
      object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'gate', {
        webhooks: [
          {
            name: 'gate.example.com',
            admissionReviewVersions: ['v1'],
            sideEffects: 'None',
            clientConfig: { service: { namespace, name: 'gate' } },
            objectSelector: { matchLabels: { app: 'gate' } },
            rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
          },
        ],
      });
    await inNamespace('gated', [service, deployment('gate', 0), configuration('gated')]);
    const probe = patched(pod('gate'), { metadata: { namespace: 'gated' } });
    await eventually('the webhook', () =>
      plane.api.create(probe, '?dryRun=All').then(
        () => false,
        ({ code }) => code === 500,
      ),
    );
    await plane.kubectl(['scale', '-n', 'gated', 'deploy/gate', '--replicas=1']);
    const steps = [0, 1].map((replicas) => ({ at: `${replicas + 1}m`, scale: { target: 'deploy/gate', replicas } }));
    const [ours] = played([service, deployment('gate'), configuration('default')], { steps }).said('FailedCreate');
    for (const message of [ours, await failedCreate('gated')])
      expect(message).toMatch(/failed calling webhook "gate.example.com": .*no endpoints available for service "gate"/);
  });

  test('claims from a template take one device each, and a pod whose template is missing waits', async () => {
    const DRA = 'resource.k8s.io/v1';
    const pool = { name: 'n1', generation: 1, resourceSliceCount: 1 };
    const claiming = (name) => ({ resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: name }] });
    const objects = [
      object(DRA, 'DeviceClass', 'gpu', { spec: {} }),
      object(DRA, 'ResourceSlice', 'n1', {
        spec: { driver: 'gpu.example.com', nodeName: 'n1', pool, devices: [{ name: 'a' }, { name: 'b' }] },
      }),
      object(DRA, 'ResourceClaimTemplate', 'one', {
        spec: { spec: { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }] } } },
      }),
      deployment('lacking', 1, claiming('gone')),
      deployment('three', 3, claiming('one')),
    ];
    await inNamespace('devices', objects);
    const real = await eventually('two bound pods and a refused one', async () => {
      const pods = await plane.api.list('Pod', 'devices');
      const isRefused = pods.some(({ status }) =>
        status.conditions?.[0]?.message?.includes('cannot allocate all claims'),
      );
      const bound = pods.flatMap(({ spec, metadata }) => (spec.nodeName ? metadata.labels.app : []));
      return isRefused && bound.length >= 2 && bound;
    });
    const ours = played([node('n1'), ...objects]).workloads.flatMap(({ workload, ready }) =>
      Array(ready).fill(workload.split('/')[1]),
    );
    expect(ours).toEqual(real);
  });

  const hook = (each, phases, annotations = {}) =>
    patched(each, { metadata: { annotations: { 'helm.sh/hook': phases, ...annotations } } });
  const account = (name) => object('v1', 'ServiceAccount', name);
  const setup = (phases, serviceAccountName) => hook(job('m', {}, { serviceAccountName }), phases);

  test.concurrent.for([
    ['ordinary', [account('a'), setup('pre-install', 'a')], false],
    ['ordinary-before-post', [account('z'), setup('post-install', 'z')], true],
    ['earlier-name', [hook(account('a'), 'pre-install'), setup('pre-install', 'a')], true],
    ['same-name', [hook(account('m'), 'pre-install'), setup('pre-install', 'm')], true],
    ['later-name', [hook(account('z'), 'pre-install'), setup('pre-install', 'z')], false],
    ['lighter', [hook(account('z'), 'pre-install', { 'helm.sh/hook-weight': '-1' }), setup('pre-install', 'z')], true],
    [
      'deleted',
      [
        hook(account('a'), 'pre-install', { 'helm.sh/hook-delete-policy': 'hook-succeeded' }),
        setup('post-install', 'a'),
      ],
      false,
    ],
  ] as const)(
    'Helm runs a hook whose ServiceAccount is %s as Stowage does',
    async ([name, objects, starts], { expect }) => {
      const chart = join(plane.folder, name);
      mkdirSync(join(chart, 'templates'), { recursive: true });
      writeFileSync(join(chart, 'Chart.yaml'), `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`);
      for (const [i, each] of objects.entries())
        writeFileSync(
          join(chart, `templates/${i}.yaml`),
          JSON.stringify(patched(each, { metadata: { namespace: null } })),
        );
      const home = { HELM_CACHE_HOME: plane.folder, HELM_CONFIG_HOME: plane.folder, HELM_DATA_HOME: plane.folder };
      const flags = ['--kubeconfig', plane.kubeconfig, '-n', name, '--create-namespace', '--timeout=2m'];
      const install = run(binary('helm'), ['install', 'r', chart, ...flags], { env: home });
      const reason = await eventually(
        "the hook's first try",
        async () =>
          (await plane.api.list('Event', name)).find(({ involvedObject }) => involvedObject.kind === 'Job')?.reason,
      );
      // A Job that has failed ends the install at once.
      if (reason === 'FailedCreate')
        await plane.api.patch(patched(job('m'), { metadata: { namespace: name } }), {
          spec: { activeDeadlineSeconds: 1 },
        });
      expect((await install).code === 0).toBe(starts);
      expect(played([...objects]).said('FailedCreate').length === 0).toBe(starts);
    },
  );
});
