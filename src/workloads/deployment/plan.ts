import { sumOf } from '../../collections/lists.ts';
import { shareOf } from '../../kube/quantity.ts';
import type { Deployment, ReplicaSet } from '../../kube/types/index.ts';

/** The sizes that some of a Deployment's ReplicaSets should take next. */
export type Resizes = [ReplicaSet, number][];

export interface Generations {
  /** The ReplicaSet of the present template, once it exists. */
  readonly current: ReplicaSet | undefined;
  /** The others, oldest first. */
  readonly old: readonly ReplicaSet[];
}

export function sizeOf(replicaSet: ReplicaSet): number {
  return replicaSet.spec.replicas ?? 1;
}

export function availableOf(replicaSet: ReplicaSet): number {
  return replicaSet.status?.availableReplicas ?? 0;
}

/** `maxSurge` rounds up and `maxUnavailable` down; if both come to 0, one pod may be unavailable. */
export function rolloutLimits({ spec }: { spec: Pick<Deployment['spec'], 'replicas' | 'strategy'> }): {
  surge: number;
  unavailable: number;
} {
  if (spec.strategy?.type === 'Recreate') return { surge: 0, unavailable: 0 };
  const { maxSurge = '25%', maxUnavailable = '25%' } = spec.strategy?.rollingUpdate ?? {};
  const replicas = spec.replicas ?? 1;
  const surge = shareOf(maxSurge, replicas, 'up');
  const unavailable = shareOf(maxUnavailable, replicas, 'down');
  return { surge, unavailable: Math.min(replicas, surge + unavailable === 0 ? 1 : unavailable) };
}

/** One step of a rolling update: grow the new ReplicaSet into the surge, or else shrink the old ones by what can be spared. */
export function rollingStep(deployment: Deployment, current: ReplicaSet, old: readonly ReplicaSet[]): Resizes {
  const replicas = deployment.spec.replicas ?? 1;
  const { surge, unavailable } = rolloutLimits(deployment);
  const oldSize = sumOf(old, sizeOf);
  const grown = Math.min(replicas, Math.max(sizeOf(current), replicas + surge - oldSize));
  if (grown !== sizeOf(current)) return [[current, grown]];

  // New pods that are not available yet earn no old pod its leave, or a broken release would take everything down.
  const mustServe = replicas - unavailable;
  let unhealthyAllowance = oldSize + availableOf(current) - mustServe;
  if (unhealthyAllowance <= 0) return [];
  let healthyAllowance = Math.max(0, sumOf([current, ...old], availableOf) - mustServe);
  return old.map((replicaSet) => {
    const unhealthy = Math.min(unhealthyAllowance, Math.max(0, sizeOf(replicaSet) - availableOf(replicaSet)));
    const healthy = Math.min(healthyAllowance, sizeOf(replicaSet) - unhealthy);
    unhealthyAllowance -= unhealthy;
    healthyAllowance -= healthy;
    return [replicaSet, sizeOf(replicaSet) - unhealthy - healthy];
  });
}

/** A change of `replicas`. In mid-rollout every generation takes its share, and the largest what rounding leaves over. */
export function scalingStep(deployment: Deployment, { current, old }: Generations): Resizes {
  const replicas = deployment.spec.replicas ?? 1;
  const all = current ? [...old, current] : old;
  const running = all.filter((replicaSet) => sizeOf(replicaSet) > 0);
  const only = running.length > 1 ? undefined : (running[0] ?? all.at(-1));
  if (only) return [[only, replicas]];
  if (current && sizeOf(current) === replicas && availableOf(current) === replicas)
    return all.map((each) => [each, each === current ? replicas : 0]);
  const total = sumOf(running, sizeOf);
  const allowed = replicas > 0 ? replicas + rolloutLimits(deployment).surge : 0;
  const largestFirst = (allowed > total ? running.toReversed() : running).toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const shares = largestFirst.map((replicaSet) => Math.round((sizeOf(replicaSet) * allowed) / total));
  const leftOver = allowed - sumOf(shares, (share) => share);
  return largestFirst.map((replicaSet, i) => [replicaSet, Math.max(0, (shares[i] ?? 0) + (i === 0 ? leftOver : 0))]);
}
