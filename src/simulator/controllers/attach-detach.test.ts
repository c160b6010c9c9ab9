import { expect, test } from 'vitest';
import { apart, deployment, nodes } from '../../../test/support/builders.ts';
import { played } from '../../../test/support/played.ts';

test('of two pods that come at once for one ReadWriteOnce disk, the one on the other node is told that it waits', () => {
  const storageClass = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'disk' },
    provisioner: 'disk.test',
  };
  const spec = {
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'disk',
    resources: { requests: { storage: '1Gi' } },
  };
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: 'default' },
    spec,
  };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const { said, workload } = played(
    [...nodes(2), storageClass, claim, deployment('web', 2, { volumes, ...apart('web') })],
    { until: '5m' },
  );
  const [holder] = Object.keys(workload('web').nodes);
  expect(workload('web').ready).toBe(1);
  expect(said('FailedAttachVolume')).toEqual([
    expect.stringContaining(`the disk of data, which is attached to ${holder}`),
  ]);
});
