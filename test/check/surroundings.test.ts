import { describe, expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { prepareObjects } from '../../src/manifests/reading/objects.ts';
import {
  apart,
  budget,
  daemonSet,
  deployment,
  job,
  node,
  nodes,
  patched,
  pod,
  statefulSet,
  ZONE,
} from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { played } from '../support/played.ts';
import { annotated, brief, findingsOf } from './support.ts';

const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const service = (name, selector, spec = {}) => object('v1', 'Service', name, { spec: { selector, ...spec } });
const relabelled = (labels) => ({ spec: { template: { metadata: { labels } } } });
const running = (image, more = {}) => ({ containers: [{ name: 'main', image, ...more }] });

/** The findings of one rule, and the first fix of the first of them. */
function judged(rule, applied, existing = []) {
  const findings = findingsOf(applied, existing, { rules: [rule], runs: 1, fixes: 'warnings' });
  return { found: brief(findings), fix: findings[0]?.fixes[0]?.title, finding: findings[0] };
}
const found = (rule, applied, existing = []) => brief(findingsOf(applied, existing, { rules: [rule], runs: 1 }));

describe('a quorum', () => {
  const twoZones = [node('n1', { zone: 'a' }), node('n2', { zone: 'a' }), node('n3', { zone: 'b' })];
  const members = (podSpec, patch = {}) => statefulSet('db', 3, { ...podSpec, ...apart('db') }, patch);
  const LOST = ['warning zone-loss-outage statefulset/db'];

  test.each([
    ['quay.io/coreos/etcd:v3.6.0', {}, LOST],
    ['bitnami/zookeeper@sha256:abc', {}, LOST],
    ['localhost:5000/consul:1', {}, LOST],
    ['nats:2', {}, LOST],
    ['rabbitmq:4-management', {}, LOST],
    ['mongo:8', {}, LOST],
    ['bitnami/mariadb-galera:12', {}, LOST],
    ['redis:8', { ports: [{ containerPort: 26379 }] }, LOST],
    ['apache/kafka:4', { ports: [{ name: 'controller', containerPort: 9093 }] }, LOST],
    ['apache/kafka:4', {}, []],
    ['redis:8', {}, []],
    ['hashicorp/vault:1', {}, []],
    ['etcd-backup:1', {}, []],
  ])('%s %j with two of three members in one zone gives %j', (image, more, expected) => {
    expect(found('zone-loss-outage', [...twoZones, members(running(image, more))])).toEqual(expected);
  });

  test.each([
    ['etcd:3', '1', []],
    ['app:1', 'majority', LOST],
    ['app:1', '2', LOST],
    ['app:1', '33%', []],
    ['app:1', '50%', LOST],
  ])('%s with a min-serving of %s gives %j', (image, value, expected) => {
    const set = members(running(image), annotated({ 'stowage.dev/min-serving': value }));
    expect(found('zone-loss-outage', [...twoZones, set])).toEqual(expected);
  });

  test('a min-serving that is no number of pods is refused', () => {
    expect(() =>
      prepareObjects([deployment('web', 1, {}, annotated({ 'stowage.dev/min-serving': 'most' }))], 'default'),
    ).toThrow(/is no number of pods/);
  });

  test('of two members has no spare, says how it was recognised, and is cured by a third', () => {
    const { found, fix, finding } = judged('rollout-outage', [...nodes(3), statefulSet('db', 2, running('etcd:3'))]);
    expect([found, fix]).toEqual([['error rollout-outage statefulset/db'], 'run 3 replicas']);
    expect(finding.explanation).toContain('quorum of etcd members');
  });

  test('counts an arbiter as a member', () => {
    const set = statefulSet('db', 2, running('mongo:8'));
    expect(found('rollout-outage', [...nodes(3), set])).toHaveLength(1);
    expect(
      brief(
        findingsOf([...nodes(3), set, statefulSet('db-arbiter', 1, running('mongo:8'))], [], {
          rules: ['rollout-outage'],
        }),
      ),
    ).toEqual(['note rollout-outage statefulset/db-arbiter']);
  });

  test('that grows is not down while its new members start', () => {
    const findings = findingsOf(
      [statefulSet('db', 3, running('etcd:3'))],
      [...nodes(3), statefulSet('db', 1, running('etcd:3'))],
      { rules: ['rollout-outage'] },
    );
    expect(findings).toEqual([]);
  });

  test('is never lost to a fix', () => {
    const closed = [
      ...nodes(3),
      statefulSet('db', 2, { ...running('etcd:3'), ...apart('db') }),
      budget('db', { minAvailable: 2 }),
    ];
    const { finding } = judged('drain-blocked', closed);
    expect(finding.fixes.map(({ title }) => title)).toEqual(['run 3 replicas']);
  });
});

describe('a Service', () => {
  const pair = ['n1', 'n2'].map((name, i) =>
    deployment(`web${i}`, 1, { nodeSelector: { 'kubernetes.io/hostname': name } }, relabelled({ tier: 'web' })),
  );

  test('lets the workloads behind it back each other up, unless it is headless or one has a Service of its own', () => {
    const down = (...services) => found('node-loss-outage', [...nodes(2), ...pair, ...services]).length;
    expect(down()).toBe(2);
    expect(down(service('web', { tier: 'web' }))).toBe(0);
    expect(down(service('web', { tier: 'web' }, { clusterIP: 'None' }))).toBe(2);
    expect(down(service('web', { tier: 'web' }), service('first', { app: 'web0' }))).toBe(1);
  });

  test('that selects no pod is pointed at the workload of its name', () => {
    expect(judged('no-endpoints', [deployment('web'), service('web', { name: 'web' })])).toMatchObject({
      found: ['warning no-endpoints service/web'],
      fix: 'select the pods of deployment/web',
    });
  });

  test.each([
    ['an idle workload', deployment('api', 0)],
    ['a custom resource', object('example.com/v1', 'Widget', 'api')],
  ])('is not blamed where %s may make its pods', (_, maker) => {
    expect(found('no-endpoints', [deployment('web'), maker, service('api', { app: 'api' })])).toEqual([]);
  });

  test('whose selector changes with the labels of its pods is without endpoints meanwhile', () => {
    const release = (version, selector) => [
      deployment('web', 2, {}, relabelled({ version })),
      service('web', selector),
    ];
    const [outage] = findingsOf(release('2', { version: '2' }), [...nodes(2), ...release('1', { version: '1' })], {
      rules: ['rollout-outage'],
    });
    expect(outage).toMatchObject({ severity: 'error', workload: 'deployment/web', downtimeSeconds: 10 });
    expect(
      found('rollout-outage', release('2', { app: 'web' }), [...nodes(2), ...release('1', { version: '1' })]),
    ).toEqual([]);
  });
});

describe('a webhook that fails closed', () => {
  const gate = (name, replicas, settings = {}) => [
    deployment(name, replicas, apart(name)),
    service(name, { app: name }),
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
      webhooks: [
        {
          name: `${name}.example.com`,
          rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }],
          clientConfig: { service: { namespace: 'default', name } },
          ...settings,
        },
      ],
    }),
  ];
  const sparing = (name) => ({
    objectSelector: { matchExpressions: [{ key: 'app', operator: 'NotIn', values: [name] }] },
  });

  test('and covers its own pods is a deadlock', () => {
    expect(judged('webhook-deadlock', gate('gate', 2))).toMatchObject({
      found: ['error webhook-deadlock deployment/gate'],
      fix: 'let the webhook pass over the namespace default',
    });
    expect(found('webhook-deadlock', gate('gate', 2, sparing('gate')))).toEqual([]);
    expect(found('webhook-deadlock', gate('gate', 2, { failurePolicy: 'Ignore' }))).toEqual([]);
  });

  test('and covers the pods of another that covers its own is one too', () => {
    expect(found('webhook-deadlock', [...gate('a', 2, sparing('a')), ...gate('b', 2, sparing('b'))])).toHaveLength(2);
  });

  test('and runs once keeps others out while it is down', () => {
    expect(judged('webhook-outage', gate('gate', 1, sparing('gate')))).toMatchObject({
      found: ['warning webhook-outage deployment/gate'],
      fix: 'run 2 replicas',
    });
    expect(found('webhook-outage', gate('gate', 2, sparing('gate')))).toEqual([]);
  });

  test('is listed as not modelled if it mutates pods', () => {
    const mutating = gate('gate', 2).map((each) =>
      each.webhooks ? { ...each, kind: 'MutatingWebhookConfiguration' } : each,
    );
    expect(played(mutating).notModelled).toMatchObject([{ object: 'mutatingwebhookconfiguration/gate' }]);
    expect(played(gate('gate', 2)).notModelled).toEqual([]);
  });
});

describe('an apply', () => {
  const versioned = (version) =>
    patched(deployment('web', 2, {}, relabelled({ version })), { spec: { selector: { matchLabels: { version } } } });
  const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 4, maxReplicas: 8 },
  });

  test('that changes a selector is refused', () => {
    expect(judged('apply-refused', [versioned('2')], [...nodes(2), versioned('1')])).toMatchObject({
      found: ['error apply-refused deployment/web'],
      fix: 'leave spec.selector as the cluster has it',
    });
  });

  test.each([
    [
      'removes the count',
      deployment('web', 1, {}, { spec: { replicas: null } }),
      [],
      ['error apply-scales-down deployment/web'],
    ],
    ["resets an autoscaler's count", deployment('web', 3), [autoscaler], ['warning apply-scales-down deployment/web']],
    ['lowers its own count', deployment('web', 1), [], []],
  ])('that %s', (_, changed, more, expected) => {
    expect(found('apply-scales-down', [changed, ...more], [...nodes(2), deployment('web', 4)])).toEqual(expected);
  });

  test("whose claim exceeds a quota leaves the claim's pod Pending, until the quota is raised", () => {
    const claim = (name, storage) =>
      object('v1', 'PersistentVolumeClaim', name, {
        spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage } } },
      });
    const quota = object('v1', 'ResourceQuota', 'q', { spec: { hard: { 'requests.storage': '10Gi' } } });
    const web = deployment('web', 1, { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'home' } }] });
    expect(judged('unschedulable', [quota, claim('home', '1Gi'), claim('unused', '10Gi'), web])).toMatchObject({
      found: ['error unschedulable deployment/web'],
      fix: 'raise the quota q to requests.storage=11Gi',
    });
  });
});

describe('a hook', () => {
  const hook = (each, phases, more = {}) => patched(each, annotated({ 'helm.sh/hook': phases, ...more }));
  const account = object('v1', 'ServiceAccount', 'app');
  const migrate = job('migrate', {}, { serviceAccountName: 'app' });

  test('runs in its order, and goes as its policy says', () => {
    const { timeline, objects } = played([
      hook(job('after'), 'post-install'),
      deployment('web'),
      hook(job('second'), 'pre-install', { 'helm.sh/hook-delete-policy': 'hook-succeeded' }),
      hook(job('z-first'), 'pre-install', { 'helm.sh/hook-weight': '-1' }),
      hook(job('never'), 'pre-upgrade'),
    ]);
    const created = timeline
      .filter(({ reason }) => reason === 'Created')
      .map(({ at, object }) => `${at} ${/\/(z-first|[a-z]+)-/.exec(object)?.[1]}`);
    expect(created).toEqual(['0 z-first', '70 second', '140 web', '140 after']);
    expect(objects.flatMap(({ kind, metadata }) => (kind === 'Job' ? metadata.name : []))).toEqual([
      'z-first',
      'after',
    ]);
  });

  test('that needs a ServiceAccount of the release fails the install, but no upgrade', () => {
    const release = [account, deployment('web'), hook(migrate, 'pre-install,pre-upgrade')];
    expect(judged('unschedulable', release)).toMatchObject({
      found: ['error unschedulable job/migrate'],
      fix: 'create serviceaccount/app as a hook, before this one',
    });
    expect(found('unschedulable', release, [...nodes(2), account, deployment('web')])).toEqual([]);
  });

  test("of Argo CD's may need what is in its own wave, but not what is in a later one", () => {
    const argo = (each, wave) =>
      patched(each, annotated({ 'argocd.argoproj.io/hook': 'PreSync', 'argocd.argoproj.io/sync-wave': wave }));
    expect(found('unschedulable', [argo(migrate, '1'), argo(account, '1')])).toEqual([]);
    expect(found('unschedulable', [argo(migrate, '1'), argo(account, '2')])).toHaveLength(1);
  });

  test.each(['post-install', 'pre-upgrade', 'pre-delete'])('for %s is found to fit nowhere', (phases) => {
    expect(found('unschedulable', [...nodes(2), hook(job('huge', {}, { cpu: '64' }), phases)])).toEqual([
      'error unschedulable job/huge',
    ]);
  });
});

describe('a run of higher priority', () => {
  const urgent = object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 1000 });
  const run = job('run', {}, { cpu: '3', priorityClassName: 'urgent' });
  const nightly = object('batch/v1', 'CronJob', 'run', {
    spec: { schedule: '@daily', jobTemplate: { spec: run.spec } },
  });
  const cluster = [node('n1'), urgent, deployment('web', 2, { cpu: '1500m' })];

  test.each([
    ['CronJob', nightly, 'give it the priority class urgent too'],
    ['Job', run, 'take the priority class urgent from job/run and add a node like n1'],
  ])('of a %s preempts a service', (_, batch, fix) => {
    expect(brief(findingsOf([batch], cluster, { rules: ['preemption-outage', 'rollout-outage'] }))).toEqual([
      'error preemption-outage deployment/web',
    ]);
    expect(judged('preemption-outage', [...cluster, batch]).fix).toBe(fix);
  });

  test('leaves it alone where there is room', () => {
    expect(found('preemption-outage', [...cluster, node('n2', { cpu: '8' }), nightly])).toEqual([]);
  });
});

describe('nodes', () => {
  const taint = { key: 'pool', value: 'data', effect: 'NoSchedule' };
  const pool = [node('n1'), node('n2', { taints: [taint], labels: { pool: 'data' } })];
  const tenant = deployment('web', 1, {
    nodeSelector: { pool: 'data' },
    tolerations: [{ key: 'pool', operator: 'Exists' }],
  });
  const agent = (path) => daemonSet('agent', { volumes: [{ name: 'v', hostPath: { path } }] });

  test('that are tainted and run pods need the network agent, but no log collector or unused storage driver', () => {
    expect(judged('daemonset-skips-nodes', [...pool, tenant, agent('/etc/cni/net.d')])).toMatchObject({
      found: ['warning daemonset-skips-nodes daemonset/agent'],
      fix: 'tolerate pool=data:NoSchedule',
    });
    for (const path of ['/var/log', '/var/lib/kubelet/plugins/disk.example.com'])
      expect(found('daemonset-skips-nodes', [...pool, tenant, agent(path)])).toEqual([]);
    expect(found('daemonset-skips-nodes', [...pool, agent('/etc/cni/net.d')])).toEqual([]);
  });

  test('of another operating system are open to a pod that selects none', () => {
    const mixed = [node('n1'), node('win', { labels: { 'kubernetes.io/os': 'windows' } })];
    expect(judged('placement-leak', [...mixed, deployment('web')])).toMatchObject({
      found: ['warning placement-leak deployment/web'],
      fix: 'select the nodes that run linux',
    });
    expect(judged('placement-leak', [...mixed, daemonSet('agent', { os: { name: 'windows' } })]).fix).toBe(
      'select the nodes that run windows',
    );
    expect(
      found('placement-leak', [...mixed, deployment('web', 1, { nodeSelector: { 'kubernetes.io/os': 'windows' } })]),
    ).toEqual([]);
  });
});

describe("an operator's workload", () => {
  const web = deployment('web', 2);
  const rollout = (spec) => object('argoproj.io/v1alpha1', 'Rollout', 'web', { spec: { ...web.spec, ...spec } });
  const editsOf = ({ finding }) => finding.fixes[0].edits.map(({ object, path }) => `${object} ${path.join('.')}`);

  test('is fixed in the resource that the user wrote', () => {
    const postgres = object('postgresql.cnpg.io/v1', 'Cluster', 'db', {
      spec: { instances: 1, storage: { size: '1Gi' } },
    });
    expect(editsOf(judged('drain-blocked', [postgres]))).toEqual([expect.stringMatching(/db spec.instances$/)]);
    const scaled = object('keda.sh/v1alpha1', 'ScaledObject', 'web', {
      spec: { scaleTargetRef: { name: 'web' }, maxReplicaCount: 4, triggers: [{ type: 'cron' }] },
    });
    expect(editsOf(judged('drain-blocked', [web, scaled, budget('web', { minAvailable: 1 })]))).toEqual([
      expect.stringMatching(/web spec.minReplicaCount$/),
    ]);
    const tainted = nodes(2, { taints: [{ key: 'pool', effect: 'NoSchedule' }] });
    const prometheus = object('monitoring.coreos.com/v1', 'Prometheus', 'main', { spec: {} });
    expect(editsOf(judged('unschedulable', [...tainted, prometheus]))).toEqual([
      expect.stringMatching(/main spec.tolerations$/),
    ]);
    const referring = rollout({
      template: undefined,
      workloadRef: { kind: 'Deployment', name: 'base' },
      selector: undefined,
    });
    expect(editsOf(judged('unschedulable', [...tainted, referring, deployment('base', 0)]))).toEqual([
      expect.stringMatching(/base spec.template.spec.tolerations$/),
    ]);
  });

  test('that routes traffic needs room for a second set of pods', () => {
    const canary = { trafficRouting: {}, steps: [{ setWeight: 50 }] };
    expect(
      judged('rollout-stuck', [
        ...nodes(3),
        rollout({ template: deployment('web', 2, { cpu: '3' }).spec.template, strategy: { canary } }),
      ]),
    ).toMatchObject({
      found: ['error rollout-stuck rollout/web'],
      fix: 'let the stable pods shrink with their share of the traffic',
    });
  });

  test('is drilled even if its controller is unknown, and the output says what was assumed', () => {
    const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Ring', name: 'ring', controller: true }];
    const members = ['a', 'b'].map((name) =>
      pod(name, { nodeName: 'n1', nodeSelector: { [ZONE]: 'a' } }, { metadata: { ownerReferences } }),
    );
    const result = check(inputsOf([], [node('n1', { zone: 'a' }), node('n2', { zone: 'b' }), ...members]), {
      runs: 1,
      fixes: 'none',
    });
    expect(brief(result.findings, 'zone-loss-outage')).toEqual(['warning zone-loss-outage ring/ring']);
    expect(result.notModelled).toMatchObject([{ object: 'ring/ring', message: expect.stringContaining('made again') }]);
    expect(result.notJudged).toEqual([]);
  });
});
