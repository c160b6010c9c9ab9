import { valueAt } from '../../../kube/json.ts';
import { requirementsOf } from '../../../kube/selectors.ts';
import type {
  LabelSelector,
  NodeSelector,
  NodeSelectorTerm,
  PodAffinityTerm,
  Requirement,
  SpreadConstraint,
  Taint,
  Toleration,
} from '../../../kube/types/index.ts';
import type { Check } from '../check.ts';
import { shown } from '../suggestions.ts';
import {
  atLeast,
  between,
  checkChoice,
  checkLabelKey,
  checkLabelValue,
  checkObjectName,
  checkRequirement,
  checkRequirementValues,
  isNamespaceName,
  NAME_ADVICE,
  oneOf,
  type Rules,
  SET_OPERATORS,
} from './common.ts';

const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
const WEIGHTS = [1, 100] as const;

function checkFieldRequirement(requirement: Requirement, check: Check): void {
  if (check.require(requirement, 'key')) oneOf(requirement, 'key', ['metadata.name'], check);
  if (check.require(requirement, 'operator')) oneOf(requirement, 'operator', ['In', 'NotIn'], check);
  if (requirement.values?.length === 1) checkObjectName(requirement.values[0], ['values', 0], check);
  else check.refuse(['values'], 'must hold exactly one node name', 'Write one term for each node, or match a label.');
}

function checkLabelKeys(
  owner: { labelSelector?: LabelSelector; matchLabelKeys?: string[]; mismatchLabelKeys?: string[] },
  field: 'matchLabelKeys' | 'mismatchLabelKeys',
  check: Check,
): void {
  const keys = owner[field];
  if (!keys?.length) return;
  if (!owner.labelSelector) check.refuse([field], 'needs a labelSelector', 'Add one; {} selects every pod.');
  for (const [index, key] of keys.entries()) {
    checkLabelKey(key, [field, index], check);
    // The API server merges these keys into a Pod's selector, so each may be there once.
    const uses = requirementsOf(owner.labelSelector).filter((requirement) => requirement.key === key).length;
    const merged = owner.labelSelector?.matchLabels?.[key] && valueAt(check.object, ['metadata', 'labels', key]);
    if (field === 'matchLabelKeys' && (uses > 1 || (check.object.kind === 'Pod' && merged)))
      check.refuse([field, index], `names ${key}, which the labelSelector also has`, 'Keep it in one of the two.');
  }
}

export const SCHEDULING_RULES: Rules = {
  'core.v1.NodeSelector'(selector: NodeSelector, check: Check): void {
    check.require(selector, 'nodeSelectorTerms');
  },
  'core.v1.NodeSelectorRequirement'(requirement: Requirement, check: Check): void {
    if (check.path.at(-2) === 'matchFields') checkFieldRequirement(requirement, check);
    else {
      checkRequirement(requirement, [...SET_OPERATORS, 'Gt', 'Lt'], check);
      if (!check.path.includes('preference')) checkRequirementValues(requirement, check);
    }
  },
  'core.v1.PreferredSchedulingTerm'(term: { weight?: number; preference?: NodeSelectorTerm }, check: Check): void {
    term.preference ??= {};
    if (check.require(term, 'weight')) between(term, 'weight', WEIGHTS, check);
  },
  'core.v1.WeightedPodAffinityTerm'(term: { weight?: number; podAffinityTerm?: PodAffinityTerm }, check: Check): void {
    check.require(term, 'podAffinityTerm');
    if (check.require(term, 'weight')) between(term, 'weight', WEIGHTS, check);
  },
  'core.v1.PodAffinityTerm'(term: PodAffinityTerm, check: Check): void {
    if (check.require(term, 'topologyKey')) checkLabelKey(term.topologyKey, ['topologyKey'], check);
    for (const [index, name] of term.namespaces?.entries() ?? [])
      if (!isNamespaceName(name))
        check.refuse(['namespaces', index], `is not a valid namespace: ${shown(name)}`, NAME_ADVICE);
    checkLabelKeys(term, 'matchLabelKeys', check);
    checkLabelKeys(term, 'mismatchLabelKeys', check);
    const both = term.matchLabelKeys?.find((key) => term.mismatchLabelKeys?.includes(key));
    if (both)
      check.refuse(['matchLabelKeys'], `names ${both}, which mismatchLabelKeys also has`, 'Keep it in one of the two.');
  },
  'core.v1.TopologySpreadConstraint'(constraint: SpreadConstraint, check: Check): void {
    if (check.require(constraint, 'maxSkew')) atLeast(constraint, 'maxSkew', 1, check);
    // The API server takes any text here, but no node can have a label with a placeholder's name.
    if (check.require(constraint, 'topologyKey') && /[${]/.test(constraint.topologyKey))
      checkLabelKey(constraint.topologyKey, ['topologyKey'], check);
    if (check.require(constraint, 'whenUnsatisfiable'))
      oneOf(constraint, 'whenUnsatisfiable', ['DoNotSchedule', 'ScheduleAnyway'], check);
    atLeast(constraint, 'minDomains', 1, check);
    if (constraint.minDomains !== undefined && constraint.whenUnsatisfiable === 'ScheduleAnyway')
      check.refuse(['minDomains'], 'needs whenUnsatisfiable: DoNotSchedule', 'Remove it, or make the constraint hard.');
    for (const field of ['nodeAffinityPolicy', 'nodeTaintsPolicy'] as const) {
      const policy = constraint[field];
      if (policy !== undefined) checkChoice(policy, [field], ['Honor', 'Ignore'], check);
    }
    checkLabelKeys(constraint, 'matchLabelKeys', check);
  },
  'core.v1.Toleration'(toleration: Toleration, check: Check): void {
    const { key, operator, value, effect, tolerationSeconds } = toleration;
    oneOf(toleration, 'operator', ['Equal', 'Exists'], check);
    oneOf(toleration, 'effect', EFFECTS, check);
    if (key) checkLabelKey(key, ['key'], check);
    else if (!operator || operator === 'Equal')
      check.refuse(
        ['operator'],
        'must be Exists when there is no key',
        'Add the key, or operator: Exists to tolerate every taint.',
      );
    if (value && operator === 'Exists')
      check.refuse(['value'], 'must be empty with the operator Exists', 'Remove the value, or use Equal.');
    else if (value) checkLabelValue(value, ['value'], check);
    if (tolerationSeconds !== undefined && effect !== 'NoExecute')
      check.refuse(['tolerationSeconds'], 'needs effect: NoExecute', 'Remove it, or set that effect.');
  },
  'core.v1.Taint'(taint: Taint, check: Check): void {
    if (check.require(taint, 'key')) checkLabelKey(taint.key, ['key'], check);
    if (check.require(taint, 'effect')) oneOf(taint, 'effect', EFFECTS, check);
    checkLabelValue(taint.value ?? '', ['value'], check);
  },
};
