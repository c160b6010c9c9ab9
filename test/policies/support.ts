import { simulate } from '../../src/answers/simulate.ts';
import { headroomSchema, placementPolicySchema } from '../../src/policies/schema.ts';
import type { World } from '../../src/simulator/world.ts';
import { node, ours, scenario, statefulSet } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';

export function policy(name: string, spec: object, app: string | null = 'web') {
  const selector = app === null ? {} : { podSelector: { matchLabels: { app } } };
  return placementPolicySchema.parse(ours('PlacementPolicy', name, { ...selector, ...spec })) as any;
}

export function headroom(name: string, spec: object) {
  return headroomSchema.parse(ours('Headroom', name, spec)) as any;
}

export function cluster(kind: string, apiVersion: string, name: string, fields: object = {}) {
  return { apiVersion, kind, metadata: { name }, ...fields } as any;
}

export function namespace(name: string, metadata: object = {}) {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, ...metadata } };
}

export function inNamespace(name: string) {
  return { metadata: { namespace: name } };
}

/** Plays a Scenario, five minutes long unless it says otherwise, and gives ways to look at the end. */
export function play(objects: any[], spec: object = {}, observe?: (world: World) => void, seed?: number) {
  let world!: World;
  const result = simulate(inputsOf([...objects, scenario({ until: '5m', ...spec })]), {
    seed,
    observe(started) {
      world = started;
      observe?.(started);
    },
  });
  if (result.restless) throw new Error(result.restless);
  const all = (kind: string): any[] => result.objects.filter((object) => object.kind === kind);
  const get = (kind: string, name: string) => all(kind).find(({ metadata }) => metadata.name === name);
  return {
    ...result,
    world,
    all,
    get,
    pods: (app: string) => all('Pod').filter(({ metadata }) => metadata.labels?.app === app),
    workload: (name: string) => result.workloads.find(({ workload }) => workload.endsWith(`/${name}`)) as any,
    taints: (name: string) => (get('Node', name).spec?.taints ?? []).map(({ key }: any) => key),
    status: (name: string) => (get('PlacementPolicy', name) ?? get('Headroom', name)).status,
    notes: (name: string) =>
      (get('PlacementPolicy', name).status.notes ?? []).map(({ reason, object }: any) =>
        `${reason} ${object ?? ''}`.trim(),
      ),
    events: (reason: string) => result.timeline.filter((entry) => entry.reason === reason),
  };
}

export function condition(status: any, type: string) {
  return status.conditions.find((candidate: any) => candidate.type === type);
}

/** Every mark of ours among the objects, but for the policies themselves. */
export function marksIn(objects: readonly any[]) {
  return objects
    .filter(({ apiVersion }) => !apiVersion.startsWith('stowage.dev/'))
    .flatMap(({ kind, metadata, spec }) =>
      [
        ...Object.keys({ ...metadata.labels, ...metadata.annotations }),
        ...(spec?.taints ?? []).map(({ key }: any) => key),
        ...(spec?.schedulingGates ?? []).map(({ name }: any) => name),
      ]
        .filter((key) => /stowage|safe-to-evict|scale-down-disabled|do-not-disrupt/.test(key))
        .map((key) => `${kind}/${metadata.name} ${key}`),
    );
}

export const BIG = { key: 'big', effect: 'NoSchedule' };
export const STAGE = {
  containers: ['restore'],
  nodeSelector: { pool: 'big' },
  tolerations: [{ key: 'big', operator: 'Exists' }],
};
export const DATA = [{ name: 'data', mountPath: '/data' }];
export const DISK = {
  accessModes: ['ReadWriteOnce'],
  storageClassName: 'disk',
  resources: { requests: { storage: '1Gi' } },
};
export const RESTORE = {
  name: 'restore',
  image: 'restore:1',
  resources: { requests: { cpu: '16' } },
  volumeMounts: DATA,
};

/** Small nodes only in zone b; the roomiest big node, which the scheduler likes best, in zone a. */
export function stagingCluster() {
  return [
    node('small', { zone: 'b' }),
    node('big-a', { cpu: '64', zone: 'a', labels: { pool: 'big' }, taints: [BIG] }),
    node('big-b', { cpu: '17', zone: 'b', labels: { pool: 'big' }, taints: [BIG] }),
    cluster('StorageClass', 'storage.k8s.io/v1', 'disk', {
      provisioner: 'ebs.csi.aws.com',
      volumeBindingMode: 'WaitForFirstConsumer',
    }),
  ];
}

export function database(podSpec: object = {}, spec: object = {}) {
  const containers = [{ name: 'main', image: 'db:1', resources: { requests: { cpu: '2' } }, volumeMounts: DATA }];
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: DISK }];
  return statefulSet(
    'db',
    1,
    { initContainers: [RESTORE], containers, ...podSpec },
    { spec: { volumeClaimTemplates, ...spec } },
  );
}
