import { nameOf } from '../drills/observing/subjects.ts';
import { STOWAGE_API_VERSION } from '../kube/kinds.ts';
import { namespaceOf } from '../kube/objects.ts';
import type { KubeObject, LabelSelector } from '../kube/types/index.ts';
import { NAMESPACE_NAME_LABEL } from '../policies/matching.ts';
import type { CapabilityName, PlacementPolicy, Settings } from '../policies/schema.ts';
import { workloadKind } from '../workloads/index.ts';
import type { ManualStep, Proposal } from './proposal.ts';
import type { Symptom } from './symptom.ts';

const LONGEST_NAME = 63;

/** The first thing to do for a fix that needs our operator, unless it is there. */
export function operatorStep({ view }: Symptom): ManualStep | undefined {
  const isInstalled = view.count('PlacementPolicy') + view.count('Headroom') > 0;
  return isInstalled
    ? undefined
    : { text: "First install Stowage's operator (stowage manifests | kubectl apply -f -)." };
}

/** For a cluster-scoped object that serves one workload. */
export function nameFor(workload: KubeObject, purpose: string): string {
  const namespace = namespaceOf(workload);
  const owner = `${namespace === 'default' ? '' : `${namespace}-`}${workload.metadata.name}`;
  return `${owner.slice(0, LONGEST_NAME - purpose.length - 1).replace(/[.-]+$/, '')}-${purpose}`;
}

export function policyFor<Name extends CapabilityName>(
  workload: KubeObject,
  podSelector: LabelSelector,
  capability: Name,
  settings: Settings<Name>,
): PlacementPolicy {
  const purpose = capability.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const namespaceSelector = { matchLabels: { [NAMESPACE_NAME_LABEL]: namespaceOf(workload) } };
  return {
    apiVersion: STOWAGE_API_VERSION,
    kind: 'PlacementPolicy',
    metadata: { name: nameFor(workload, purpose) },
    spec: { namespaceSelector, podSelector, [capability]: settings } as PlacementPolicy['spec'],
  };
}

/** A policy with one capability for the subject's pods. */
export function addPolicy<Name extends CapabilityName>(
  symptom: Symptom,
  capability: Name,
  settings: Settings<Name>,
  selector = symptom.selector,
): Pick<Proposal, 'edits' | 'manual'> {
  const workload = symptom.written ?? symptom.workload;
  const edits = workload && selector ? symptom.add(policyFor(workload, selector, capability, settings)) : [];
  return { edits, manual: operatorStep(symptom) };
}

/** The same for a capability that acts as a pod is admitted, and so does not reach those that exist. */
export function addAdmissionPolicy<Name extends CapabilityName>(
  symptom: Symptom,
  capability: Name,
  settings: Settings<Name>,
): Pick<Proposal, 'edits' | 'manual'> {
  const { edits, manual } = addPolicy(symptom, capability, settings);
  const { subject } = symptom.observation;
  const restart = `Then replace the pods of ${nameOf(subject)}: the policy acts only on new ones.`;
  return { edits, manual: { text: manual ? `${manual.text} ${restart}` : restart, restarts: subject } };
}

/** Whether placement cannot simply be written into the workload: an operator owns it, or Knative may refuse the field. */
export function suitsPolicy({ written }: Symptom): boolean {
  return written === undefined || workloadKind(written)?.restrictsPlacement === true;
}
