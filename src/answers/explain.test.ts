import { describe, expect, test } from 'vitest';
import {
  apart,
  daemonSet,
  deployment,
  HOST,
  node,
  nodes,
  ours,
  pod,
  statefulSet,
  ZONE,
} from '../../test/support/builders.ts';
import { explain, explainPending } from './explain.ts';

const ask = (target: string, applied: any[], existing: any[] = []) => explain({ applied, existing }, { target });
const steps = ({ changes }: ReturnType<typeof ask>) => changes.map((change) => change.steps.join(' + '));
const core = (kind: string, name: string, spec: object) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: 'default' },
  spec,
});
const together = (app: string) => ({ affinity: { podAffinity: apart(app).affinity.podAntiAffinity } });
const GPU_TAINT = { key: 'gpu', value: 'true', effect: 'NoSchedule' };

describe('near misses, each with a correction that was tried', () => {
  const cluster = [node('n1', { zone: 'zone-a', labels: { disktype: 'ssd', pool: 'general' } })];
  const tainted = [node('n1', { taints: [GPU_TAINT] })];
  const affinity = (key: string, value: string) => ({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }],
        },
      },
    },
  });
  const spread = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', labelSelector: {} };
  const db = (patch = {}) => [...cluster, pod('postgres', { nodeName: 'n1' }, patch)];

  test.each([
    [
      'a label value',
      cluster,
      { nodeSelector: { pool: 'genral' } },
      'Did you mean pool=general?',
      'write pool=general for pool=genral',
    ],
    [
      'a label key',
      cluster,
      { nodeSelector: { diskType: 'ssd' } },
      'Did you mean disktype=ssd?',
      'write disktype=ssd for diskType=ssd',
    ],
    [
      "a key's prefix",
      cluster,
      affinity('zone', 'zone-a'),
      `Did you mean ${ZONE}=zone-a?`,
      `write ${ZONE}=zone-a for zone=zone-a`,
    ],
    [
      'a topology key',
      cluster,
      { topologySpreadConstraints: [spread] },
      `Did you mean ${ZONE}?`,
      `write ${ZONE} for zone`,
    ],
    [
      "a toleration's effect",
      tainted,
      { tolerations: [{ ...GPU_TAINT, effect: 'NoExecute' }] },
      'its effect is NoExecute',
      'correct the toleration to gpu=true:NoSchedule',
    ],
    [
      "a toleration's value",
      tainted,
      { tolerations: [{ key: 'gpu' }] },
      'its value is empty',
      'correct the toleration to gpu=true:NoSchedule',
    ],
    ['a missing unit', cluster, { cpu: '500' }, 'Did you mean 500m?', 'write cpu: 500m for cpu: 500'],
    [
      "another pod's label",
      db(),
      together('postgress'),
      'Did you mean app=postgres?',
      'write app=postgres for app=postgress',
    ],
    [
      'a pod in another namespace',
      db({ metadata: { namespace: 'data' } }),
      together('postgres'),
      'run in namespace data',
      'add namespaces: [data] to the affinity to app=postgres',
    ],
  ])('%s', (_, existing, spec, hint, change) => {
    const result = ask('pod/web', [pod('web', spec)], existing);
    expect(result.hints).toEqual([expect.stringContaining(hint)]);
    expect(steps(result)[0]).toBe(change);
  });

  test('another zone is no slip of the fingers: the zones that exist are listed', () => {
    const result = ask('pod/web', [pod('web', { nodeSelector: { [ZONE]: 'zone-b' } })], cluster);
    expect(result.hints).toEqual([`No node has the label ${ZONE}=zone-b: their ${ZONE} is zone-a.`]);
    expect(steps(result)).toEqual([`take ${ZONE}=zone-b out of the nodeSelector`]);
  });

  test('a label on the Deployment and not on its template', () => {
    const web = deployment('web', 1, together('shop'), { metadata: { labels: { app: 'shop' } } });
    const result = ask('deploy/web', [web], cluster);
    expect(result.hints[0]).toMatch(/No pod has the label app=shop.*on deployment\/web itself.*first pod/);
    expect(steps(result)).toEqual(['add app=shop to the pod template of deployment/web']);
  });
});

describe('the smallest change', () => {
  const filler = (on: string, cpu: string) => pod(`filler-${on}`, { nodeName: on, cpu });

  test('takes off only what the roomiest node lacks, and offers a new node besides', () => {
    const result = ask('pod/web', [pod('web', { cpu: '2' })], [...nodes(2), filler('n1', '3'), filler('n2', '2200m')]);
    expect(result.changes).toEqual([
      { steps: ['lower the cpu request of container main from 2 to 1800m'], node: 'n2' },
      { steps: ['add a node like n2'] },
    ]);
  });

  test('blames the init container that sets the request', () => {
    const restore = { name: 'restore', image: 'r:1', resources: { requests: { cpu: '16' } } };
    const result = ask('pod/db', [pod('db', { cpu: '2', initContainers: [restore] })], nodes(1));
    expect(result.requests[0]).toEqual({
      resource: 'cpu',
      amount: '16',
      source: 'set by the init container restore, though the pod runs on 2',
    });
    expect(steps(result)).toEqual(['lower the cpu request of init container restore from 16 to 4']);
  });

  test('has several steps only when each is needed', () => {
    const result = ask('pod/web', [pod('web', { cpu: '5' })], [node('n1', { taints: [GPU_TAINT] })]);
    expect(steps(result)).toEqual([
      'tolerate the taint gpu=true:NoSchedule + lower the cpu request of container main from 5 to 4',
    ]);
  });

  test("never goes below a LimitRange's minimum, nor tolerates a node that is down", () => {
    const bounds = core('LimitRange', 'bounds', { limits: [{ type: 'Container', min: { cpu: '2' } }] });
    const down = node('n2', { taints: [{ key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' }] });
    const result = ask('pod/web', [pod('web', { cpu: '2' })], [bounds, node('n1'), filler('n1', '3'), down]);
    expect(steps(result)).toEqual(['add a node like n1']);
  });

  test('softens an anti-affinity only where no running pod would keep the rule', () => {
    const web = deployment('web', 3, apart('web'));
    const soften = `make the anti-affinity to app=web over ${HOST} preferred, not required`;
    expect(steps(ask('deploy/web', [web], nodes(2)))).toEqual([soften, 'add a node like n1']);
    expect(steps(ask('deploy/web', [], [web, ...nodes(2)]))).toEqual(['add a node like n1']);
  });

  test('follows a corrected label to the nodes that were meant, though others are nearer', () => {
    const existing = [node('n1'), node('n2', { labels: { pool: 'training' }, taints: [GPU_TAINT] })];
    const result = ask('pod/web', [pod('web', { nodeSelector: { pool: 'trainig' } })], existing);
    expect(steps(result)).toEqual(['write pool=training for pool=trainig + tolerate the taint gpu=true:NoSchedule']);
  });

  test('is to uncordon a cordoned node', () => {
    expect(steps(ask('deploy/web', [deployment('web')], [node('n1', {}, { spec: { unschedulable: true } })]))).toEqual([
      'uncordon n1',
    ]);
  });
});

test('is a node coming? Each group answers for itself', () => {
  const group = (name: string, cpu: number, size: number, max: number) =>
    ours('NodeGroup', name, { size, autoscale: { min: 0, max }, allocatable: { cpu, memory: '16Gi' } });
  const existing = [
    group('full', 8, 1, 1),
    group('small', 2, 0, 3),
    group('big', 8, 0, 3),
    pod('hog', { nodeName: 'full-1', cpu: '7' }),
  ];
  const { outlook } = ask('pod/web', [pod('web', { cpu: '4' })], existing);
  expect(Object.fromEntries(outlook.map(({ group, state }) => [group, state]))).toEqual({
    full: 'at-maximum',
    small: 'would-not-fit',
    big: 'would-add',
  });
  expect(ask('deploy/web', [deployment('web', 1, { cpu: '4' })], existing)).toMatchObject({
    addedNodes: ['big-1'],
    node: 'big-1',
  });
});

describe('which pod is explained', () => {
  test('with none Pending, one more replica, which is spread from the others', () => {
    const result = ask('deploy/web', [deployment('web', 2, apart('web'))], nodes(3));
    expect([result.role, result.nodes.filter(({ feasible }) => feasible).map(({ name }) => name)]).toEqual([
      'extra',
      [result.node],
    ]);
  });

  test("a StatefulSet's next pod gets its own claims", () => {
    const claim = {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    };
    const result = ask('sts/db', [statefulSet('db', 2, {}, { spec: { volumeClaimTemplates: [claim] } })]);
    expect(result).toMatchObject({ pod: 'db-2', outcome: 'fits', builtInNodes: 3 });
  });

  test('a rollout that waits for itself says so', () => {
    const web = (cpu: string) => deployment('web', 2, { cpu, ...apart('web') });
    expect(ask('deploy/web', [web('200m')], [web('100m'), ...nodes(2)]).hints).toEqual([
      expect.stringContaining('own old pods'),
    ]);
  });

  test('a DaemonSet tells which nodes it passes over', () => {
    const result = ask('ds/agent', [daemonSet('agent')], [node('n1'), node('n2', { taints: [GPU_TAINT] })]);
    expect(result.causes).toMatchObject([{ cause: 'has the taint gpu=true:NoSchedule', examples: [{ node: 'n2' }] }]);
  });

  test('a bound pod is judged without itself in the way', () => {
    const result = ask('web', [], [node('n1'), pod('web', { nodeName: 'n1', cpu: '3' })]);
    expect(result).toMatchObject({ role: 'bound', outcome: 'fits', node: 'n1' });
  });

  test('a pod that a quota refuses is told in the words of the API server', () => {
    const applied = [core('ResourceQuota', 'small', { hard: { pods: '1' } }), deployment('web', 2)] as any[];
    expect(ask('deploy/web', applied)).toMatchObject({
      role: 'unbound',
      outcome: 'refused',
      message: expect.stringContaining('exceeded quota: small'),
    });
    expect(explainPending({ applied, existing: [] }).refused).toMatchObject([{ workload: 'deployment/web' }]);
  });
});

describe("beside a real cluster's own word", () => {
  const turnedAway = (message: string, cpu: string) =>
    pod(
      'web',
      { cpu },
      { metadata: { uid: 'u1' }, status: { conditions: [{ type: 'PodScheduled', status: 'False', message }] } },
    );
  const event = (name: string, uid: string, lastTimestamp: string) => ({
    ...core('Event', name, {}),
    involvedObject: { kind: 'Pod', namespace: 'default', name: 'web', uid },
    source: { component: 'cluster-autoscaler' },
    reason: 'NotTriggerScaleUp',
    message: name,
    lastTimestamp,
  });

  test("other counts, and an older version's wording, are no disagreement", () => {
    const message =
      '0/9 nodes are available: 1 node(s) had untolerated taint {a.b/gpu: true}, 8 Insufficient cpu. preemption: no.';
    const result = ask('pod/web', [], [node('n1'), node('n2', { taints: [GPU_TAINT] }), turnedAway(message, '5')]);
    expect(result.cluster).toEqual({ message, disagreement: null, events: [] });
  });

  test.each([
    ['5', 'gives other reasons'],
    ['1', 'but Stowage finds one'],
  ])('with %s cpu, it %s', (cpu, disagreement) => {
    const existing = [node('n1'), turnedAway('0/1 nodes are available: 1 Insufficient memory.', cpu)];
    expect(ask('pod/web', [], existing).cluster?.disagreement).toContain(disagreement);
    expect(explainPending({ applied: [], existing }).pending[0]?.diagnosis?.cluster?.disagreement).toContain(
      disagreement,
    );
  });

  test("the latest Event of this very pod is shown, not a namesake's", () => {
    const events = [
      event('latest', 'u1', '2026-01-02T00:00:00Z'),
      event('old', 'u1', '2026-01-01T00:00:00Z'),
      event('namesake', 'u0', '2026-01-03T00:00:00Z'),
    ];
    const { cluster } = ask('pod/web', [], [node('n1'), turnedAway('x', '5'), ...events]);
    expect(cluster?.events).toEqual([{ from: 'cluster-autoscaler', reason: 'NotTriggerScaleUp', message: 'latest' }]);
  });
});
