import { describe, expect, test } from 'vitest';
import {
  ARCH,
  CAPACITY,
  instanceType,
  nodePool,
  oneOf,
  preferring,
  requiring,
  rule,
  TYPE,
} from '../../../../test/autoscalers/support.ts';
import {
  apart,
  budget,
  daemonSet,
  deployment,
  HOST,
  node,
  ours,
  patched,
  ZONE,
} from '../../../../test/support/builders.ts';
import { inputsOf } from '../../../../test/support/inputs.ts';
import { played } from '../../../../test/support/played.ts';
import { deploy } from '../../deploy.ts';
import { nodeOutlook, nodesOfUnseenLimits } from '../outlook.ts';

const AWS = 'karpenter.k8s.aws/';
const CATEGORY = `${AWS}instance-category`;
const classed = (group: string) => ({ template: { spec: { nodeClassRef: { group } } } });
const USUAL = [
  oneOf(ARCH, 'amd64'),
  oneOf(CATEGORY, 'c', 'm'),
  oneOf(CAPACITY, 'on-demand'),
  rule(`${AWS}instance-generation`, 'Gte', '6'),
];
const pool = (spec = {}, requirements: object[] = USUAL, name = 'general') =>
  nodePool(requirements, patched(classed('karpenter.k8s.aws'), spec), name);
const only = (...types: string[]) => [oneOf(TYPE, ...types), oneOf(CAPACITY, 'on-demand')];
const wanting = (resource: string) => ({ containers: [{ name: 'main', resources: { limits: { [resource]: 1 } } }] });
const labelsOf = (run: ReturnType<typeof played>, key: string) =>
  run.objects.flatMap(({ kind, metadata }) => (kind === 'Node' ? metadata.labels?.[key] : []));
const TAINTED = { template: { spec: { taints: [{ key: 'batch', effect: 'NoSchedule' }] } } };
const QUIET = { cluster: { scaleDownEnabled: false } };

describe('launching', () => {
  test.each<[string, object[], object, string]>([
    ['the cheapest type that fits', [pool()], { cpu: '3' }, 'c6a.xlarge'],
    ['a larger one for the DaemonSets', [pool(), daemonSet('agent', { cpu: '1' })], { cpu: '3' }, 'c6a.2xlarge'],
    [
      'none larger for a DaemonSet of other nodes',
      [pool(), daemonSet('agent', { cpu: '1', nodeSelector: { [ARCH]: 'arm64' } })],
      { cpu: '3' },
      'c6a.xlarge',
    ],
    [
      'the generation that the pod selects',
      [pool()],
      { nodeSelector: { [`${AWS}instance-generation`]: '7' } },
      'c7a.medium',
    ],
    ['a type with a GPU', [pool({}, [oneOf(CATEGORY, 'g')])], wanting('nvidia.com/gpu'), 'g5g.xlarge'],
    ['an ordinary type for a network interface', [pool()], wanting('vpc.amazonaws.com/pod-eni'), 'c7a.medium'],
    [
      'by the old spelling of a label',
      [pool()],
      { nodeSelector: { 'beta.kubernetes.io/instance-type': 'm6i.large' } },
      'm6i.large',
    ],
    [
      "by the user's own price",
      [pool(), ours('InstanceType', 'm6i.large', { offerings: [{ hourlyCost: 0.01 }] })],
      {},
      'm6i.large',
    ],
    [
      "the user's own type",
      [nodePool(), instanceType('rack', { cpu: 8, memory: '8Gi' }, [{ hourlyCost: 1 }])],
      {},
      'rack',
    ],
    [
      'on EKS Auto Mode',
      [nodePool([oneOf('eks.amazonaws.com/instance-family', 'm5')], classed('eks.amazonaws.com'))],
      { nodeSelector: { 'eks.amazonaws.com/compute-type': 'auto' } },
      'm5.large',
    ],
  ])('%s', (_, objects, spec, type) => {
    const run = played([...objects, deployment('web', 1, spec)]);
    expect([labelsOf(run, TYPE), run.workload('web').ready, run.restless]).toEqual([[type], 1, undefined]);
  });

  test('spot is taken where it is allowed, unless the pod prefers otherwise', () => {
    const capacityFor = (spec: object) => labelsOf(played([pool({}, []), deployment('web', 1, spec)]), CAPACITY);
    expect([capacityFor({}), capacityFor(preferring(oneOf(CAPACITY, 'on-demand')))]).toEqual([['spot'], ['on-demand']]);
  });

  test('a soft anti-affinity gets a node for each pod, and consolidation leaves them apart', () => {
    const podAffinityTerm = { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: HOST };
    const affinity = {
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm }] },
    };
    expect(played([pool(), deployment('web', 3, { affinity })], { until: '1h' }).nodes).toHaveLength(3);
  });

  test('the heaviest pool is used, and a NodeGroup of its name gives the size of its nodes', () => {
    const own = ours('NodeGroup', 'first', { allocatable: { cpu: 3 } });
    const run = played([pool(), pool({ weight: 10 }, USUAL, 'first'), own, deployment('web', 2, { cpu: '2' })]);
    expect(run.nodes).toEqual(['first-1', 'first-2']);
  });

  test('limits count capacity', () => {
    const run = played([pool({ limits: { cpu: 5 } }), deployment('web', 3, { cpu: '1', ...apart('web') })], QUIET);
    expect(run.workload('web')).toMatchObject({ ready: 2, pending: 1 });
    expect(run.said('NotTriggerScaleUp')).toEqual([expect.stringContaining('general is at its limits: 5 cpu')]);
  });

  test('on another cloud it keeps to the types that it has seen, and marks a node that goes beyond them', () => {
    const azure = nodePool([rule('karpenter.azure.com/sku-cpu', 'Lt', '17')], classed('karpenter.azure.com'));
    const seen = node('n1', {
      labels: { 'karpenter.sh/nodepool': 'pool', [TYPE]: 'Standard_D4s_v5', 'karpenter.azure.com/sku-cpu': '4' },
    });
    const outcome = (cpu: string) => {
      const { world, notModelled } = deploy(inputsOf([deployment('web', 2, { cpu })], [azure, seen]));
      expect(notModelled).toContainEqual({ object: 'nodepool/pool', message: expect.stringContaining('not known') });
      return [
        world.view.list('Node').map(({ status }) => Number(status?.capacity?.cpu)),
        nodesOfUnseenLimits(world).length,
      ];
    };
    expect(['3', '12', '20'].map(outcome)).toEqual([
      [[4, 4], 0],
      [[4, 16, 16], 2],
      [[4], 0],
    ]);
  });
});

describe('when no node can come', () => {
  test.each<[object, object, RegExp, object?]>([
    [
      pool({}, only('m5.large')),
      { cpu: '6' },
      /general requires node.kubernetes.io\/instance-type=m5.large, which rules out/,
      { index: 0, to: { values: ['m5.large', expect.any(String)] } },
    ],
    [
      pool(),
      { nodeSelector: { [`${AWS}instance-family`]: 'r6i' } },
      /requires .*instance-category in \(c,m\),/,
      { index: 1, to: oneOf(CATEGORY, 'c', 'm', 'r') },
    ],
    [
      pool(),
      { nodeSelector: { [`${AWS}instance-family`]: 'm5' } },
      /instance-generation>=6/,
      { index: 3, to: { values: ['5'] } },
    ],
    [pool({}, [oneOf(ZONE, 'a')]), { nodeSelector: { [ZONE]: 'b' } }, /zone=a/, { to: oneOf(ZONE, 'a', 'b') }],
    [pool(), { nodeSelector: { team: 'a' } }, /gives its nodes no label team/],
    [pool(), { cpu: '5000' }, /no instance type of the NodePool general has room for 5000 cpu/],
    [pool(), requiring(rule(HOST, 'NotIn', 'n1')), /names nodes/],
    [pool(TAINTED), {}, /has the taint batch:NoSchedule/],
    [pool({ replicas: 2 }), {}, /fixed number of nodes/],
  ])('%#: the pool and what is in the way are named', (nodePool, spec, message, widening) => {
    const { world } = deploy(inputsOf([nodePool, deployment('web', 1, spec)]));
    const [outlook] = nodeOutlook(world, world.view.list('Pod')[0] as any);
    expect(outlook?.message).toMatch(message);
    expect(outlook?.widenings ?? []).toMatchObject(widening ? [widening] : []);
  });
});

describe('over time', () => {
  const keep = (value: string) => ({
    spec: { template: { metadata: { annotations: { 'karpenter.sh/do-not-disrupt': value } } } },
  });
  const removedAt = (run: ReturnType<typeof played>) => run.timeline.find(({ reason }) => reason === 'NodeRemoved')?.at;

  test('a node that has become too large is swapped, and only the node starts first', () => {
    const steps = [{ at: '5m', scale: { target: 'deployment/web', replicas: 1 } }];
    const run = played([pool(), deployment('web', 4, { cpu: '3' })], { steps });
    expect([labelsOf(run, TYPE), run.workload('web').downtimeSeconds, run.restless]).toEqual([
      ['c6a.xlarge'],
      10,
      undefined,
    ]);
  });

  test('a node expires whatever the budgets, and its drain hangs on a pod until the grace period ends', () => {
    const expiring = (more: object) =>
      pool({ disruption: { budgets: [{ nodes: '0' }] }, template: { spec: { expireAfter: '1h', ...more } } });
    const run = (more: object, patch: object) =>
      played([expiring(more), deployment('web', 1, {}, patch)], { until: '100m' });
    expect(removedAt(run({}, {}))).toBeLessThan(63 * 60);
    expect(removedAt(run({}, keep('true')))).toBeUndefined();
    expect(removedAt(run({}, keep('80m')))).toBeGreaterThan(80 * 60);
    expect(removedAt(run({ terminationGracePeriod: '30m' }, keep('true')))).toBeGreaterThan(90 * 60);
  });

  test('a node that no longer meets its pool is replaced when the budget for drift opens', () => {
    const budgets = [{ nodes: '0', reasons: ['Drifted'], schedule: '0 0 * * *', duration: '2h' }];
    const steps = [{ at: '5m', apply: pool({ disruption: { budgets } }, only('m6i.large')) }];
    const run = played([pool({ disruption: { budgets } }, only('m5.large')), deployment('web')], { steps });
    expect(labelsOf(run, TYPE)).toEqual(['m6i.large']);
    expect(removedAt(run)).toBeGreaterThan(2 * 3600);
  });

  test('a budget that allows nothing keeps a drifted node for good', () => {
    const steps = [{ at: '5m', upgrade: { as: 'karpenter' } }];
    const run = played([pool(), deployment('web'), budget('web', { minAvailable: 1 })], { steps });
    expect([run.nodes, run.steps[0]?.outcome, run.restless]).toEqual([['general-1'], 'blocked', undefined]);
  });
});
