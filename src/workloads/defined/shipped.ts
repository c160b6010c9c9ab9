import type { Definition, PodGroup } from './schema.ts';

const RAY_LABELS = { 'ray.io/cluster': '{metadata.name}', 'ray.io/is-ray-node': 'yes' };

/** KubeRay keeps the pods itself, and leaves running ones as they are when a template changes. */
const RAY_CLUSTER: Definition = {
  group: 'ray.io',
  kind: 'RayCluster',
  pods: [
    {
      actsLike: 'ReplicaSet',
      name: '{metadata.name}-head',
      template: 'spec.headGroupSpec.template',
      labels: { ...RAY_LABELS, 'ray.io/node-type': 'head' },
    },
    {
      actsLike: 'ReplicaSet',
      each: 'spec.workerGroupSpecs',
      when: { suspend: ['', 'false'] },
      name: '{metadata.name}-{groupName}-worker',
      template: 'template',
      replicas: 'replicas',
      minReplicas: 'minReplicas',
      labels: { ...RAY_LABELS, 'ray.io/node-type': 'worker', 'ray.io/group': '{groupName}' },
    },
  ],
};

const COLLECTOR = {
  name: '{metadata.name}-collector',
  replicas: 'spec.replicas',
  minReplicas: 'spec.autoscaler.minReplicas',
  labels: {
    'app.kubernetes.io/managed-by': 'opentelemetry-operator',
    'app.kubernetes.io/instance': '{metadata.namespace}.{metadata.name}',
    'app.kubernetes.io/name': '{metadata.name}-collector',
    'app.kubernetes.io/part-of': 'opentelemetry',
    'app.kubernetes.io/component': 'opentelemetry-collector',
  },
  podFields: {
    annotations: 'spec.podAnnotations',
    image: 'spec.image',
    resources: 'spec.resources',
    nodeSelector: 'spec.nodeSelector',
    affinity: 'spec.affinity',
    tolerations: 'spec.tolerations',
    topologySpreadConstraints: 'spec.topologySpreadConstraints',
    priorityClassName: 'spec.priorityClassName',
    hostNetwork: 'spec.hostNetwork',
    volumes: 'spec.volumes',
  },
} satisfies Partial<PodGroup>;

/** In the mode `sidecar` a collector has no pods of its own. */
const OPEN_TELEMETRY_COLLECTOR: Definition = {
  group: 'opentelemetry.io',
  kind: 'OpenTelemetryCollector',
  pods: [
    {
      ...COLLECTOR,
      actsLike: 'Deployment',
      budget: 'spec.podDisruptionBudget',
      when: { 'spec.mode': ['', 'deployment'] },
    },
    { ...COLLECTOR, actsLike: 'DaemonSet', when: { 'spec.mode': ['daemonset'] } },
    {
      ...COLLECTOR,
      actsLike: 'StatefulSet',
      when: { 'spec.mode': ['statefulset'] },
      budget: 'spec.podDisruptionBudget',
      volumeClaimTemplates: 'spec.volumeClaimTemplates',
    },
  ],
};

/** The WorkloadDefinitions that need not be given. */
export const SHIPPED_DEFINITIONS = [RAY_CLUSTER, OPEN_TELEMETRY_COLLECTOR];
