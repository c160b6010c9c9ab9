import { describe, expect, test } from 'vitest';
import { apart, budget, deployment, HOST, job, node, nodes, ours, patched } from '../../test/support/builders.ts';
import { inputsOf } from '../../test/support/inputs.ts';
import { hpa } from '../../test/support/played.ts';
import { check } from '../answers/check.ts';
import { simulate } from '../answers/simulate.ts';
import type { Rule } from './rules.ts';

function findingsOf(rule: Rule, objects: object[], existing: object[] = []) {
  return check(inputsOf(objects, existing), { rules: [rule], runs: 2, fixes: 'none' }).findings;
}

/** The rule's one finding, and what `simulate` makes of its Scenario. */
function replayed(rule: Rule, objects: object[]): { finding: any; run: any; workload: any } {
  const [finding, ...others] = findingsOf(rule, objects);
  expect([finding?.rule, others]).toEqual([rule, []]);
  const run = simulate(inputsOf([...objects, finding?.scenario]));
  return { finding, run, workload: run.workloads.find(({ workload }) => workload === finding?.workload) };
}

const group = (spec = {}) =>
  ours('NodeGroup', 'pool', { size: 2, autoscale: { min: 1, max: 4 }, allocatable: { cpu: 4 }, ...spec });
const PINNED = {
  spec: { template: { metadata: { annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' } } } },
};
const policy = (spec: object) => ours('PlacementPolicy', 'policy', { podSelector: {}, ...spec });

describe('scale-up-stuck', () => {
  const web = deployment('web', 2, { cpu: '1' });

  test('a maximum beyond the nodes is an error', () => {
    const { finding, workload } = replayed('scale-up-stuck', [...nodes(2), web, hpa('web', 2, 9)]);
    expect(finding).toMatchObject({ severity: 'error', explanation: expect.stringContaining('It stops at 8') });
    expect(workload).toMatchObject({ ready: 8, pending: 1 });
  });

  test('a group is counted up to its own maximum', () => {
    expect(findingsOf('scale-up-stuck', [group(), web, hpa('web', 2, 16)])).toEqual([]);
    expect(replayed('scale-up-stuck', [group(), web, hpa('web', 2, 17)]).workload.pending).toBe(1);
  });

  test('under an autoscaler of unknown limits it is a warning', () => {
    const existing = [node('n1', { labels: { 'karpenter.sh/nodepool': 'general' } })];
    expect(findingsOf('scale-up-stuck', [web, hpa('web', 2, 9)], existing)).toMatchObject([{ severity: 'warning' }]);
  });
});

test("a budget that blocks only at the HPA's minimum is found", () => {
  const objects = [...nodes(3), deployment('web', 3), budget('web', { minAvailable: 2 })];
  const { finding, run } = replayed('drain-blocked', [...objects, hpa('web', 2, 5)]);
  expect([finding.headline, run.steps.at(-1).outcome]).toEqual([expect.stringContaining('at its minimum'), 'blocked']);
  expect(findingsOf('drain-blocked', [...objects, hpa('web', 3, 5)])).toEqual([]);
});

describe('scale-down-outage', () => {
  test.each([
    ['as it stands', [group(), deployment('web', 2), hpa('web', 1, 4)]],
    ['after a peak', [group({ size: 1 }), deployment('web', 1, { cpu: '1' }), hpa('web', 1, 6)]],
  ])('the last replica goes with its node, %s', (_, objects) => {
    const { finding, run } = replayed('scale-down-outage', objects);
    expect(finding.severity).toBe('warning');
    const times = run.timeline.filter(({ reason }: any) => /^(Evicted|Ready)$/.test(reason)).slice(-2);
    expect(times[1].at - times[0].at).toBe(10);
    expect(run.workloads[0]).toMatchObject({ minReady: 0, downtimeSeconds: 10 });
  });

  test.each([
    ['the group has a fixed size', [group({ autoscale: undefined }), deployment('web')]],
    ['the group is at its minimum', [group({ autoscale: { min: 2, max: 4 } }), deployment('web')]],
    ['the pod fills half of its node', [group(), deployment('web', 1, { cpu: '2' })]],
    ['two replicas keep apart', [group({ size: 3 }), deployment('web', 2, apart('web'))]],
    ['the pod is not safe to evict', [group(), deployment('web', 1, {}, PINNED)]],
    ['a replacement starts first', [group(), deployment('web'), policy({ startBeforeEvict: {} })]],
  ])('there is none when %s', (_, objects) => {
    expect(findingsOf('scale-down-outage', objects)).toEqual([]);
  });
});

describe('scale-down-blocked', () => {
  test.each([
    ['safe-to-evict', [deployment('web', 1, {}, PINNED)]],
    ['budget web', [deployment('web'), budget('web', { minAvailable: 1 })]],
    ['emptyDir', [deployment('web', 1, { volumes: [{ name: 'tmp', emptyDir: {} }] })]],
  ])('the pod that blocks by %s is blamed, and not its neighbours', (why, objects) => {
    const { finding, run } = replayed('scale-down-blocked', [group(), deployment('other', 2), ...objects]);
    expect(finding).toMatchObject({
      workload: 'deployment/web',
      severity: 'warning',
      explanation: expect.stringContaining(why),
    });
    expect(run.timeline.at(-1)).toMatchObject({ reason: 'ScaleDownBlocked', message: expect.stringContaining(why) });
  });

  test.each([
    ['its node is busy anyway', deployment('web', 1, { cpu: '3' }, PINNED)],
    ['it fits nowhere else', deployment('web', 2, apart('web'), PINNED)],
    ['it may be evicted', deployment('web')],
  ])('a pod is not blamed when %s', (_, workload) => {
    expect(findingsOf('scale-down-blocked', [group(), workload])).toEqual([]);
  });
});

describe('spot-outage', () => {
  const spot = ours('NodeGroup', 'spot', { size: 3, spot: true, bootTime: '3m' });

  test('a single replica is down for its startup when one node goes', () => {
    const { finding, workload } = replayed('spot-outage', [spot, deployment('web')]);
    expect([finding.headline, workload.downtimeSeconds]).toEqual([expect.stringContaining('its spot node'), 10]);
  });

  test('replicas that keep apart are down until new nodes boot when all go together', () => {
    const { finding, workload } = replayed('spot-outage', [spot, deployment('web', 3, apart('web'))]);
    expect(finding).toMatchObject({ severity: 'warning', headline: expect.stringContaining('all spot nodes') });
    expect(workload).toMatchObject({ downtimeSeconds: 310, ready: 3 });
  });

  test('there is none with a replica on a node that is not spot', () => {
    expect(findingsOf('spot-outage', [spot, node('steady'), deployment('web', 4, apart('web'))])).toEqual([]);
  });
});

describe('job-retries-same-node', () => {
  const unequal = [node('big', { cpu: '16' }), node('small')];
  const solve = (podSpec = {}, spec = {}) => job('solve', { backoffLimit: 2, ...spec }, { cpu: '2', ...podSpec });

  test.each(['Never', 'OnFailure'])('with restartPolicy %s the roomiest node takes every retry', (restartPolicy) => {
    const { finding, workload } = replayed('job-retries-same-node', [...unequal, solve({ restartPolicy })]);
    expect([finding.runs.failed, workload.condition]).toEqual([2, 'BackoffLimitExceeded']);
  });

  test('a CronJob is named for its Jobs', () => {
    const spec = { schedule: '@daily', jobTemplate: { spec: solve().spec } };
    const { finding, run } = replayed('job-retries-same-node', [
      ...unequal,
      patched({ ...solve(), spec }, { kind: 'CronJob' }),
    ]);
    expect([finding.workload, run.workloads[0].condition]).toEqual(['cronjob/solve', 'BackoffLimitExceeded']);
  });

  test('among equal nodes it takes steering', () => {
    const { finding, workload } = replayed('job-retries-same-node', [...nodes(5), solve({}, { backoffLimit: 6 })]);
    expect([finding.runs.failed, workload.failed]).toEqual([0, 7]);
  });

  test.each([
    ['it has no retries', [solve({}, { backoffLimit: 0 })]],
    ['no other node would take it', [solve({ nodeSelector: { [HOST]: 'big' } })]],
    ['a policy sends retries elsewhere', [solve(), policy({ retryElsewhere: {} })]],
  ])('there is none when %s', (_, objects) => {
    expect(findingsOf('job-retries-same-node', [...unequal, ...objects])).toEqual([]);
  });
});
