import type { View } from '../../control/view.ts';
import { KNATIVE_NAMESPACE, type KNATIVE_SETTINGS } from '../../kube/config-maps.ts';
import { parseDuration, SECOND } from '../../kube/time.ts';
import type { ConfigMap, KnativeService, PodSpec, PodTemplate } from '../../kube/types/index.ts';

/** Knative refuses each of these unless the feature flag `kubernetes.podspec-FIELD` is on. */
const GATED_FIELDS = [
  'affinity',
  'nodeSelector',
  'priorityClassName',
  'runtimeClassName',
  'schedulerName',
  'tolerations',
  'topologySpreadConstraints',
] as const satisfies (keyof PodSpec)[];

const STABLE_WINDOW = 60 * SECOND;
const SCALE_TO_ZERO_GRACE = 30 * SECOND;

/** One of Knative's own ConfigMaps. */
export function knativeConfig(view: View, name: keyof typeof KNATIVE_SETTINGS): ConfigMap | undefined {
  return view.get('ConfigMap', `${KNATIVE_NAMESPACE}/${name}`);
}

export function flagOf(field: string): string {
  return `kubernetes.podspec-${field.toLowerCase()}`;
}

/** The placement fields of the Service that config-features, as far as it is known, does not allow. */
export function unflaggedFields(view: View, { spec }: KnativeService): string[] {
  const flags = knativeConfig(view, 'config-features')?.data;
  return GATED_FIELDS.filter(
    (field) => spec.template.spec[field] !== undefined && !/^(enabled|allowed)$/i.test(flags?.[flagOf(field)] ?? ''),
  );
}

interface ScaleRules {
  readonly min: number;
  readonly max: number;
  readonly initial: number;
  /** How long less load must last before pods go, and before the last one does. */
  readonly downDelay: number;
  readonly zeroDelay: number;
}

/** A revision's annotations, in either spelling, over the cluster's config-autoscaler. */
export function scaleRules(view: View, { metadata }: PodTemplate): ScaleRules {
  const defaults = knativeConfig(view, 'config-autoscaler')?.data;
  const setting = (name: string, configKey = name): string | undefined => {
    const camelCase = name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
    const [dashed, older] = [name, camelCase].map((key) => metadata?.annotations?.[`autoscaling.knative.dev/${key}`]);
    return dashed ?? older ?? defaults?.[configKey];
  };
  const count = (name: string, fallback: number): number =>
    /^\d+$/.test(setting(name) ?? '') ? Number(setting(name)) : fallback;
  const span = (name: string, fallback: number, configKey?: string): number =>
    parseDuration(setting(name, configKey) ?? '') ?? fallback;
  const reachesZero =
    defaults?.['enable-scale-to-zero'] !== 'false' && !setting('class', 'pod-autoscaler-class')?.startsWith('hpa.');
  const downDelay = span('window', STABLE_WINDOW, 'stable-window') + span('scale-down-delay', 0);
  const lastPod = Math.max(
    span('scale-to-zero-grace-period', SCALE_TO_ZERO_GRACE),
    span('scale-to-zero-pod-retention-period', 0),
  );
  return {
    min: Math.max(count('min-scale', 0), reachesZero ? 0 : 1),
    max: count('max-scale', 0) || Number.POSITIVE_INFINITY,
    initial: count('initial-scale', 1),
    downDelay,
    zeroDelay: downDelay + lastPod,
  };
}
