import { type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import type { Writes } from '../../control/writes.ts';
import type { KindInfo } from '../../kube/kinds.ts';
import type { LabelSelector } from '../../kube/types/index.ts';
import { outcomeOf } from '../capability.ts';
import type { Scope } from '../context.ts';
import { POLICY_LABEL } from '../marks.ts';
import {
  failsClosed,
  has,
  isEnforced,
  NAMESPACE_NAME_LABEL,
  namesNamespace,
  type PolicyWith,
  protectedNamespaces,
} from '../matching.ts';
import { ifOurs, ownedBy, removeOwned, writeOwned } from '../owned.ts';
import type { AdmissionObject } from '../schema.ts';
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
function namespacesOf(policy: PolicyWith<'place'>, scope: Scope): LabelSelector {
  const values = protectedNamespaces(scope).filter(
    (namespace) => namespace === scope.operatorNamespace || !namesNamespace(policy, namespace),
  );
  const { matchLabels, matchExpressions = [] } = policy.spec.namespaceSelector ?? {};
  const spared = { key: NAMESPACE_NAME_LABEL, operator: 'NotIn', values };
  return { matchLabels, matchExpressions: [...matchExpressions, spared] };
}

function ruleFor(policy: PolicyWith<'place'>, scope: Scope): AdmissionObject {
  const { podSelector = {}, place } = policy.spec;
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

function bindingFor(policy: PolicyWith<'place'>): AdmissionObject {
  const policyName = nameFor(policy.metadata.name);
  return {
    apiVersion,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: ownedBy(policy, POLICY_LABEL, policyName),
    spec: { policyName, validationActions: ['Deny'] },
  };
}

export function admissionObjectsOf(policyName: string, view: View): (AdmissionObject | undefined)[] {
  return ([RULE_KIND, BINDING_KIND] as const).map((kind) => ifOurs(view.get(kind, nameFor(policyName)), POLICY_LABEL));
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
    if (!policy || !has(policy, 'place') || !failsClosed(policy) || !isEnforced(policy))
      return outcomeOf((yield* removeOwned(binding)) && (yield* removeOwned(rule)));
    return outcomeOf(
      (yield* writeOwned(policy, rule, ruleFor(policy, scope))) &&
        (yield* writeOwned(policy, binding, bindingFor(policy))),
    );
  },
};
