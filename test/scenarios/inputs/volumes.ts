import { deployment, node, nodes, statefulSet } from '../../support/builders.ts';
import { leavesAfter, type Probe, prefers, QUICK, zoneOf } from './probe.ts';

const ZONAL = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'zonal' },
  provisioner: 'disk.example.com',
  volumeBindingMode: 'WaitForFirstConsumer',
};
const DISK = { storageClassName: 'zonal', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const OWN_DISKS = { spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: DISK }] } };

function withDisk(name: string, podSpec: object, patch = {}) {
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: name } }];
  return [
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name, namespace: 'default' }, spec: DISK },
    deployment(name, 1, { volumes, ...podSpec }, patch),
  ];
}

export const VOLUMES: Record<string, Probe> = {
  'disk-on-dead-node': {
    about:
      'A ReadWriteOnce disk stays on a dead node while its old pod is Terminating; it is detached 6 minutes after that pod has gone, or at once with the out-of-service taint.',
    clocks: ['podGarbageCollection'],
    objects: [
      ZONAL,
      ...nodes(3),
      node('spare'),
      ...['t1', 't2'].map((name) => node(name, { taints: [{ key: 'other', effect: 'NoSchedule' }] })),
      ...withDisk('left', { ...prefers('n1'), ...leavesAfter(10) }),
      ...withDisk('removed', prefers('n2')),
      ...withDisk('out-of-service', prefers('n3')),
    ],
    spec: {
      pods: [QUICK],
      steps: [
        { at: '20s', fail: 'n1' },
        { at: '20s', remove: 'n2' },
        { at: '20s', fail: 'n3' },
        ...['n1', 'n3'].map((cordon) => ({ at: '20s', cordon })),
        { at: '2m', taint: { node: 'n3', taint: 'node.kubernetes.io/out-of-service=nodeshutdown:NoExecute' } },
      ],
      until: '8m20s',
    },
  },
  'disk-follows-pod': {
    about:
      'A disk is made in its first pod’s zone and keeps later pods there. A surge pod on another node waits for it for ever; with Recreate it moves.',
    objects: [
      ZONAL,
      ...zoneOf('a', 2),
      ...zoneOf('b', 1, { cpu: '16' }),
      ...withDisk('surging', prefers('a1'), { spec: { progressDeadlineSeconds: 20 } }),
      ...withDisk('recreated', prefers('a1'), { spec: { strategy: { type: 'Recreate' } } }),
      statefulSet('db', 1, prefers('a1'), OWN_DISKS),
    ],
    spec: {
      pods: [QUICK],
      steps: [
        { at: '15s', cordon: 'a1' },
        { at: '16s', restart: 'deployment/surging' },
        { at: '16s', restart: 'deployment/recreated' },
        { at: '16s', restart: 'statefulset/db' },
      ],
      until: '50s',
    },
  },
};
