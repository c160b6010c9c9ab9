import { expect } from 'vitest';
import { GUARD_TAINT } from '../../src/policies/marks.ts';
import { budget, deployment, job, node, nodes } from '../support/builders.ts';
import { database, headroom, type play, policy, STAGE, stagingCluster } from './support.ts';

export interface Case {
  /** The PlacementPolicy or Headroom, which is applied after 20 seconds. */
  subject: any;
  objects: object[];
  scenario?: { pods?: object[]; steps?: object[] };
  /** Holds once the capability has done its work. */
  worked(run: ReturnType<typeof play>): void;
  /** Holds however early the capability is undone. */
  unharmed(run: ReturnType<typeof play>): void;
}

const THEIRS = { key: 'theirs', effect: 'PreferNoSchedule' };
const serves = (name: string, ready: number) => (run: ReturnType<typeof play>) =>
  expect(run.workload(name)).toMatchObject({ ready, pending: 0, terminating: 0 });

/** Each capability at work, in a way that makes all its writes. */
export const CASES: Record<string, Case> = {
  place: {
    subject: policy('p', { place: { nodeSelector: { 'kubernetes.io/hostname': 'n2' }, failurePolicy: 'Fail' } }),
    objects: nodes(2),
    scenario: { steps: [{ at: '40s', apply: deployment('web', 2) }] },
    worked(run) {
      expect(run.workload('web').nodes).toEqual({ n2: 2 });
      expect([...run.all('ValidatingAdmissionPolicy'), ...run.all('ValidatingAdmissionPolicyBinding')]).toHaveLength(2);
    },
    unharmed: serves('web', 2),
  },
  dedicatedNodes: {
    subject: policy('p', { dedicatedNodes: { nodeSelector: { pool: 'big' }, evictOthers: true } }),
    objects: [
      ...['big-1', 'big-2'].map((name) => node(name, { labels: { pool: 'big' }, taints: [THEIRS] })),
      deployment('api', 3),
      budget('api', { maxUnavailable: 1 }),
    ],
    scenario: { steps: [{ at: '30s', apply: node('n1') }] },
    worked: (run) => expect(run.workload('api').nodes).toEqual({ n1: 3 }),
    unharmed(run) {
      expect(run.workload('api').minReady).toBeGreaterThanOrEqual(2);
      serves('api', 3)(run);
      expect([run.taints('big-1')[0], run.taints('big-2')[0]]).toEqual(['theirs', 'theirs']);
    },
  },
  guardNode: {
    subject: policy('p', { guardNode: {} }),
    objects: [node('n1', { taints: [THEIRS] }), deployment('web')],
    scenario: {
      steps: [
        { at: '30s', apply: node('n2') },
        { at: '40s', drain: 'n1' },
      ],
    },
    worked: (run) => expect(['n1', 'n2'].map((name) => run.taints(name).includes(GUARD_TAINT))).toEqual([false, true]),
    unharmed(run) {
      serves('web', 1)(run);
      expect(run.taints('n1')).toEqual(['theirs', 'node.kubernetes.io/unschedulable']);
    },
  },
  retryElsewhere: {
    subject: policy('p', { retryElsewhere: { replacePendingPods: true } }, 'load'),
    objects: [node('bad', { cpu: '1', labels: { cpu: 'old' } }), node('good', { cpu: '1' })],
    scenario: {
      pods: [{ startup: '1s', runFor: '15s', failsOn: { matchLabels: { cpu: 'old' } } }],
      steps: [{ at: '30s', apply: job('load', { parallelism: 4, completions: 4, backoffLimit: 20 }, { cpu: '1' }) }],
    },
    worked(run) {
      expect(run.workload('load')).toMatchObject({ condition: 'Complete', succeeded: 4 });
      expect(run.workload('load').failed).toBeLessThanOrEqual(2);
    },
    unharmed: (run) =>
      expect(run.pods('load').filter(({ status }) => status.phase === 'Succeeded')).toHaveLength(
        run.workload('load').succeeded,
      ),
  },
  stageInit: {
    subject: policy('p', { stageInit: STAGE }, 'db'),
    objects: stagingCluster(),
    scenario: {
      pods: [{ image: 'restore:1', runFor: '20s', failsOn: { matchLabels: { 'kubernetes.io/hostname': 'big-b' } } }],
      steps: [
        { at: '30s', apply: database() },
        { at: '62s', cordon: 'big-b' },
        {
          at: '62s',
          apply: {
            ...stagingCluster()[2],
            metadata: { name: 'big-c', labels: { pool: 'big', 'topology.kubernetes.io/zone': 'b' } },
          },
        },
      ],
    },
    worked(run) {
      serves('db', 1)(run);
      expect(run.all('Pod').map(({ status }) => status.phase)).toEqual(['Running', 'Succeeded']);
    },
    unharmed(run) {
      // The pod either has its init container, or starts after a stage that succeeded.
      const hadStage = run.timeline.some(({ reason, object }) => reason === 'Completed' && object.includes('-stage-'));
      expect(run.pods('db').map(({ spec }) => Boolean(spec.initContainers) || hadStage)).toEqual([true]);
    },
  },
  startBeforeEvict: {
    subject: policy('p', { startBeforeEvict: {} }),
    objects: [...nodes(1), deployment('web', 2), budget('web', { minAvailable: 1 })],
    scenario: {
      steps: [
        { at: '30s', apply: node('n2') },
        { at: '40s', drain: 'n1' },
      ],
    },
    worked: (run) => expect(run.workload('web')).toMatchObject({ minReady: 2, nodes: { n2: 2 }, created: 4 }),
    unharmed(run) {
      serves('web', 2)(run);
      expect(run.workload('web').downtimeSeconds).toBe(0);
    },
  },
  failover: {
    subject: policy('p', { failover: { tolerationSeconds: 5 } }),
    objects: [...nodes(2), deployment('web', 2)],
    worked: (run) => expect(run.pods('web').map(({ spec }) => spec.tolerations[0].tolerationSeconds)).toEqual([5, 5]),
    unharmed: (run) => expect(run.workload('web')).toMatchObject({ minReady: 2, created: 2 }),
  },
  Headroom: {
    subject: headroom('p', { nodes: 1 }),
    objects: [...nodes(2), deployment('web', 1, { cpu: '3' })],
    worked: (run) => expect(run.status('p').spare).toBe(1),
    unharmed: (run) => expect(run.workload('web')).toMatchObject({ minReady: 1, created: 1 }),
  },
};
