import { groupBy, memoize, unique } from '../../../collections/lists.ts';
import { REGION_LABEL, ZONE_LABEL } from '../../../kube/nodes.ts';
import { formatRequirement, meetsRequirement, requirementsOf } from '../../../kube/selectors.ts';
import type { Labels, PodSpec, Requirement } from '../../../kube/types/index.ts';
import { ARCH_LABEL, TYPE_LABEL } from '../../node-groups/instance-types.ts';

export const OS_LABEL = 'kubernetes.io/os';

/** Other spellings of a label, which Karpenter takes for the label itself. */
const ALIASES = new Map([
  ['failure-domain.beta.kubernetes.io/zone', ZONE_LABEL],
  ['topology.ebs.csi.aws.com/zone', ZONE_LABEL],
  ['failure-domain.beta.kubernetes.io/region', REGION_LABEL],
  ['beta.kubernetes.io/arch', ARCH_LABEL],
  ['beta.kubernetes.io/os', OS_LABEL],
  ['beta.kubernetes.io/instance-type', TYPE_LABEL],
]);

export function canonicalKey(key: string): string {
  return ALIASES.get(key) ?? key;
}

/** The labels, with their other spellings beside them, as a kubelet and the cloud's drivers set them. */
export function withAliases(labels: Labels): Labels {
  const aliases = [...ALIASES].flatMap(([alias, key]) => (labels[key] === undefined ? [] : [[alias, labels[key]]]));
  return { ...labels, ...Object.fromEntries(aliases) };
}

export function isOneOf(key: string, ...values: string[]): Requirement {
  return { key, operator: 'In', values };
}

/** As for a pod's node affinity, but a NodePool also has `Gte` and `Lte`. An undefined value is an absent label. */
export function allows(rule: Requirement, value: string | undefined): boolean {
  const { key, operator, values = [] } = rule;
  if (operator === 'In') return value !== undefined && values.includes(value);
  const labels = value === undefined ? {} : { [key]: value };
  if (operator !== 'Gte' && operator !== 'Lte') return meetsRequirement(rule, labels);
  return value === values[0] || meetsRequirement({ key, operator: operator.slice(0, 2), values }, labels);
}

export function allAllow(rules: readonly Requirement[] = [], value?: string): boolean {
  return rules.every((rule) => allows(rule, value));
}

export const textOfRule = memoize((rule: Requirement): string => JSON.stringify(rule));

/** The same for rules that are the same. */
export function textOf(rules: readonly Requirement[] = []): string {
  return rules.map(textOfRule).join();
}

export function byKey(rules: readonly Requirement[]): Map<string, Requirement[]> {
  return groupBy(rules, ({ key }) => canonicalKey(key));
}

/**
 * The values that Karpenter could give a label that it is free to choose. The usual ones come first: only if the rules
 * allow none of them are others tried, down to leaving the label out.
 */
export function valuesFor(rules: readonly Requirement[] = [], usual: readonly string[] = []): (string | undefined)[] {
  const named = rules.flatMap(({ operator, values = [] }) => (operator === 'In' ? values : []));
  const nearBounds = rules.flatMap(({ operator, values = [] }) =>
    /^[GL]t/.test(operator) ? [0, 1, -1].map((step) => String(Number(values[0]) + step)) : [],
  );
  const tiers = [usual, named, nearBounds, [undefined], ['any']].map((tier) =>
    unique(tier).filter((value) => allAllow(rules, value)),
  );
  return tiers.find(({ length }) => length > 0) ?? [];
}

/** What a pod requires of a node's labels: one list for each term of its node affinity, any of which will do. */
export function termsOf({ nodeSelector, affinity }: PodSpec): Requirement[][] {
  const selected = requirementsOf({ matchLabels: nodeSelector });
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  return terms.flatMap(({ matchExpressions = [], matchFields }) =>
    matchFields?.length ? [] : [[...selected, ...matchExpressions]],
  );
}

export function describeRequirement(rule: Requirement): string {
  const sign = { Gte: '>=', Lte: '<=' }[rule.operator];
  return sign ? `${rule.key}${sign}${rule.values?.[0]}` : formatRequirement(rule);
}
