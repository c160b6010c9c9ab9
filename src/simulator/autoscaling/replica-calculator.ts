import { sumOf } from '../../collections/lists.ts';
import { milliValue } from '../../kube/quantity.ts';
import { containerRequests, isSidecar, memoizeByResources } from '../../kube/requests.ts';
import type { HorizontalPodAutoscaler, Pod, PodSpec, ResourceMetric } from '../../kube/types/index.ts';

const DEFAULT_UTILIZATION = 80;

type Metric = NonNullable<HorizontalPodAutoscaler['spec']['metrics']>[number];

export function cpuMetricOf({ resource, containerResource }: Metric): ResourceMetric | undefined {
  const metric = resource ?? containerResource;
  return metric?.name === 'cpu' ? metric : undefined;
}

export function cpuMetrics({ spec }: HorizontalPodAutoscaler): ResourceMetric[] {
  if (spec.metrics?.length) return spec.metrics.flatMap((metric) => cpuMetricOf(metric) ?? []);
  const averageUtilization = spec.targetCPUUtilizationPercentage ?? DEFAULT_UTILIZATION;
  return [{ name: 'cpu', target: { type: 'Utilization', averageUtilization } }];
}

/** NaN if a container has no request, which leaves the HPA with no percentage to go by. */
function cpuRequest(spec: PodSpec, only: string | undefined): number {
  const podLevel = only === undefined ? spec.resources?.requests?.cpu : undefined;
  if (podLevel !== undefined) return milliValue(podLevel);
  const containers = [...spec.containers, ...(spec.initContainers?.filter(isSidecar) ?? [])];
  return sumOf(containers, (container) =>
    (only ?? container.name) === container.name ? milliValue(containerRequests(container)?.cpu ?? '') : 0,
  );
}

export interface Sample {
  readonly replicas: number;
  /** In millicores. */
  readonly load: number;
  readonly serving: readonly Pod[];
  readonly starting: readonly Pod[];
  /** Running for all that Kubernetes knows, but with no metrics. */
  readonly silent: readonly Pod[];
  readonly tolerance: { readonly up: number; readonly down: number };
}

export interface Proposal {
  readonly replicas: number;
  readonly why: string;
}

/** The replicas that one metric asks for. Undefined if it is a percentage and a container has no request. */
export function propose({ target, container }: ResourceMetric, sample: Sample): Proposal | undefined {
  const { replicas, load, serving, starting, silent, tolerance } = sample;
  const isAbsolute = target.averageValue !== undefined;
  const goal = isAbsolute ? milliValue(target.averageValue ?? 0) : (target.averageUtilization ?? DEFAULT_UTILIZATION);
  const requestOf = memoizeByResources((spec) => cpuRequest(spec, container));
  // What one unit of the goal comes to for these pods, in hundredths of a millicore.
  const unit = (pods: readonly Pod[]): number => sumOf(pods, ({ spec }) => (isAbsolute ? 100 : requestOf(spec)));
  const level = (use: number, pods: readonly Pod[]): number => Math.floor((use * 100) / unit(pods));
  const measured = level(load, serving);
  if (!Number.isFinite(measured)) return undefined;
  const why = isAbsolute
    ? `each pod uses ${measured}m of CPU, and the target is ${goal}m`
    : `CPU is at ${measured}% of requests, and the target is ${goal}%`;
  // Pods without a figure are given the one that damps the change most.
  const rising = measured > goal;
  const counted = [...serving, ...(measured === goal ? [] : silent), ...(rising ? starting : [])];
  const assumed = measured < goal ? (unit(silent) * (isAbsolute ? goal : Math.max(100, goal))) / 100 : 0;
  const ratio = level(load + assumed, counted) / goal;
  const wanted = Math.ceil(ratio * counted.length);
  const tolerated = 1 - tolerance.down <= ratio && ratio <= 1 + tolerance.up;
  const reversed =
    counted.length > serving.length && (rising ? ratio < 1 || wanted < replicas : ratio > 1 || wanted > replicas);
  return { replicas: tolerated || reversed ? replicas : wanted, why };
}
