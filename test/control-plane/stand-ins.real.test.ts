import { afterAll, beforeAll, expect, test } from 'vitest';
import { deployment, job, node, pod, statefulSet, ZONE } from '../support/builders.ts';
import { ControlPlane } from './control-plane.ts';
import { describeReal } from './describe-real.ts';
import { eventually } from './processes.ts';
import { type StandIns, startStandIns } from './stand-ins.ts';

describeReal('the stand-ins', () => {
  let plane: ControlPlane;
  let standIns: StandIns;
  const serving = (app: string) => standIns.servingPods().filter(({ metadata }) => metadata.labels.app === app);

  beforeAll(async () => {
    plane = await ControlPlane.start({ scheduler: true, controllers: true });
    const quick = { startup: '1s', shutdown: '1s', runFor: '1s' };
    standIns = await startStandIns(plane, { pods: [{ ...quick, failsOn: {} }], metrics: true });
    for (const zone of ['a', 'b']) await plane.api.create(node(`${zone}1`, { zone }));
  });

  afterAll(async () => {
    standIns?.stop();
    await plane?.stop();
  });

  test('fill EndpointSlices, share a load, and restart pods after a power loss', async () => {
    const initContainers = [{ name: 'prepare', image: 'prepare:1' }];
    await plane.api.create(deployment('web', 2, { initContainers, nodeSelector: { [ZONE]: 'a' } }));
    await plane.kubectl(['expose', 'deployment/web', '--port=80']);
    await eventually('two ready endpoints', async () => {
      const { items } = await plane.api.call('GET', '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices');
      return items.flatMap((slice) => slice.endpoints ?? []).filter(({ conditions }) => conditions.ready).length === 2;
    });
    await eventually('two serving pods', () => serving('web').length === 2);
    await standIns.setLoad('deploy/web', '1');
    const { items } = await plane.api.call('GET', '/apis/metrics.k8s.io/v1beta1/namespaces/default/pods');
    expect(items.map(({ containers }) => containers[0].usage.cpu)).toEqual(['500m', '500m']);
    standIns.fail('a1');
    expect(serving('web')).toEqual([]);
    standIns.recover('a1');
    expect(serving('web')).toEqual([]);
    await eventually('the pods to serve again', () => serving('web').length === 2);
  });

  test('make a disk in the zone of its first pod, and attach it before that starts', async () => {
    const zonal = { metadata: { name: 'zonal' }, provisioner: 'disk.test', volumeBindingMode: 'WaitForFirstConsumer' };
    await plane.api.create({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', ...zonal });
    const spec = { storageClassName: 'zonal', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: 1 } } };
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec }];
    await plane.api.create(statefulSet('db', 1, { nodeSelector: { [ZONE]: 'b' } }, { spec: { volumeClaimTemplates } }));
    await eventually('the pod to serve', () => serving('db').length === 1);
    const [volume] = await plane.api.list('PersistentVolume');
    expect(volume.spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values).toEqual(['b']);
    expect((await plane.api.get('Node', 'b1')).status.volumesAttached).toHaveLength(1);
  });

  test('refuse a pod that names a node too small for it', async () => {
    await plane.api.create(pod('huge', { cpu: '5', nodeName: 'a1' }));
    const reason = await eventually('a refusal', async () => (await plane.api.get('Pod', 'huge')).status.reason);
    expect(reason).toBe('OutOfcpu');
  });

  test('restart a failing container in place, and finish the deletion that follows', async () => {
    await plane.api.create(job('solve', { backoffLimit: 1 }, { restartPolicy: 'OnFailure' }));
    const failed = await eventually('the Job to fail', async () =>
      (await plane.api.get('Job', 'solve')).status.conditions?.find(({ type }) => type === 'Failed'),
    );
    expect(failed.reason).toBe('BackoffLimitExceeded');
    await eventually('its pod to go', () => standIns.pods().every(({ metadata }) => metadata.labels.app !== 'solve'));
  });
});
