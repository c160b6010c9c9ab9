import { describe, expect, test } from 'vitest';
import { deployment, job, node, nodes, patched, statefulSet } from '../../test/support/builders.ts';
import { played } from '../../test/support/played.ts';

const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const pods = ({ objects }) => objects.filter(({ kind }) => kind === 'Pod');
const podRules = [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }];

describe('a webhook on pods', () => {
  const gate = (settings) => [
    ...nodes(2),
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'gate', {
      webhooks: [
        {
          name: 'gate.example.com',
          rules: podRules,
          clientConfig: { service: { namespace: 'default', name: 'gate' } },
          ...settings,
        },
      ],
    }),
    object('v1', 'Service', 'gate', { spec: { selector: { app: 'gate' } } }),
    deployment('gate'),
    deployment('web'),
  ];
  const scale = (at, name, replicas) => ({ at, scale: { target: `deploy/${name}`, replicas } });
  const steps = [scale('1m', 'gate', 0), scale('2m', 'web', 2), scale('3m', 'gate', 1)];
  const others = { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['gate'] }] };

  test.each([
    ['that fails closed keeps out even its own pods', {}, 0, 1, true],
    ['that spares its own pods keeps out the others until it is back', { objectSelector: others }, 1, 2, true],
    ['that fails open keeps out none', { failurePolicy: 'Ignore' }, 1, 2, false],
    ['for another namespace keeps out none', { namespaceSelector: { matchLabels: { team: 'a' } } }, 1, 2, false],
  ])('%s', (_, settings, own, web, refuses) => {
    const run = played(gate(settings), { steps });
    expect([run.workload('gate').ready, run.workload('web').ready]).toEqual([own, web]);
    expect(run.said('FailedCreate').some((text) => text.includes('no endpoints available'))).toBe(refuses);
  });
});

describe('a container that running pods have beyond their template', () => {
  const proxy = { name: 'proxy', image: 'proxy:1', restartPolicy: 'Always', resources: { requests: { cpu: '1' } } };
  const running = (...injected) =>
    played([...nodes(2), deployment('web'), deployment('api')]).objects.map((each) =>
      each.kind === 'Pod' && injected.includes(each.metadata.labels.app)
        ? patched(each, { spec: { initContainers: [proxy] } })
        : each,
    );
  const withProxy = (run) =>
    pods(run)
      .flatMap(({ metadata, spec }) => (spec.initContainers ? metadata.labels.app : []))
      .sort();
  const optedOut = (name) =>
    deployment(name, 1, {}, { spec: { template: { metadata: { labels: { 'sidecar.istio.io/inject': 'false' } } } } });

  test("is given to that workload's new pods, unless they opt out", () => {
    expect(withProxy(played([deployment('web', 2, { cpu: '200m' })], {}, running('web')))).toEqual(['web', 'web']);
    expect(withProxy(played([optedOut('web')], {}, running('web')))).toEqual([]);
  });

  test('is given to a new workload only if all its neighbours have it', () => {
    expect(withProxy(played([deployment('new')], {}, running('web', 'api')))).toEqual(['api', 'new', 'web']);
    expect(withProxy(played([deployment('new')], {}, running('web')))).toEqual(['web']);
  });
});

describe('a quota', () => {
  const quota = (hard) => object('v1', 'ResourceQuota', 'q', { spec: { hard } });
  const volumeClaimTemplates = [
    {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Gi' } } },
    },
  ];

  test.each([
    { 'requests.storage': '25Gi' },
    { persistentvolumeclaims: 2 },
    { 'standard.storageclass.storage.k8s.io/requests.storage': '20Gi' },
  ])('of %j stops a StatefulSet at its third claim', (hard) => {
    const run = played([quota(hard), statefulSet('db', 3, {}, { spec: { volumeClaimTemplates } })]);
    expect(run.workload('db')).toMatchObject({ ready: 2, created: 2 });
    expect(run.said('FailedCreate')).toEqual([expect.stringContaining('"data-db-2" is forbidden: exceeded quota: q')]);
  });

  test('on ReplicaSets keeps a rollout from starting', () => {
    const run = played([quota({ 'count/replicasets.apps': 1 }), deployment('web')], {
      steps: [{ at: '1m', restart: 'deploy/web' }],
    });
    expect(run.workload('web').created).toBe(1);
    expect(run.said('FailedCreate')).toEqual([expect.stringContaining('requested: count/replicasets.apps=1')]);
  });
});

describe('an apply that changes an immutable field', () => {
  const again = (annotations) => {
    const changed = patched(job('once', {}, { cpu: '200m' }), { metadata: { annotations } });
    return played([node('n1'), job('once')], { steps: [{ at: '5m', apply: changed }] });
  };

  test('is refused', () => {
    expect(again({}).said('ApplyRefused')).toEqual(['job/once is refused: its spec.template cannot be changed']);
  });

  test('makes the object anew if Argo CD is told to force it', () => {
    expect(again({ 'argocd.argoproj.io/sync-options': 'Force=true,Replace=true' }).workload('once').created).toBe(2);
  });
});

describe('claimed devices', () => {
  const DRA = 'resource.k8s.io/v1';
  const devices = [
    ...nodes(2),
    object(DRA, 'DeviceClass', 'gpu', { spec: {} }),
    object(DRA, 'ResourceSlice', 'n1', {
      spec: {
        driver: 'gpu.example.com',
        nodeName: 'n1',
        pool: { name: 'n1' },
        devices: [{ name: 'a' }, { name: 'b' }],
      },
    }),
    object(DRA, 'ResourceClaimTemplate', 'one', {
      spec: { spec: { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }] } } },
    }),
  ];
  const claiming = (resourceClaimTemplateName) => ({ resourceClaims: [{ name: 'gpu', resourceClaimTemplateName }] });

  test('go to one pod each, and are freed when it ends', () => {
    expect(played([...devices, deployment('web', 3, claiming('one'))]).workload('web')).toMatchObject({
      nodes: { n1: 2 },
      pending: 1,
    });
    const batch = job('batch', { completions: 5, parallelism: 5 }, claiming('one'));
    expect(played([...devices, batch]).workload('batch')).toMatchObject({ succeeded: 5 });
  });

  test('need their template, unless the input shows no device at all', () => {
    expect(played([...devices, deployment('web', 1, claiming('gone'))]).workload('web').pending).toBe(1);
    const unknown = played([...nodes(2), deployment('web', 1, claiming('gone'))]);
    expect(unknown.workload('web').ready).toBe(1);
    expect(unknown.notModelled).toMatchObject([{ object: 'deployment/web' }]);
  });
});
