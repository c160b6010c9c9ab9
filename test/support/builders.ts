import { mergePatch } from '../../src/kube/json.ts';

/** Each builder takes a JSON merge patch over a small, valid object. */
export function patched(object: object, patch: object = {}): any {
  return mergePatch(object, patch);
}

export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';

export function node(name: string, { cpu = '4', zone, labels, taints }: any = {}, patch = {}) {
  return patched(
    {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: {
        name,
        labels: { [HOST]: name, 'kubernetes.io/os': 'linux', ...(zone && { [ZONE]: zone }), ...labels },
      },
      spec: taints ? { taints } : {},
      status: { allocatable: { cpu, memory: '16Gi', pods: '110' } },
    },
    patch,
  );
}

export function nodes(count: number, options = {}) {
  return Array.from({ length: count }, (_, i) => node(`n${i + 1}`, options));
}

/** `cpu` is the container's request; the rest is laid over the pod's spec. */
export function template(app: string, { cpu = '100m', ...spec }: any = {}) {
  const containers = [{ name: 'main', image: `${app}:1`, resources: { requests: { cpu, memory: '128Mi' } } }];
  return { metadata: { labels: { app } }, spec: { containers, ...spec } };
}

export function pod(name: string, podSpec = {}, patch = {}) {
  const { metadata, spec } = template(name, podSpec);
  return patched({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: 'default', ...metadata }, spec }, patch);
}

function controller(kind: string, name: string, spec: object, podSpec: object, patch: object) {
  const common = { selector: { matchLabels: { app: name } }, template: template(name, podSpec) };
  return patched(
    { apiVersion: 'apps/v1', kind, metadata: { name, namespace: 'default' }, spec: { ...spec, ...common } },
    patch,
  );
}

export function deployment(name: string, replicas = 1, podSpec = {}, patch = {}) {
  return controller('Deployment', name, { replicas }, podSpec, patch);
}

export function statefulSet(name: string, replicas = 1, podSpec = {}, patch = {}) {
  return controller('StatefulSet', name, { replicas, serviceName: name }, podSpec, patch);
}

export function daemonSet(name: string, podSpec = {}, patch = {}) {
  return controller('DaemonSet', name, {}, podSpec, patch);
}

export function job(name: string, spec = {}, podSpec = {}) {
  const pods = template(name, { restartPolicy: 'Never', ...podSpec });
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, namespace: 'default' },
    spec: { template: pods, ...spec },
  } as any;
}

export function budget(app: string, spec: object) {
  const metadata = { name: app, namespace: 'default' };
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata,
    spec: { selector: { matchLabels: { app } }, ...spec },
  } as any;
}

/** A pod spec whose pods refuse to share a domain with those of `app`. */
export function apart(app: string, topologyKey = HOST) {
  const term = { labelSelector: { matchLabels: { app } }, topologyKey };
  return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
}

export function ours(kind: string, name: string, spec: object) {
  return { apiVersion: 'stowage.dev/v1alpha1', kind, metadata: { name }, spec } as any;
}

export function scenario(spec: object) {
  return ours('Scenario', 'test', spec);
}

export function asList(items: object[]) {
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}
