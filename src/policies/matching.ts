import { compareText, unique } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { isDeleting, namespaceOf } from '../kube/objects.ts';
import { isMirrorPod } from '../kube/pods.ts';
import { requirementsOf, selects } from '../kube/selectors.ts';
import type { Pod } from '../kube/types/index.ts';
import type { Scope } from './context.ts';
import { HEADROOM_LABEL } from './marks.ts';
import type { CapabilityName, Headroom, PlacementPolicy, Settings } from './schema.ts';

export const NAMESPACE_NAME_LABEL = 'kubernetes.io/metadata.name';
/** Has containerd run the pod in its runtime for untrusted workloads. */
const UNTRUSTED_WORKLOAD = 'io.kubernetes.cri.untrusted-workload';

export type PolicyWith<Name extends CapabilityName> = PlacementPolicy & { spec: Record<Name, Settings<Name>> };

export function has<Name extends CapabilityName>(policy: PlacementPolicy, name: Name): policy is PolicyWith<Name> {
  return Boolean(policy.spec[name]);
}

export function isEnforced(policy: PlacementPolicy | Headroom): boolean {
  return policy.spec.mode !== 'Audit' && !isDeleting(policy);
}

/** A sandbox that silently is none would be worse than a pod that does not start, so it fails closed by default. */
export function isStrict({ failurePolicy, runtimeClassName, annotations }: Settings<'place'>): boolean {
  if (failurePolicy) return failurePolicy === 'Fail';
  return runtimeClassName !== undefined || annotations?.[UNTRUSTED_WORKLOAD] === 'true';
}

/** The placement without which the API server is to refuse the policy's pods, if there is any. */
export function mandatoryPlacement({
  spec: { place, dedicatedNodes },
}: PlacementPolicy): Settings<'place'> | undefined {
  const strict = place && isStrict(place) ? place : undefined;
  if (dedicatedNodes?.failurePolicy !== 'Fail') return strict;
  const pool = Object.entries(dedicatedNodes.nodeSelector).filter(([key]) => place?.nodeSelector?.[key] === undefined);
  return { ...strict, nodeSelector: { ...Object.fromEntries(pool), ...strict?.nodeSelector } };
}

export function failsClosed({ spec: { place, dedicatedNodes } }: PlacementPolicy): boolean {
  return (place !== undefined && isStrict(place)) || dedicatedNodes?.failurePolicy === 'Fail';
}

/** The first wins. Policies that fail closed lead, since the API server refuses a pod on which they are overruled. */
export function comparePolicies(a: PlacementPolicy, b: PlacementPolicy): number {
  return Number(failsClosed(b)) - Number(failsClosed(a)) || compareText(a.metadata.name, b.metadata.name);
}

export function enforcedPolicies(view: View): PlacementPolicy[] {
  return view.list('PlacementPolicy').filter(isEnforced).sort(comparePolicies);
}

export function enforcedWith<Name extends CapabilityName>(view: View, name: Name): PolicyWith<Name>[] {
  return enforcedPolicies(view).filter((policy) => has(policy, name));
}

export function protectedNamespaces({ operatorNamespace }: Scope): string[] {
  return unique(['kube-system', operatorNamespace]);
}

export function namesNamespace({ spec }: PlacementPolicy, namespace: string): boolean {
  return requirementsOf(spec.namespaceSelector).some(
    ({ key, operator, values }) => key === NAMESPACE_NAME_LABEL && operator === 'In' && values?.includes(namespace),
  );
}

function selectsNamespace({ spec }: PlacementPolicy, namespace: string, view: View): boolean {
  if (!spec.namespaceSelector) return true;
  const labels = view.get('Namespace', namespace)?.metadata.labels;
  return selects(spec.namespaceSelector, { ...labels, [NAMESPACE_NAME_LABEL]: namespace });
}

/** By the selectors alone: enough for a trigger, which may wake too much. */
export function selectsPod(policy: PlacementPolicy, pod: Pod, view: View): boolean {
  return (
    selects(policy.spec.podSelector ?? {}, pod.metadata.labels) && selectsNamespace(policy, namespaceOf(pod), view)
  );
}

function selectedPods(policy: PlacementPolicy, view: View): Pod[] {
  return view
    .list('Namespace')
    .filter(({ metadata }) => selectsNamespace(policy, metadata.name, view))
    .flatMap(({ metadata }) => view.selectPods(metadata.name, policy.spec.podSelector ?? {}));
}

export function isPlaceholder(pod: Pod, { operatorNamespace }: Scope): boolean {
  return namespaceOf(pod) === operatorNamespace && pod.metadata.labels?.[HEADROOM_LABEL] !== undefined;
}

/** Whether the policy may act on the pod at all, whatever its podSelector says. */
export function mayTouch(policy: PlacementPolicy, pod: Pod, scope: Scope): boolean {
  const namespace = namespaceOf(pod);
  if (isMirrorPod(pod) || isPlaceholder(pod, scope) || scope.excludedNamespaces?.includes(namespace)) return false;
  return !protectedNamespaces(scope).includes(namespace) || namesNamespace(policy, namespace);
}

export function matchedPods(policy: PlacementPolicy, scope: Scope): Pod[] {
  return selectedPods(policy, scope.view).filter((pod) => mayTouch(policy, pod, scope));
}

/** The enforced policies that match the pod, the winner first. */
export function policiesFor(pod: Pod, scope: Scope): PlacementPolicy[] {
  return enforcedPolicies(scope.view).filter(
    (policy) => selectsPod(policy, pod, scope.view) && mayTouch(policy, pod, scope),
  );
}

/** The policy that decides this capability for the pod. */
export function governing<Name extends CapabilityName>(
  name: Name,
  pod: Pod,
  scope: Scope,
): PolicyWith<Name> | undefined {
  return policiesFor(pod, scope).find((policy) => has(policy, name));
}
