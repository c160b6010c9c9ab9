import { AUTOSCALER_GROUPS_ANNOTATION, AUTOSCALER_STATUS, autoscalerGroups } from './autoscaler-status.ts';
import type { ConfigMap } from './types/index.ts';

export const KNATIVE_NAMESPACE = 'knative-serving';

/** The keys that are read of each of Knative's ConfigMaps. Any other may hold anything, so no snapshot keeps it. */
export const KNATIVE_SETTINGS = {
  'config-features': /^kubernetes\.podspec-/,
  'config-autoscaler':
    /^((min|max|initial)-scale|stable-window|scale-[a-z-]+|enable-scale-to-zero|pod-autoscaler-class)$/,
  'config-defaults': /^revision-[a-z-]+-(request|limit)$/,
  'config-deployment': /^(queue-sidecar-([a-z-]+-(request|limit)|image)|default-affinity-type)$/,
} as const;

export interface NamedConfigMaps {
  readonly namespace: string;
  readonly names: readonly string[];
  /** They are looked for only on a cluster that serves this API group. */
  readonly group?: string;
  /** What it does to an answer when they cannot be read. */
  readonly consequence: string;
}

/** The only ConfigMaps that are read of a cluster. Each is asked for by its name, so a role need allow no other. */
export const CONFIG_MAPS_READ: readonly NamedConfigMaps[] = [
  {
    namespace: AUTOSCALER_STATUS.namespace,
    names: [AUTOSCALER_STATUS.name],
    consequence: "the sizes of Cluster Autoscaler's node groups are unknown",
  },
  {
    namespace: KNATIVE_NAMESPACE,
    names: Object.keys(KNATIVE_SETTINGS),
    group: 'serving.knative.dev',
    consequence: "new revisions get Knative's own defaults, and its feature flags are taken to be on",
  },
];

/** One of those ConfigMaps, with nothing but its name and the settings or figures that are read. */
export function trimConfigMap(configMap: ConfigMap): ConfigMap {
  const { apiVersion, kind, metadata, data = {} } = configMap;
  const { name, namespace } = metadata;
  if (name === AUTOSCALER_STATUS.name) {
    const annotations = { [AUTOSCALER_GROUPS_ANNOTATION]: JSON.stringify(autoscalerGroups(configMap)) };
    return { apiVersion, kind, metadata: { name, namespace, annotations } };
  }
  const read: RegExp | undefined = KNATIVE_SETTINGS[name as keyof typeof KNATIVE_SETTINGS];
  const settings = Object.entries(data).filter(([key]) => read?.test(key));
  return { apiVersion, kind, metadata: { name, namespace }, data: Object.fromEntries(settings) };
}
