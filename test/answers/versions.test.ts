import { expect, test } from 'vitest';
import { node, pod, scenario, statefulSet } from '../support/builders.ts';
import { ask } from './ask.ts';

const running = (kubeletVersion: string, options = {}) =>
  node('n1', options, { status: { nodeInfo: { kubeletVersion } } });

test("the version is the nodes', unless the flag gives another", async () => {
  const existing = [running('v1.33.4-eks-1', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] })];
  expect((await ask('explain pod/web', [pod('web')], existing)).json.message).toContain('untolerated taint {gpu: }');
  const { json } = await ask('explain pod/web --kubernetes-version 1.34', [pod('web')], existing);
  expect(json.message).toContain('untolerated taint(s)');
});

test("another version's field is refused, with the flag that admits it", async () => {
  const objects = [pod('web', { schedulingGroup: { podGroupName: 'all' } })];
  expect(await ask('place', objects)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--kubernetes-version 1.36'),
  });
  expect((await ask('place --kubernetes-version 1.36', objects)).code).toBe(0);
});

test.each([
  ['v1.33.4', 'n1'],
  ['v1.34.3', null],
])("on %s a pod's own requests leave it on %s", async (version, expected) => {
  const large = pod('web', { resources: { requests: { cpu: '8' } } });
  expect((await ask('explain pod/web', [large], [running(version)])).json.node).toBe(expected);
});

test.each([
  ['v1.34.3', 3],
  ['v1.35.0', 2],
  ['v1.35.4', 3],
  ['v1.37.0', 2],
])("on %s a StatefulSet's maxUnavailable of 2 leaves %i of 4 serving", async (version, least) => {
  const strategy = { podManagementPolicy: 'Parallel', updateStrategy: { rollingUpdate: { maxUnavailable: 2 } } };
  const restart = scenario({ steps: [{ at: '1m', restart: 'statefulset/db' }] });
  const { json } = await ask('simulate', [statefulSet('db', 4, {}, { spec: strategy }), restart], [running(version)]);
  expect(json.workloads[0].minReady).toBe(least);
});
