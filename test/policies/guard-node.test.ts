import { describe, expect, test } from 'vitest';
import { GUARD_TAINT } from '../../src/policies/marks.ts';
import { apart, daemonSet, deployment, HOST, node, nodes, pod } from '../support/builders.ts';
import { inNamespace, marksIn, play, policy } from './support.ts';

const guard = policy('p', { guardNode: {} });
const on = (name: string) => ({ nodeSelector: { [HOST]: name } });
const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
const guardedNodes = (run: ReturnType<typeof play>) =>
  run.all('Node').flatMap(({ metadata }) => (run.taints(metadata.name).includes(GUARD_TAINT) ? metadata.name : []));

describe('guardNode', () => {
  test('keeps new pods off the node, and the autoscalers from removing it', () => {
    const run = play([...nodes(2), guard, deployment('web')], { steps: [{ at: '1m', apply: deployment('api', 6) }] });
    const [home] = Object.keys(run.workload('web').nodes) as [string];
    expect(run.workload('api')).toMatchObject({ ready: 6 });
    expect(run.workload('api').nodes[home]).toBeUndefined();
    expect(run.get('Node', home).metadata.annotations).toMatchObject({ [SCALE_DOWN_DISABLED]: 'true' });
  });

  test('follows the pod to another node', () => {
    const run = play([...nodes(2), guard, deployment('web')], {
      steps: [{ at: '1m', drain: { hosting: 'deployment/web' } }],
    });
    expect(guardedNodes(run)).toEqual(Object.keys(run.workload('web').nodes));
    expect(run.events('Unguarded')).toHaveLength(1);
  });

  test.each([2, 3])("the pod's own rollout finishes, and stays where it was, on %i nodes", (count) => {
    const run = play([...nodes(count), guard, deployment('web')], { steps: [{ at: '1m', restart: 'deployment/web' }] });
    expect(run.workload('web')).toMatchObject({ ready: 1, created: 2, pending: 0 });
    expect(run.events('Guarded')).toHaveLength(1);
  });

  test('the taint stays until the last guarded pod has left', () => {
    const objects = [...nodes(2), guard, deployment('web', 2, on('n1'))];
    const scaled = (replicas: number) =>
      play(objects, { steps: [{ at: '1m', scale: { target: 'deployment/web', replicas } }] });
    expect(guardedNodes(scaled(1))).toEqual(['n1']);
    expect(marksIn(scaled(0).objects)).toEqual([]);
  });

  test('guards no more than maxNodes', () => {
    const run = play([...nodes(3), policy('p', { guardNode: { maxNodes: 2 } }), deployment('web', 3, apart('web'))]);
    expect(guardedNodes(run)).toHaveLength(2);
    expect(run.notes('p')).toEqual([expect.stringMatching(/^TooManyNodes node\/n\d$/)]);
  });

  test("names the DaemonSets that it shuts out, and never guards a DaemonSet's pod", () => {
    expect(play([...nodes(2), guard, daemonSet('logs'), deployment('web')]).notes('p')).toEqual([
      'DaemonSetShutOut default/daemonset/logs',
    ]);
    expect(guardedNodes(play([...nodes(2), guard, daemonSet('web')]))).toEqual([]);
  });

  test("takes away only what it added, not a user's own annotation", () => {
    const kept = node('n1', {}, { metadata: { annotations: { [SCALE_DOWN_DISABLED]: 'true' } } });
    const run = play([kept, node('n2'), guard, deployment('web', 1, on('n1'))], {
      steps: [{ at: '1m', delete: 'placementpolicy/p' }],
    });
    expect(marksIn(run.objects)).toEqual([`Node/n1 ${SCALE_DOWN_DISABLED}`]);
  });

  test('sweeps up a taint that an earlier run left', () => {
    expect(guardedNodes(play([node('n1', { taints: [{ key: GUARD_TAINT, effect: 'NoSchedule' }] }), guard]))).toEqual(
      [],
    );
  });

  test("a pod that copies a guarded pod's marks taints nothing", () => {
    const [{ spec }] = play([...nodes(1), guard, pod('web')]).pods('web');
    const forger = pod(
      'forger',
      { tolerations: spec.tolerations },
      { metadata: { annotations: { 'stowage.dev/guard': '' } } },
    );
    expect(guardedNodes(play([...nodes(2), guard, forger]))).toEqual([]);
  });
});

describe('a guard does no harm', () => {
  const waiting = policy('p', { guardNode: { onNoRoom: 'Wait' } });
  const web = deployment('web', 1, on('n1'));
  const later = (apply: object) => ({ steps: [{ at: '1m', apply }] });

  test('the last node that takes ordinary pods stays open, and a node reopens when the others die', () => {
    const run = play([...nodes(3), guard, deployment('web', 3, apart('web'))]);
    expect([guardedNodes(run), run.notes('p')]).toEqual([['n1', 'n2'], ['LastOpenNode node/n3']]);
    expect(guardedNodes(play([...nodes(2), guard, web], { steps: [{ at: '1m', fail: 'n2' }] }))).toEqual([]);
  });

  test('a node that a pod of kube-system depends on stays open', () => {
    const run = play([...nodes(2), web, deployment('dns', 1, on('n1'), inNamespace('kube-system'))], later(guard));
    expect([guardedNodes(run), run.notes('p')]).toEqual([[], ['WouldStrand node/n1']]);
  });

  test('only the pods that fit nowhere else are let in, and the node stays closed', () => {
    const run = play([...nodes(2), guard, web], later(deployment('api', 5, { cpu: '1' })));
    expect([run.workload('api').nodes, guardedNodes(run)]).toEqual([{ n1: 1, n2: 4 }, ['n1']]);
    expect(run.events('LetIn')).toHaveLength(1);
  });

  test('with onNoRoom: Wait they stay Pending and the status names them, but kube-system still gets in', () => {
    const run = play([...nodes(2), waiting, web], later(pod('api', on('n1'))));
    expect(run.status('p')).toMatchObject({ stranded: 1, strandedPods: ['default/api'] });
    const dns = play([...nodes(2), waiting, web], later(pod('dns', on('n1'), inNamespace('kube-system'))));
    expect([dns.workload('dns').ready, dns.status('p').stranded]).toEqual([1, 0]);
  });

  test('a pod that would be Pending anyway is not blamed on the guard', () => {
    const run = play([...nodes(2), waiting, web], later(pod('api', { cpu: '100' })));
    expect([run.status('p').stranded, marksIn(run.pods('api'))]).toEqual([0, []]);
  });

  test("a DaemonSet's rollout leaves a new pod on the guarded node", () => {
    const steps = [
      { at: '1m', apply: guard },
      { at: '2m', restart: 'daemonset/logs' },
    ];
    const run = play([...nodes(2), web, daemonSet('logs')], { steps });
    expect(run.workload('logs')).toMatchObject({ nodes: { n1: 1, n2: 1 }, created: 4 });
  });
});
