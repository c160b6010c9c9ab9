import { isEqual } from '../../kube/json.ts';
import { controllerOf } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import type { Pod, Requirement } from '../../kube/types/index.ts';
import { NODE_NAME, requiredTerms, requirementsIn, withoutRequirements, withSpec } from '../affinity.ts';
import type { Scope } from '../context.ts';
import { isStranger, opensPool } from '../dedicated-nodes/pools.ts';
import { enforcedWith, governing, has, policiesFor } from '../matching.ts';
import { topologyKeyOf } from '../retry-elsewhere/failures.ts';
import type { CapabilityName, PlacementPolicy, Settings } from '../schema.ts';
import { templateSpecOf } from '../successor.ts';

export interface Cause {
  readonly policy: PlacementPolicy;
  readonly capability: CapabilityName;
}

/** Something that admission put into a pod's spec, and that narrows its choice of nodes. */
export interface Restriction extends Cause {
  /** True of an exclusion, which admission may leave out when the pod has nowhere else to go. */
  readonly isExclusion: boolean;
  /** The pod as it would be without it; the same pod if it does not carry it. */
  lift(pod: Pod): Pod;
}

/** Takes out the `NotIn` requirements on these keys that the pod's template does not have. */
function withoutExclusions(pod: Pod, keys: readonly string[], { view }: Scope): Pod {
  const written = requiredTerms(templateSpecOf(pod, view) ?? {}).flatMap(requirementsIn);
  const isOurs = (requirement: Requirement): boolean =>
    requirement.operator === 'NotIn' &&
    keys.includes(requirement.key) &&
    !written.some((own) => isEqual(own, requirement));
  return withoutRequirements(pod, isOurs);
}

function withoutPlace(pod: Pod, place: Settings<'place'>, { view }: Scope): Pod {
  const written = templateSpecOf(pod, view);
  const { runtimeClassName, nodeAffinity, topologySpreadConstraints } = place;
  const hasClass = runtimeClassName !== undefined && runtimeClassName !== written?.runtimeClassName;
  const added = {
    ...place.nodeSelector,
    ...(hasClass && view.get('RuntimeClass', runtimeClassName)?.scheduling?.nodeSelector),
  };
  const kept = Object.entries(pod.spec.nodeSelector ?? {}).filter(([key]) => !Object.hasOwn(added, key));
  const nodeSelector = { ...Object.fromEntries(kept), ...written?.nodeSelector };
  const lifted = withSpec(pod, {
    ...(!isEqual(nodeSelector, pod.spec.nodeSelector ?? {}) && { nodeSelector }),
    ...(nodeAffinity && { affinity: { ...pod.spec.affinity, nodeAffinity: written?.affinity?.nodeAffinity } }),
    ...(topologySpreadConstraints && { topologySpreadConstraints: written?.topologySpreadConstraints }),
    ...(hasClass && { overhead: written?.overhead }),
  });
  return isEqual(lifted, pod) ? pod : lifted;
}

/** The restrictions that the policies in force give a pod like this one. */
function restrictionsFor(pod: Pod, scope: Scope): Restriction[] {
  if (isDaemonPod(pod)) return [];
  const { view } = scope;
  const placing = (policy: PlacementPolicy, capability: CapabilityName, place: Settings<'place'>): Restriction => ({
    policy,
    capability,
    isExclusion: false,
    lift: (restricted) => withoutPlace(restricted, place, scope),
  });
  const excluding = (policy: PlacementPolicy, capability: CapabilityName, keys: string[]): Restriction => ({
    policy,
    capability,
    isExclusion: true,
    lift: (restricted) => withoutExclusions(restricted, keys, scope),
  });
  const kind = controllerOf(pod)?.kind;
  const pool = governing('dedicatedNodes', pod, scope);
  const retrying = kind === 'Job' ? governing('retryElsewhere', pod, scope) : undefined;
  const holding = kind === 'ReplicaSet' ? governing('startBeforeEvict', pod, scope) : undefined;
  const foreignPools = enforcedWith(view, 'dedicatedNodes').filter((other) => isStranger(pod, other, scope));
  return [
    ...(retrying
      ? [excluding(retrying, 'retryElsewhere', [NODE_NAME, topologyKeyOf(retrying.spec.retryElsewhere)])]
      : []),
    ...(holding ? [excluding(holding, 'startBeforeEvict', [NODE_NAME])] : []),
    ...foreignPools.map((other) => {
      const { spec } = other;
      // A pod that `evictOthers` moves by starting its replacement first has that replacement barred from its node.
      const keys = [
        ...(opensPool(pod.spec.tolerations, other, view) ? Object.keys(spec.dedicatedNodes.nodeSelector) : []),
        ...(spec.dedicatedNodes.evictOthers && kind === 'ReplicaSet' ? [NODE_NAME] : []),
      ];
      return excluding(other, 'dedicatedNodes', keys);
    }),
    ...(pool ? [placing(pool, 'dedicatedNodes', { nodeSelector: pool.spec.dedicatedNodes.nodeSelector })] : []),
    ...policiesFor(pod, scope).flatMap((policy) =>
      has(policy, 'place') ? placing(policy, 'place', policy.spec.place) : [],
    ),
  ];
}

/** Those that this pod carries. */
export function restrictionsOn(pod: Pod, scope: Scope): Restriction[] {
  return restrictionsFor(pod, scope).filter(({ lift }) => lift(pod) !== pod);
}

export function lifting(pod: Pod, restrictions: readonly Restriction[]): Pod {
  return restrictions.reduce((lifted, { lift }) => lift(lifted), pod);
}
