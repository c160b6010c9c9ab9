// Situations and outcomes of the tests of the drain rules, of utilisation and of the least-waste expander in
// kubernetes/autoscaler at cluster-autoscaler-1.34.5 (Apache-2.0), restated. docs/fidelity.md counts them.
import { describe, expect, test } from 'vitest';
import { blockerOf, podsToMove } from '../../src/simulator/autoscaling/cluster-autoscaler/drain-rules.ts';
import { utilizationOf } from '../../src/simulator/autoscaling/cluster-autoscaler/unneeded.ts';
import { budget, deployment, node, ours, patched, pod } from '../support/builders.ts';
import { played } from '../support/played.ts';
import { worldOf } from './support.ts';

const PREFIX = 'cluster-autoscaler.kubernetes.io/';
const host = node('n1', {}, { metadata: { creationTimestamp: '2026-01-01T12:00:00Z' } });

function owned(kind: string | undefined, metadata = {}, spec = {}, status?: object) {
  const ownerReferences = kind && [{ apiVersion: 'apps/v1', kind, name: 'owner', controller: true }];
  const all = { creationTimestamp: '2026-01-01T11:30:00Z', ownerReferences, ...metadata };
  return pod('web', { nodeName: 'n1', ...spec }, { metadata: all, ...(status && { status }) });
}

describe('the drain rules', () => {
  const RC = 'ReplicationController';
  const scratch = (count: number, dispensable?: string) =>
    owned(
      RC,
      dispensable === undefined ? {} : { annotations: { [`${PREFIX}safe-to-evict-local-volumes`]: dispensable } },
      {
        volumes: Array.from({ length: count }, (_, i) => ({ name: `s${i + 1}`, emptyDir: {} })),
      },
    );
  const marked = (value: string) => ({ annotations: { [`${PREFIX}safe-to-evict`]: value } });
  const SYSTEM = { namespace: 'kube-system' };
  const guard = (app: string, namespace: string, minAvailable = 0) =>
    patched(budget(app, { minAvailable }), { metadata: { namespace } });

  test.each<[string, object[], string | undefined]>([
    ['an emptyDir', [scratch(1)], 'local-storage'],
    ['one that is named as dispensable', [scratch(1, 's1')], undefined],
    ['one, and an empty list', [scratch(1, '')], 'local-storage'],
    ['one, and another named', [scratch(1, 's2')], 'local-storage'],
    ['three, all named', [scratch(3, 's1,s2,s3')], undefined],
    ['three, one named wrongly', [scratch(3, 's1,s2,s5')], 'local-storage'],
    ['three, two named', [scratch(3, 's1,s2')], 'local-storage'],
    ['three, and a list of empty names', [scratch(3, ',')], 'local-storage'],
    ['safe-to-evict in kube-system', [owned(undefined, { ...SYSTEM, ...marked('true') })], undefined],
    ['safe-to-evict: false', [owned(RC, marked('false'))], 'annotation'],
    ['a ReplicationController', [owned(RC)], undefined],
    ['a Job', [owned('Job')], undefined],
    ['a StatefulSet', [owned('StatefulSet')], undefined],
    ['a ReplicaSet', [owned('ReplicaSet')], undefined],
    ['a ReplicaSet, and long deleted', [owned('ReplicaSet', { deletionTimestamp: '2026-01-01T11:00:00Z' })], undefined],
    ['no controller', [owned(undefined)], 'controller'],
    ['a custom controller', [owned('FooController')], 'controller'],
    ['a budget in kube-system', [owned(RC, SYSTEM), guard('web', 'kube-system')], undefined],
    ['a budget there for other pods', [owned(RC, SYSTEM), guard('other', 'kube-system')], 'system'],
    ['a budget there, while it is elsewhere', [owned(RC), guard('web', 'kube-system', 1)], undefined],
    ['a budget elsewhere, while it is in kube-system', [owned(RC, SYSTEM), guard('web', 'default')], 'system'],
    ['no budget in kube-system, and young', [owned('ReplicaSet', SYSTEM)], 'system'],
    [
      'no budget in kube-system, and old',
      [owned('ReplicaSet', { ...SYSTEM, creationTimestamp: '2026-01-01T10:59:59Z' })],
      undefined,
    ],
    [
      'spent budgets for other pods only',
      [owned(RC), guard('web', 'other', 1), guard('other', 'default', 1)],
      undefined,
    ],
    ['a spent budget', [owned(RC), guard('web', 'default', 1)], 'budget'],
    [
      'no controller, and succeeded',
      [owned(undefined, {}, { restartPolicy: 'OnFailure' }, { phase: 'Succeeded' })],
      undefined,
    ],
    ['no controller, and failed', [owned(undefined, {}, { restartPolicy: 'Never' }, { phase: 'Failed' })], undefined],
  ])('a pod with %s', (_, objects, kind) => {
    const world = worldOf([host, ...objects]);
    const blockers = podsToMove(world, world.view.list('Pod')).flatMap((each) => blockerOf(world, each) ?? []);
    expect(blockers[0]?.kind).toBe(kind);
  });
});

describe('utilisation', () => {
  const asking = (cpu: string, memory: number, more = {}) => ({
    name: `c${cpu}`,
    resources: { requests: { cpu, memory, ...more } },
  });
  const usual = (patch = {}) => patched(owned('ReplicaSet', {}, { containers: [asking('100m', 200_000)] }), patch);
  const idle = owned('ReplicaSet', {}, { containers: [{ name: 'idle' }] });
  const withInit = (...initContainers: object[]) => usual({ spec: { initContainers } });

  test.each<[string, object[], number, object?]>([
    ['is the larger of CPU and memory', [usual(), usual(), idle], 0.2],
    [
      'counts init containers and sidecars',
      [
        usual(),
        withInit(asking('50m', 100_000), { ...asking('5m', 100), restartPolicy: 'Always' }),
        withInit(asking('50', 100_000_000)),
      ],
      50.20005,
    ],
    ["counts a DaemonSet's pod", [usual(), idle, owned('DaemonSet', {}, usual().spec)], 0.2],
    [
      'counts a static pod',
      [usual(), idle, usual({ metadata: { annotations: { 'kubernetes.io/config.mirror': '' } } })],
      0.2,
    ],
    [
      'leaves out a pod that has long been stopping',
      [usual(), usual(), usual({ metadata: { deletionTimestamp: '2026-01-01T11:50:00Z' } })],
      0.2,
    ],
    [
      'is that of the GPUs on a node with some',
      [usual(), usual({ spec: { containers: [asking('100m', 1, { 'nvidia.com/gpu': 1 })] } })],
      1,
      { 'nvidia.com/gpu': 1 },
    ],
  ])('%s', (_, pods, share, devices) => {
    const machine = patched(host, { status: { allocatable: { cpu: 2, memory: 2_000_000, ...devices } } });
    const world = worldOf([machine, ...pods.map((each, i) => patched(each, { metadata: { name: `p${i}` } }))]);
    expect(utilizationOf(world, machine)).toBeCloseTo(share, 4);
  });
});

test.each([
  [['balanced', 'much-memory'], 'balanced-1'],
  [['balanced', 'much-memory', 'little-cpu'], 'little-cpu-1'],
])('of the groups %j, least-waste grows %s', (names, grown) => {
  const sizes: any = { balanced: [8, 16], 'much-memory': [8, 32], 'little-cpu': [4, 16] };
  const groups = names.map((name) =>
    ours('NodeGroup', name, {
      autoscale: { max: 1 },
      allocatable: { cpu: sizes[name][0], memory: `${sizes[name][1]}Gi` },
    }),
  );
  const containers = [{ name: 'main', resources: { requests: { cpu: '500m', memory: '1Gi' } } }];
  expect(played([...groups, deployment('web', 1, { containers })], { until: '5m' }).nodes).toEqual([grown]);
});
