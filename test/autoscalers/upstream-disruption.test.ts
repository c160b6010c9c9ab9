// Situations and outcomes of consolidation_test.go, emptiness_test.go, drift_test.go and nodepool_budgets_test.go in
// kubernetes-sigs/karpenter (Apache-2.0), restated on machines of our own. docs/fidelity.md counts them.
import { describe, expect, test } from 'vitest';
import { disruptionAllowance } from '../../src/simulator/autoscaling/karpenter/budgets.ts';
import { apart, budget, daemonSet, deployment, node, patched, pod, ZONE } from '../support/builders.ts';
import { played } from '../support/played.ts';
import { CAPACITY, instanceType, nodePool, oneOf, TYPE } from './support.ts';

describe('budgets', () => {
  const [ALWAYS, NEW_YEAR] = ['* * * * *', '@yearly'].map((schedule) => ({ schedule, duration: '1h' }));
  const [JUNE, SUNDAY] = ['2000-06-15T12:30:30Z', '2024-01-07T00:00:00Z'];
  const several = [{ nodes: '10' }, { nodes: '100%' }, { nodes: '15', reasons: ['Drifted', 'Underutilized'] }];
  const drift = { nodes: '5', reasons: ['Drifted'] };

  test.each<[string, object[], string, number[]]>([
    ['one of no nodes for every reason', [...several, { nodes: '0', ...ALWAYS }], JUNE, [0, 0, 0]],
    ['none in force', several.map((each) => ({ ...each, ...NEW_YEAR })), JUNE, [100, 100, 100]],
    ['one for a reason, not in force', [...several, { ...drift, ...NEW_YEAR }], JUNE, [10, 10, 10]],
    ['one that names no reason', [{ nodes: '10', ...ALWAYS }], JUNE, [10, 10, 10]],
    ['the least for each reason', [...several, drift, { nodes: '4', reasons: ['Empty'] }], JUNE, [4, 10, 5]],
    ['a schedule that cannot be read', [{ nodes: '10', schedule: '@wrongly', duration: '1h' }], JUNE, [0, 0, 0]],
    ['a count that cannot be read', [{ nodes: '1000a%' }], JUNE, [0, 0, 0]],
    ['a percentage', [{ nodes: '100%', ...ALWAYS }], JUNE, [100, 100, 100]],
    ['no schedule', [{ nodes: '10' }], JUNE, [10, 10, 10]],
    [
      'midnight in another time zone',
      [{ nodes: '10', schedule: '@daily', duration: '30m' }],
      '2000-05-31T00:00:00+01:00',
      [100, 100, 100],
    ],
    [
      'the middle of a window',
      [{ nodes: '10', schedule: '@yearly', duration: '24h' }],
      '2000-01-01T12:00:00Z',
      [10, 10, 10],
    ],
    ['windows that overlap', [{ nodes: '10', schedule: '@daily', duration: '48h' }], SUNDAY, [10, 10, 10]],
    ['a window later that day', [{ nodes: '10', schedule: '30 6 * * SUN', duration: '6h' }], SUNDAY, [100, 100, 100]],
  ])('%s', (_, budgets, time, allowed) => {
    const pool = nodePool([], { disruption: { budgets } });
    const reasons = ['Empty', 'Underutilized', 'Drifted'] as const;
    expect(reasons.map((reason) => disruptionAllowance(pool, 100, reason, Date.parse(time)))).toEqual(allowed);
  });
});

const type = (name: string, cpu: number) =>
  instanceType(name, { cpu, memory: '16Gi' }, [{ hourlyCost: cpu }, { capacityType: 'spot', hourlyCost: cpu / 2 }]);
const TYPES = [type('small', 2), type('large', 32)];
const START = '2026-01-01T00:00:00Z';
const ANY = { budgets: [{ nodes: '100%' }] };
const pool = (disruption = {}, spec = {}, name = 'pool') =>
  nodePool([oneOf(CAPACITY, 'on-demand')], patched({ disruption: { ...ANY, ...disruption } }, spec), name);
const GRACE = { template: { spec: { terminationGracePeriod: '5m' } } };
const keep = (value: string) => ({ metadata: { annotations: { 'karpenter.sh/do-not-disrupt': value } } });

function machine(name: string, size = 'large', labels = {}, patch = {}) {
  const all = { 'karpenter.sh/nodepool': 'pool', [TYPE]: size, [CAPACITY]: 'on-demand', ...labels };
  return node(
    name,
    { cpu: size === 'large' ? '32' : '2', zone: 'a', labels: all },
    patched({ metadata: { creationTimestamp: START } }, patch),
  );
}

/** A ReplicaSet with one running pod on each of these nodes. */
function running(app: string, hosts: string[], spec: object = {}, patch = {}) {
  const set = patched(deployment(app, hosts.length, { cpu: '1', ...spec }), {
    kind: 'ReplicaSet',
    spec: { template: patch },
  });
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: app, controller: true }];
  const status = { phase: 'Running', startTime: START };
  const pods = hosts.map((nodeName, i) =>
    pod(app, { cpu: '1', ...spec, nodeName }, { metadata: { name: `${app}-${i}`, ownerReferences }, status }),
  );
  return [set, ...pods.map((each) => patched(each, patch))];
}

/** The nodes that Karpenter has begun to remove by then, and the types of those that it has launched. */
function disrupted(objects: object[], until: string, drifted?: string[]) {
  const steps = (drifted ?? []).map((nodes) => ({ at: '0s', upgrade: { as: 'karpenter', nodes } }));
  const run = played([], { steps, until, cluster: { nodeBootTime: '1s' } }, [...TYPES, ...objects]);
  const added = run.objects.filter(({ kind, metadata }) => kind === 'Node' && metadata.name.startsWith('pool-'));
  return {
    gone: run.said('ScaleDown').map((message) => /removes (\S+):/.exec(message)?.[1]),
    added: added.map(({ metadata }) => metadata.labels?.[TYPE]),
  };
}

type Case = [what: string, objects: object[], gone: string[], added?: string[]];

describe('the first consolidation', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => machine(name)) as [object, object, object];
  const ten = Array.from({ length: 10 }, (_, i) => machine(`n${i}`));
  const names = (count: number) => Array.from({ length: count }, (_, i) => `n${i}`);
  const threeOnTwo = (patchOfLone = {}) => [...running('web', ['a', 'a']), ...running('lone', ['b'], {}, patchOfLone)];
  const one = { budgets: [{ nodes: '1' }] };
  const spread = {
    topologySpreadConstraints: [
      {
        topologyKey: ZONE,
        maxSkew: 1,
        whenUnsatisfiable: 'DoNotSchedule',
        labelSelector: { matchLabels: { app: 'web' } },
      },
    ],
  };

  test.each<Case>([
    ['takes an empty node', [pool(), a], ['a']],
    ['takes several empty nodes', [pool(), a, b], ['a', 'b']],
    ['takes three empty nodes of ten under 30%', [pool({ budgets: [{ nodes: '30%' }] }), ...ten], names(3)],
    ['takes all ten under 100%', [pool(), ...ten], names(10)],
    ['takes none under 0%', [pool({ budgets: [{ nodes: '0%' }] }), ...ten], []],
    [
      'takes three of ten that hold pods under 30%',
      [pool({ budgets: [{ nodes: '30%' }] }), ...ten, ...running('web', names(10))],
      names(3),
    ],
    [
      "counts each pool's budget apart",
      [pool(one), pool(one, {}, 'other'), a, b, machine('c', 'large', { 'karpenter.sh/nodepool': 'other' })],
      ['a', 'c'],
    ],
    ['leaves an annotated empty node', [pool(), patched(a, keep('true'))], []],
    ['takes one whose annotation is false', [pool(), patched(a, keep('false'))], ['a']],
    [
      "takes a node with only a DaemonSet's pod for empty",
      [pool({ consolidationPolicy: 'WhenEmpty' }), a, daemonSet('agent')],
      ['a'],
    ],
    [
      'leaves a node with a pod under WhenEmpty',
      [pool({ consolidationPolicy: 'WhenEmpty' }), a, ...running('web', ['a'])],
      [],
    ],
    ['leaves all under consolidateAfter: Never', [pool({ consolidateAfter: 'Never' }), a], []],
    ['waits for consolidateAfter', [pool({ consolidateAfter: '1m' }), a, b, ...threeOnTwo()], []],
    ['leaves a pool of fixed size', [pool({}, { replicas: 1 }), a], []],
    ['removes the node with fewer pods', [pool(one), a, b, ...threeOnTwo()], ['b']],
    ['moves pods to a node that is not its own', [pool(), b, node('a', { cpu: '32' }), ...threeOnTwo()], ['b']],
    ['passes over a spent budget', [pool(), a, b, ...threeOnTwo(), budget('lone', { maxUnavailable: 0 })], ['a']],
    ['passes over an annotated node', [pool(), a, patched(b, keep('true')), ...threeOnTwo()], ['a']],
    ['passes over an annotated pod', [pool(), a, b, ...threeOnTwo(keep('true'))], ['a']],
    [
      'does so even with a terminationGracePeriod',
      [pool({}, GRACE), a, ...running('web', ['a'], {}, keep('true'))],
      [],
    ],
    [
      'and heeds a budget even then',
      [pool({}, GRACE), a, ...running('web', ['a']), budget('web', { maxUnavailable: 0 })],
      [],
    ],
    ['heeds a duration that still runs', [pool(), a, ...running('web', ['a'], {}, keep('2m'))], []],
    ['does not heed one that is over', [pool(one), a, b, ...threeOnTwo(keep('5s'))], ['b']],
    ['does not heed a value that means nothing', [pool(one), a, b, ...threeOnTwo(keep('soon'))], ['b']],
    [
      'evicts a pod that has no owner',
      [pool(one), a, b, ...running('web', ['a', 'a']), pod('bare', { nodeName: 'b' })],
      ['b'],
    ],
    [
      'is not held up by a pod that can never run',
      [pool(one), a, b, ...threeOnTwo(), pod('stuck', { nodeSelector: { no: 'such' } })],
      ['b'],
    ],
    [
      'makes no pod Pending',
      [
        pool(),
        machine('a', 'large', { team: 'x' }),
        machine('b', 'large', { team: 'y' }),
        ...running('x', ['a'], { nodeSelector: { team: 'x' } }),
        ...running('y', ['b'], { nodeSelector: { team: 'y' } }),
      ],
      [],
    ],
    ['swaps a node for a cheaper one', [pool(), a, ...running('web', ['a'])], ['a'], ['small']],
    ['does not swap for one that costs as much', [pool(), machine('a', 'small'), ...running('web', ['a'])], []],
    [
      'does not swap spot for spot',
      [nodePool([], { disruption: ANY }), machine('a', 'large', { [CAPACITY]: 'spot' }), ...running('web', ['a'])],
      [],
    ],
    [
      'merges three nodes into one',
      [pool(), a, b, c, ...running('web', ['a', 'b', 'c'], { cpu: '500m' })],
      ['a', 'b', 'c'],
      ['small'],
    ],
    [
      'keeps a spread over zones when it swaps',
      [
        pool(),
        machine('a', 'small'),
        machine('b', 'large', { [ZONE]: 'b' }),
        machine('c', 'small', { [ZONE]: 'c' }),
        ...running('web', ['a', 'b', 'c'], spread),
      ],
      ['b'],
      ['small'],
    ],
    [
      'does not break anti-affinity',
      [
        pool(),
        ...['a', 'b', 'c'].map((name) => machine(name, 'small')),
        ...running('web', ['a', 'b', 'c'], apart('web')),
      ],
      [],
    ],
  ])('%s', (_, objects, gone, added = []) => {
    expect(disrupted(objects, '25s')).toEqual({ gone, added });
  });

  test.fails('a node whose StatefulSet pod is still stopping is not empty', () => {
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', controller: true }];
    const metadata = { ownerReferences, deletionTimestamp: '2026-01-01T00:10:00Z', deletionGracePeriodSeconds: 600 };
    const objects = [
      ...TYPES,
      pool({ consolidationPolicy: 'WhenEmpty' }),
      a,
      pod('db-0', { nodeName: 'a' }, { metadata }),
    ];
    expect(played([], { until: '25s', pods: [{ shutdown: '10m' }] }, objects).said('ScaleDown')).toEqual([]);
  });
});

describe('the first turn of drift', () => {
  const still = (spec = {}, disruption = {}) => pool({ consolidateAfter: 'Never', ...disruption }, spec);
  const [a, b] = [machine('a', 'small'), machine('b', 'small')];
  const full = { cpu: '2' };

  test.each<Case>([
    ['removes an empty node, though consolidation is off', [still(), a], ['a']],
    ['replaces a node that has pods', [still(), a, ...running('web', ['a'])], ['a'], ['small']],
    [
      'replaces it by several',
      [still(), machine('a'), instanceType('large', {}, []), ...running('web', ['a', 'a', 'a'], full)],
      ['a'],
      ['small', 'small', 'small'],
    ],
    ['takes an empty node first', [still(), a, b, ...running('web', ['a'])], ['b']],
    ['takes one node with pods at a time', [still(), a, b, ...running('web', ['a', 'b'], full)], ['a'], ['small']],
    [
      'goes on to the next node if a pod would have no place',
      [
        still(),
        machine('a', 'small', { team: 'x' }),
        b,
        ...running('x', ['a'], { ...full, nodeSelector: { team: 'x' } }),
        ...running('web', ['b']),
      ],
      ['b'],
      ['small'],
    ],
    ['leaves an annotated node', [still(), patched(a, keep('true'))], []],
    ['takes one whose annotation is false', [still(), patched(a, keep('false'))], ['a']],
    ['leaves a node with an annotated pod', [still(), a, ...running('web', ['a'], {}, keep('true'))], []],
    ['leaves it while a duration runs', [still(), a, ...running('web', ['a'], {}, keep('2m'))], []],
    ['takes it if the value means nothing', [still(), a, ...running('web', ['a'], {}, keep('soon'))], ['a'], ['small']],
  ])('%s', (_, objects, gone, added = []) => {
    const drifted = objects.flatMap(({ kind, metadata }: any) => (kind === 'Node' ? metadata.name : []));
    expect(disrupted(objects, '15s', drifted)).toEqual({ gone, added });
  });

  test.each([
    ['an annotated pod', running('web', ['a'], {}, keep('true'))],
    ['a spent budget', [...running('web', ['a']), budget('web', { maxUnavailable: 0 })]],
  ])('with a terminationGracePeriod it begins despite %s, and launches nothing for that pod', (_, objects) => {
    expect(disrupted([still(GRACE), a, ...objects], '15s', ['a'])).toEqual({ gone: ['a'], added: [] });
  });
});
