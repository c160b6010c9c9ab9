import { deployment, statefulSet } from '../support/builders.ts';
import { inNamespace } from './installation.ts';

export const ZONAL_DISKS = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'zonal' },
  provisioner: 'disk.test',
  volumeBindingMode: 'WaitForFirstConsumer',
};

/** `db`, whose init container `restore` needs 16 CPU to fill its disk. */
export function database(namespace: string, podSpec: object) {
  const volumeMounts = [{ name: 'data', mountPath: '/data' }];
  const restore = {
    name: 'restore',
    image: 'restore:1',
    command: ['restore', '--from=backup'],
    env: [{ name: 'BUCKET', value: 'backups' }],
    resources: { requests: { cpu: '16' } },
    volumeMounts,
  };
  const containers = [{ name: 'main', image: 'db:1', resources: { requests: { cpu: '100m' } }, volumeMounts }];
  const claim = { storageClassName: 'zonal', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: 1 } } };
  const spec = { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }] };
  return inNamespace(namespace, statefulSet('db', 1, { ...podSpec, initContainers: [restore], containers }, { spec }));
}

/** A single replica of `web`, and its Service. */
export function website(namespace: string, podSpec: object) {
  const spec = { selector: { app: 'web' }, ports: [{ port: 80 }] };
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web', namespace }, spec };
  return [inNamespace(namespace, deployment('web', 1, podSpec)), service];
}

/** The labels, annotations and gates of the operator's that an object carries. */
export function marksOn({ metadata, spec }: any) {
  const gates = (spec?.schedulingGates ?? []).map(({ name }: any) => name);
  const keys = [...Object.keys({ ...metadata.labels, ...metadata.annotations }), ...gates];
  return keys.filter((key) => key.includes('stowage'));
}
