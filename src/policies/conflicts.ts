import { listed } from '../collections/words.ts';
import { isEqual } from '../kube/json.ts';
import type { Labels, Pod } from '../kube/types/index.ts';
import type { Scope } from './context.ts';
import { isInPool, isSamePool, nodesOfPool } from './dedicated-nodes/pools.ts';
import { comparePolicies, enforcedPolicies, has, mayTouch, selectsPod } from './matching.ts';
import type { PlacementPolicy } from './schema.ts';

function entries(field: string, map: Labels | undefined): [string, unknown][] {
  return Object.entries(map ?? {}).map(([key, value]) => [`${field}[${key}]`, value]);
}

/** What the policy sets that a pod can have only one of. */
function settingsOf({ spec }: PlacementPolicy): Map<string, unknown> {
  const { place, dedicatedNodes, guardNode, retryElsewhere, stageInit, startBeforeEvict, failover } = spec;
  const { runtimeClassName, priorityClassName, topologySpreadConstraints = [] } = place ?? {};
  const whole = {
    runtimeClassName,
    priorityClassName,
    guardNode,
    retryElsewhere,
    stageInit,
    startBeforeEvict,
    failover,
  };
  return new Map([
    ...entries('nodeSelector', { ...dedicatedNodes?.nodeSelector, ...place?.nodeSelector }),
    ...entries('annotations', place?.annotations),
    ...topologySpreadConstraints.map((spread): [string, unknown] => [
      `topologySpreadConstraints[${spread.topologyKey}, ${spread.whenUnsatisfiable}]`,
      spread,
    ]),
    ...Object.entries({ ...whole, dedicatedNodes: dedicatedNodes?.nodeSelector }).filter(([, value]) => value),
  ]);
}

function disputes(policy: PlacementPolicy, other: PlacementPolicy, pods: readonly Pod[], scope: Scope): string[] {
  const theirs = settingsOf(other);
  const fields = [...settingsOf(policy)]
    .filter(([field, value]) => theirs.has(field) && !isEqual(theirs.get(field), value))
    .map(([field]) => field);
  const sharePod = (): boolean => pods.some((pod) => selectsPod(other, pod, scope.view) && mayTouch(other, pod, scope));
  const shareNode =
    has(policy, 'dedicatedNodes') &&
    has(other, 'dedicatedNodes') &&
    !isSamePool(policy, other) &&
    nodesOfPool(policy, scope.view).some((node) => isInPool(node, other));
  return [...(fields.length > 0 && sharePod() ? fields : []), ...(shareNode ? ['the nodes in both pools'] : [])];
}

/** One sentence for each enforced policy that wants something else for one of these pods, or for a node. */
export function conflictsOf(policy: PlacementPolicy, pods: readonly Pod[], scope: Scope): string[] {
  return enforcedPolicies(scope.view).flatMap((other) => {
    const fields = other.metadata.name === policy.metadata.name ? [] : disputes(policy, other, pods, scope);
    const [winner, loser] = [policy, other].sort(comparePolicies).map(({ metadata }) => metadata.name);
    return fields.length > 0 ? [`${winner} wins over ${loser} on ${listed(fields)}.`] : [];
  });
}
