import { memoize } from '../../../collections/lists.ts';
import type { PodAffinityTerm, PodSpec, Requirement } from '../../../kube/types/index.ts';
import { termsOf } from './requirements.ts';

/** A pod's rules at one step of Karpenter's giving up on its preferences. */
export interface Relaxation {
  /** With the preferences about other pods that are still in force turned into requirements. */
  readonly spec: PodSpec;
  /** Of a node's labels: one term of the required node affinity, and the heaviest preference that is left. */
  readonly required: readonly Requirement[];
  readonly preferred: readonly Requirement[];
  readonly avoidsSoftTaints: boolean;
}

type Side = NonNullable<PodSpec['affinity']>['podAffinity'];

function heaviestFirst<T extends { weight: number }>(terms: readonly T[] = []): T[] {
  return terms.toSorted((a, b) => b.weight - a.weight);
}

function softTerms(side: Side): PodAffinityTerm[] {
  return heaviestFirst(side?.preferredDuringSchedulingIgnoredDuringExecution).map(
    ({ podAffinityTerm }) => podAffinityTerm,
  );
}

function hardened(side: Side, terms: readonly PodAffinityTerm[]): Side {
  return {
    requiredDuringSchedulingIgnoredDuringExecution: [
      ...(side?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...terms,
    ],
  };
}

/**
 * Karpenter first takes every preference for a requirement. While no node is possible it drops one at a time, in this
 * order: the first of several required node terms, preferred pod affinity, anti-affinity and node affinity (each heaviest
 * first), ScheduleAnyway spreads, and last its dislike of PreferNoSchedule taints.
 */
export const relaxationsOf = memoize((original: PodSpec): Relaxation[] => {
  const { podAffinity, podAntiAffinity, nodeAffinity } = original.affinity ?? {};
  const spreads = original.topologySpreadConstraints ?? [];
  const terms = termsOf(original);
  const [together, apart] = [softTerms(podAffinity), softTerms(podAntiAffinity)];
  const nodes = heaviestFirst(nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution);
  const soft = spreads.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'ScheduleAnyway');
  const steps: Relaxation[] = [];
  for (let required = terms[0]; required; required = terms[0]) {
    const affinity = {
      nodeAffinity,
      podAffinity: hardened(podAffinity, together),
      podAntiAffinity: hardened(podAntiAffinity, apart),
    };
    const topologySpreadConstraints = [
      ...spreads.filter(({ whenUnsatisfiable }) => whenUnsatisfiable !== 'ScheduleAnyway'),
      ...soft.map((spread) => ({ ...spread, whenUnsatisfiable: 'DoNotSchedule' })),
    ];
    const isStricter = together.length + apart.length + soft.length > 0;
    const spec = isStricter ? { ...original, affinity, topologySpreadConstraints } : original;
    const step = { spec, required, preferred: nodes[0]?.preference.matchExpressions ?? [], avoidsSoftTaints: true };
    steps.push(step);
    const next = terms.length > 1 ? terms : [together, apart, nodes, soft].find(({ length }) => length > 0);
    if (!next) return [...steps, { ...step, avoidsSoftTaints: false }];
    next.shift();
  }
  return steps;
});
