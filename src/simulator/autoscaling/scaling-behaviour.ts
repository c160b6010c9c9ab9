import { sumOf } from '../../collections/lists.ts';
import { SECOND } from '../../kube/time.ts';
import type { HorizontalPodAutoscaler, ScalingRules } from '../../kube/types/index.ts';

export interface Entry {
  readonly value: number;
  readonly at: number;
}

/** What an HPA remembers. */
export interface History {
  /** Each replica count that the metrics have asked for, with the last time that they did. */
  readonly recommendations: readonly Entry[];
  /** The replicas that it has added, or with a minus removed. */
  readonly changes: readonly Entry[];
}

type Spec = HorizontalPodAutoscaler['spec'];

/** Without `behavior`, one sync may double the replicas, or raise them to this. */
const LEAST_STEP_LIMIT = 4;

function windowOf(rules: ScalingRules | undefined, fallback: number): number {
  return rules?.stabilizationWindowSeconds === undefined ? fallback : rules.stabilizationWindowSeconds * SECOND;
}

/** How long an entry of the history can still matter. */
export function memorySpan({ behavior }: Spec, downscaleWindow: number): number {
  const policies = [...(behavior?.scaleUp?.policies ?? []), ...(behavior?.scaleDown?.policies ?? [])];
  return Math.max(
    windowOf(behavior?.scaleUp, 0),
    windowOf(behavior?.scaleDown, downscaleWindow),
    ...policies.map(({ periodSeconds }) => periodSeconds * SECOND),
  );
}

/** The furthest that the policies let the replicas move now, up (1) or down (-1). */
function reach(rules: ScalingRules | undefined, sign: 1 | -1, current: number, history: History, now: number): number {
  if (rules?.selectPolicy === 'Disabled') return current;
  const steps = (rules?.policies ?? []).map(({ type, value, periodSeconds }) => {
    const start =
      current - sumOf(history.changes, (change) => (change.at > now - periodSeconds * SECOND ? change.value : 0));
    const exact = type === 'Pods' ? start + sign * value : start * (1 + (sign * value) / 100);
    return sign * ((sign > 0 ? Math.ceil(exact) : Math.trunc(exact)) - current);
  });
  return current + sign * Math.max(0, (rules?.selectPolicy === 'Min' ? Math.min : Math.max)(...steps));
}

/** The replicas to scale to, after stabilisation and rate limits. The last recommendation is the one of this sync. */
export function damped(spec: Spec, current: number, history: History, now: number, downscaleWindow: number): number {
  const within = (window: number): number[] =>
    history.recommendations.flatMap(({ value, at }, i, all) =>
      i === all.length - 1 || at > now - window ? value : [],
    );
  const { behavior } = spec;
  const highest = Math.max(...within(windowOf(behavior?.scaleDown, downscaleWindow)));
  if (!behavior) return Math.min(highest, Math.max(2 * current, LEAST_STEP_LIMIT));
  const lowest = Math.min(...within(windowOf(behavior.scaleUp, 0)));
  if (lowest > current) return Math.min(lowest, reach(behavior.scaleUp, 1, current, history, now));
  return highest < current ? Math.max(highest, reach(behavior.scaleDown, -1, current, history, now)) : current;
}
