import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { eventually } from '../control-plane/processes.ts';
import { type StandIns, startStandIns } from '../control-plane/stand-ins.ts';
import { deployment, node, statefulSet } from '../support/builders.ts';
import { hpa, played } from '../support/played.ts';

const GATES = ['--feature-gates=MaxUnavailableStatefulSet=true,HPAConfigurableTolerance=true'];
const onVersion = (kubeletVersion: string) => [node('n1', {}, { status: { nodeInfo: { kubeletVersion } } })];

describeReal('what later versions turn on, on 1.34 with its gate on', () => {
  let plane: ControlPlane;
  let standIns: StandIns;
  let onChange = () => {};
  const serving = (app: string) => standIns.servingPods().filter(({ metadata }) => metadata.labels.app === app);

  beforeAll(async () => {
    const controllers = [...GATES, '--horizontal-pod-autoscaler-sync-period=1s'];
    plane = await ControlPlane.start({ scheduler: true, controllers, apiServerFlags: GATES });
    const pods = [{ startup: '2s', shutdown: '0s' }];
    standIns = await startStandIns(plane, { pods, metrics: true, onChange: () => onChange() });
    await plane.api.create(node('n1'));
  });

  afterAll(async () => {
    standIns?.stop();
    await plane?.stop();
  });

  test("a StatefulSet's maxUnavailable", async () => {
    const spec = { podManagementPolicy: 'Parallel', updateStrategy: { rollingUpdate: { maxUnavailable: 2 } } };
    const set = statefulSet('db', 4, {}, { spec });
    await plane.api.create(set);
    await eventually('four pods', () => serving('db').length === 4);
    let least = 4;
    onChange = () => {
      least = Math.min(least, serving('db').length);
    };
    await plane.kubectl(['rollout', 'restart', 'statefulset/db']);
    await eventually('the rollout', () => serving('db').filter(({ metadata }) => metadata.annotations).length === 4);
    const ours = played([set], { steps: [{ at: '1m', restart: 'statefulset/db' }] }, onVersion('v1.37.0'));
    expect([ours.workload('db').minReady, least]).toEqual([2, 2]);
  });

  test("an HPA's tolerance", async () => {
    // 106m is 6% over the target, and so within the usual tolerance of 10%.
    const objects = [deployment('web', 2), hpa('web', 2, 5, { behavior: { scaleUp: { tolerance: '0.01' } } })];
    for (const each of objects) await plane.api.create(each);
    await standIns.setLoad('deploy/web', '106m');
    await eventually('a third pod', () => serving('web').length === 3);
    const steps = [{ at: '1m', load: { target: 'deployment/web', cpu: '106m' } }];
    const readyOn = (version) => played(objects, { steps, until: '10m' }, onVersion(version)).workload('web').ready;
    expect([readyOn('v1.34.3'), readyOn('v1.35.0')]).toEqual([2, 3]);
  });
});
