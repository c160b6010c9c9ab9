import { describe, expect, test } from 'vitest';
import { excludedNamespaces, policyWebhook } from '../../src/policies/index.ts';
import { policyContextOf } from '../../src/simulator/operator.ts';
import { daemonSet, deployment, HOST, node, nodes, pod } from '../support/builders.ts';
import { cluster, condition, inNamespace, marksIn, namespace, play, policy } from './support.ts';

const SANDBOX = node('sandbox', { labels: { pool: 'sandbox' }, taints: [{ key: 'sandbox', effect: 'NoSchedule' }] });
const TO_SANDBOX = { nodeSelector: { pool: 'sandbox' }, tolerations: [{ key: 'sandbox', operator: 'Exists' }] };
const runtimeClass = (name: string, fields = {}) =>
  cluster('RuntimeClass', 'node.k8s.io/v1', name, { handler: name, ...fields });
const priorityClass = (name: string, fields: object) => cluster('PriorityClass', 'scheduling.k8s.io/v1', name, fields);
const oneOf = (...terms: [string, string][]) => ({
  requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: terms.map(([key, value]) => ({ matchExpressions: [{ key, operator: 'In', values: [value] }] })),
  },
});

describe('place', () => {
  test('sends the matching pods, and no others, to a tainted pool', () => {
    const run = play([
      ...nodes(1),
      SANDBOX,
      policy('p', { place: TO_SANDBOX }),
      deployment('web', 2),
      deployment('api', 2),
    ]);
    expect(run.workload('web').nodes).toEqual({ sandbox: 2 });
    expect(run.workload('api').nodes).toEqual({ n1: 2 });
    expect(run.status('p')).toMatchObject({
      matchedPods: 2,
      declined: 0,
      capabilities: [{ summary: '2 of 2 pods placed.' }],
    });
    expect(condition(run.status('p'), 'Ready').status).toBe('True');
  });

  test("required affinity must hold together with each of the pod's own terms", () => {
    const own = { affinity: { nodeAffinity: oneOf([HOST, 'n1'], [HOST, 'n2']) } };
    const place = { nodeAffinity: oneOf([HOST, 'n2'], [HOST, 'n3']) };
    expect(play([...nodes(3), policy('p', { place }), deployment('web', 4, own)]).workload('web').nodes).toEqual({
      n2: 4,
    });
  });

  test('a priority class replaces the global default that admission had filled in', () => {
    const classes = [
      priorityClass('usual', { value: 5, globalDefault: true }),
      priorityClass('high', { value: 900, preemptionPolicy: 'Never' }),
    ];
    const run = play([
      ...nodes(1),
      ...classes,
      policy('p', { place: { priorityClassName: 'high' } }),
      deployment('web'),
    ]);
    expect(run.pods('web')[0].spec).toMatchObject({ priority: 900, preemptionPolicy: 'Never' });
  });

  test("a runtime class replaces the former one's overhead and selector", () => {
    const classes = [
      runtimeClass('kata', { overhead: { podFixed: { cpu: '1' } }, scheduling: { nodeSelector: { kata: 'yes' } } }),
      runtimeClass('gvisor', { overhead: { podFixed: { cpu: '50m' } }, scheduling: TO_SANDBOX }),
    ];
    const web = deployment('web', 1, { runtimeClassName: 'kata' });
    const run = play([...nodes(1), SANDBOX, ...classes, policy('p', { place: { runtimeClassName: 'gvisor' } }), web]);
    expect(run.pods('web')[0].spec).toMatchObject({ nodeName: 'sandbox', overhead: { cpu: '50m' } });
    expect(run.pods('web')[0].spec.nodeSelector).toEqual({ pool: 'sandbox' });
  });

  test.each([
    ['Ignore', 1],
    ['Fail', 0],
    [undefined, 0],
  ])('with a missing class and %s, %i pods run, and the status says why', (failurePolicy, ready) => {
    const run = play([
      ...nodes(1),
      policy('p', { place: { runtimeClassName: 'gvisor', failurePolicy } }),
      deployment('web'),
    ]);
    expect(run.workload('web').ready).toBe(ready);
    expect(condition(run.status('p'), 'Ready')).toMatchObject({ status: 'False', reason: 'MissingClass' });
    expect(run.status('p').capabilities[0].summary).toMatch(/^0 of/);
  });

  test("a DaemonSet's pods and a pod that names its node keep their nodes", () => {
    const everything = policy('p', { namespaceSelector: {}, place: TO_SANDBOX }, null);
    const pinned = deployment('pinned', 1, { nodeName: 'n2' });
    const run = play([...nodes(2), SANDBOX, everything, daemonSet('logs'), pinned]);
    expect(run.workload('logs').nodes).toEqual({ n1: 1, n2: 1 });
    expect(run.workload('pinned').nodes).toEqual({ n2: 1 });
    expect(run.notes('p')).toEqual(['DaemonSet default/daemonset/logs']);
  });

  test('with Fail, a DaemonSet is no way out of the sandbox', () => {
    const strict = policy('p', { place: { ...TO_SANDBOX, runtimeClassName: 'gvisor', failurePolicy: 'Fail' } });
    const run = play([...nodes(1), runtimeClass('gvisor'), strict, daemonSet('web')]);
    expect(run.pods('web').map(({ spec }) => [spec.nodeName, spec.runtimeClassName])).toEqual([['n1', 'gvisor']]);
  });

  test('Fail is Ready only once its admission policy has had time to load, and takes that along when it goes', () => {
    const steps = [{ at: '1m', apply: policy('p', { place: { ...TO_SANDBOX, failurePolicy: 'Fail' } }) }];
    const readyAt = (until: string) => condition(play(nodes(1), { steps, until }).status('p'), 'Ready').reason;
    expect([readyAt('61s'), readyAt('65s')]).toEqual(['NotYetClosed', 'Enforcing']);
    expect(play(nodes(1), { steps }).all('ValidatingAdmissionPolicyBinding')).toHaveLength(1);
    const relaxed = { at: '2m', apply: policy('p', { place: { ...TO_SANDBOX, failurePolicy: 'Ignore' } }) };
    expect(marksIn(play(nodes(1), { steps: [...steps, relaxed] }).objects)).toEqual([]);
  });

  test.each([
    ['deleted', { delete: 'placementpolicy/p' }],
    ['corrected', { apply: policy('p', { place: { nodeSelector: { [HOST]: 'n1' } } }) }],
  ])('the status names the pods that a mistaken selector strands, and they run once it is %s', (_, step) => {
    const objects = [...nodes(1), policy('p', { place: { nodeSelector: { pool: 'none' } } }), deployment('web', 2)];
    const stuck = play(objects);
    expect(stuck.status('p').strandedPods).toEqual(stuck.pods('web').map(({ metadata }) => `default/${metadata.name}`));
    expect(stuck.notes('p')).toEqual(['Stranded default/deployment/web']);
    const mended = play(objects, { steps: [{ at: '1m', ...step }] });
    expect([mended.workload('web').ready, marksIn(mended.objects)]).toEqual([2, []]);
  });

  test('pods that were there first are reported, not moved', () => {
    const steps = [{ at: '1m', apply: policy('p', { place: TO_SANDBOX }) }];
    const run = play([...nodes(1), SANDBOX, deployment('web', 2)], { steps });
    expect(run.workload('web').nodes).toEqual({ n1: 2 });
    expect(run.notes('p')).toEqual(['NotPlaced default/deployment/web']);
    expect(run.events('NotPlaced')).toHaveLength(1);
  });

  test('admitting an admitted pod again changes nothing, whatever the policies', () => {
    const spread = { maxSkew: 1, topologyKey: HOST, whenUnsatisfiable: 'ScheduleAnyway', labelSelector: {} };
    const place = (name: string) => ({
      nodeAffinity: oneOf([HOST, 'n1'], [name, 'x']),
      runtimeClassName: name,
      priorityClassName: name,
      annotations: { by: name },
      tolerations: [{ key: name, operator: 'Exists' }],
      topologySpreadConstraints: [spread],
    });
    const run = play([
      ...nodes(1),
      ...['a', 'b'].flatMap((name) => [
        runtimeClass(name, { overhead: { podFixed: { cpu: '10m' } } }),
        priorityClass(name, { value: 1 }),
        policy(name, { place: place(name), guardNode: {}, failover: {} }),
      ]),
      pod('web'),
    ]);
    const [{ spec, ...rest }] = run.pods('web');
    const admitted = { ...rest, spec: { ...spec, nodeName: undefined } };
    expect(spec).toMatchObject({ runtimeClassName: 'a', priorityClassName: 'a' });
    expect((policyWebhook.admitPod(admitted, policyContextOf(run.world)) as any).object).toBe(admitted);
  });
});

describe('overlapping policies', () => {
  const to = (host: string, more = {}) => ({ place: { nodeSelector: { [HOST]: host }, ...more } });

  test('the first name wins a field, the rest adds up, and both statuses say so', () => {
    const run = play([
      ...nodes(2),
      policy('b', to('n2', { annotations: { x: 'y' } })),
      policy('a', to('n1')),
      deployment('web'),
    ]);
    expect(run.pods('web')[0]).toMatchObject({ spec: { nodeName: 'n1' }, metadata: { annotations: { x: 'y' } } });
    const message = `a wins over b on nodeSelector[${HOST}].`;
    for (const name of ['a', 'b'])
      expect(condition(run.status(name), 'Conflict')).toMatchObject({ status: 'True', message });
    expect(run.notes('b')).toEqual(['Overruled default/deployment/web']);
  });

  test('a policy that fails closed goes before the others', () => {
    const run = play([
      ...nodes(2),
      policy('a', to('n1')),
      policy('z', to('n2', { failurePolicy: 'Fail' })),
      deployment('web'),
    ]);
    expect(run.workload('web').nodes).toEqual({ n2: 1 });
  });

  test('policies that share no pod do not conflict', () => {
    const run = play([
      ...nodes(2),
      policy('a', to('n1')),
      policy('b', to('n2'), 'api'),
      deployment('web'),
      deployment('api'),
    ]);
    expect(condition(run.status('a'), 'Conflict').status).toBe('False');
  });
});

describe('protected namespaces', () => {
  const workloads = ['default', 'kube-system', 'stowage-system'].map((name) =>
    deployment('web', 1, {}, inNamespace(name)),
  );
  const placedIn = (run: ReturnType<typeof play>) =>
    run.pods('web').flatMap(({ spec, metadata }) => (spec.nodeName === 'sandbox' ? metadata.namespace : []));

  test.each([{}, { namespaceSelector: {} }])('are spared by a policy with %j', (selector) => {
    const run = play([...nodes(1), SANDBOX, policy('p', { ...selector, place: TO_SANDBOX }), ...workloads]);
    expect(placedIn(run)).toEqual(['default']);
    expect(excludedNamespaces(policyContextOf(run.world))).toEqual(['kube-system', 'stowage-system']);
  });

  test('count once a policy names them', () => {
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } };
    const run = play([...nodes(1), SANDBOX, policy('p', { namespaceSelector, place: TO_SANDBOX }), ...workloads]);
    expect(placedIn(run)).toEqual(['kube-system']);
    expect(excludedNamespaces(policyContextOf(run.world))).toEqual(['stowage-system']);
  });
});

describe("the namespace's node selector", () => {
  const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': 'pool=a, disk=ssd' };
  const admit = (podSpec: object) => {
    const context = policyContextOf(play([...nodes(1), namespace('default', { annotations })]).world);
    return policyWebhook.admitPod(pod('web', podSpec), context) as any;
  };

  test("is added to the pod's own", () => {
    expect(admit({ nodeSelector: { gpu: 't4' } }).object.spec.nodeSelector).toEqual({
      gpu: 't4',
      pool: 'a',
      disk: 'ssd',
    });
  });

  test('refuses a pod that asks for something else', () => {
    expect(admit({ nodeSelector: { pool: 'b' } })).toMatchObject({ ok: false, code: 403 });
  });
});
