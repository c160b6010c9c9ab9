import { unique } from '../../collections/lists.ts';
import { type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import type { Writes } from '../../control/writes.ts';
import type { KindInfo } from '../../kube/kinds.ts';
import { parseTimestamp, SECOND } from '../../kube/time.ts';
import type { LabelSelector } from '../../kube/types/index.ts';
import { outcomeOf, type Report } from '../capability.ts';
import type { Scope } from '../context.ts';
import { POLICY_LABEL } from '../marks.ts';
import {
  failsClosed,
  isEnforced,
  mandatoryPlacement,
  NAMESPACE_NAME_LABEL,
  namesNamespace,
  protectedNamespaces,
} from '../matching.ts';
import { ifOurs, ownedBy, removeOwned, writeOwned } from '../owned.ts';
import type { AdmissionObject, PlacementPolicy, Settings } from '../schema.ts';
import { specDiffers, versionsOf } from '../triggers.ts';
import { entersPolicy, IS_NO_MIRROR_POD, IS_NO_STAGE_POD, isPlaced } from './cel.ts';

const apiVersion = 'admissionregistration.k8s.io/v1';
export const RULE_KIND = 'ValidatingAdmissionPolicy.admissionregistration.k8s.io';
export const BINDING_KIND = 'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io';

export const ADMISSION_KINDS: Readonly<Record<typeof RULE_KIND | typeof BINDING_KIND, KindInfo>> = {
  [RULE_KIND]: {
    apiVersion,
    resource: 'validatingadmissionpolicies',
    namespaced: false,
    wireKind: 'ValidatingAdmissionPolicy',
  },
  [BINDING_KIND]: {
    apiVersion,
    resource: 'validatingadmissionpolicybindings',
    namespaced: false,
    wireKind: 'ValidatingAdmissionPolicyBinding',
  },
};

function nameFor(policyName: string): string {
  return `stowage-place-${policyName}`;
}

/** Never the operator's own namespace, or it could not start again. */
function namespacesOf(policy: PlacementPolicy, scope: Scope): LabelSelector {
  const unnamed = protectedNamespaces(scope).filter(
    (namespace) => namespace === scope.operatorNamespace || !namesNamespace(policy, namespace),
  );
  const values = unique([...unnamed, ...(scope.excludedNamespaces ?? [])]);
  const { matchLabels, matchExpressions = [] } = policy.spec.namespaceSelector ?? {};
  const spared = { key: NAMESPACE_NAME_LABEL, operator: 'NotIn', values };
  return { matchLabels, matchExpressions: [...matchExpressions, spared] };
}

function ruleFor(policy: PlacementPolicy, place: Settings<'place'>, scope: Scope): AdmissionObject {
  const { podSelector = {} } = policy.spec;
  const { name } = policy.metadata;
  const operations = policy.spec.podSelector ? ['CREATE', 'UPDATE'] : ['CREATE'];
  return {
    apiVersion,
    kind: 'ValidatingAdmissionPolicy',
    metadata: ownedBy(policy, POLICY_LABEL, nameFor(name)),
    spec: {
      failurePolicy: 'Fail',
      matchConstraints: {
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations, resources: ['pods'] }],
        namespaceSelector: namespacesOf(policy, scope),
        objectSelector: podSelector,
      },
      matchConditions: [
        { name: 'enters-the-policy', expression: entersPolicy(podSelector) },
        { name: 'no-mirror-pod', expression: IS_NO_MIRROR_POD },
        { name: 'no-stage-pod', expression: IS_NO_STAGE_POD },
      ],
      validations: [
        {
          expression: isPlaced(place),
          reason: 'Forbidden',
          message: `the pod lacks the placement of PlacementPolicy ${name}: the Stowage operator is down, another policy overrules this one, or the pod was labelled after it was made`,
        },
      ],
    },
  };
}

/** The rule goes with its policy and the binding with the operator, so the loss of either ends the refusals. */
function bindingFor(policy: PlacementPolicy, { installation = policy }: Scope): AdmissionObject {
  const policyName = nameFor(policy.metadata.name);
  return {
    apiVersion,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { ...ownedBy(installation, POLICY_LABEL, policyName), labels: { [POLICY_LABEL]: policy.metadata.name } },
    spec: { policyName, validationActions: ['Deny'] },
  };
}

function admissionObjectsOf(policyName: string, view: View): (AdmissionObject | undefined)[] {
  return ([RULE_KIND, BINDING_KIND] as const).map((kind) => ifOurs(view.get(kind, nameFor(policyName)), POLICY_LABEL));
}

/** The API server loads admission policies once a second, and a timestamp is cut to the second. */
const TIME_TO_BITE = 3 * SECOND;

/** Whether a policy that fails closed does so yet. */
export function enforcement(policy: PlacementPolicy, { view, now }: Scope): Pick<Report, 'unready' | 'recheckAt'> {
  if (!failsClosed(policy) || !isEnforced(policy)) return {};
  const bitesAt = Math.max(
    ...admissionObjectsOf(policy.metadata.name, view).map((object) =>
      object ? (parseTimestamp(object.metadata.creationTimestamp) ?? 0) + TIME_TO_BITE : Number.POSITIVE_INFINITY,
    ),
  );
  if (bitesAt <= now) return {};
  const message = 'The ValidatingAdmissionPolicy that refuses unplaced pods is not in force yet.';
  return { unready: { reason: 'NotYetClosed', message }, recheckAt: bitesAt };
}

/** Has the API server itself refuse unplaced pods, which works while no webhook answers. */
export const failClosed: Reconciler<Scope> = {
  name: 'fail-closed',
  triggers: [
    on('PlacementPolicy', (change) => (specDiffers(change) ? [change.key] : [])),
    ...([RULE_KIND, BINDING_KIND] as const).map((kind) =>
      on(kind, (change) => versionsOf(change).flatMap(({ metadata }) => metadata.labels?.[POLICY_LABEL] ?? [])),
    ),
  ],
  *reconcile(name, scope): Writes<Outcome> {
    const policy = scope.view.get('PlacementPolicy', name);
    const [rule, binding] = admissionObjectsOf(name, scope.view);
    const place = policy && isEnforced(policy) ? mandatoryPlacement(policy) : undefined;
    if (!policy || !place) return outcomeOf((yield* removeOwned(binding)) && (yield* removeOwned(rule)));
    return outcomeOf(
      (yield* writeOwned(policy, rule, ruleFor(policy, place, scope))) &&
        (yield* writeOwned(policy, binding, bindingFor(policy, scope))),
    );
  },
};
