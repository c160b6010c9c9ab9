import { InputError } from './errors.ts';
import type {
  LabelSelector,
  Labels,
  Node,
  NodeSelector,
  NodeSelectorTerm,
  PodSpec,
  Requirement,
} from './types/index.ts';

const INTEGER = /^[+-]?\d+$/;

/** A label's value. Users choose the keys, and `constructor` is a valid one. */
export function labelValue(labels: Labels | undefined, key: string): string | undefined {
  const value = labels?.[key];
  return typeof value === 'string' ? value : undefined;
}

export function meetsRequirement({ key, operator, values = [] }: Requirement, labels: Labels | undefined): boolean {
  const value = labelValue(labels, key);
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
    case 'Lt': {
      const [bound = ''] = values;
      if (value === undefined || !INTEGER.test(value) || !INTEGER.test(bound)) return false;
      return operator === 'Gt' ? BigInt(value) > BigInt(bound) : BigInt(value) < BigInt(bound);
    }
    default:
      return false;
  }
}

export function hasLabels(labels: Labels | undefined, wanted: Labels | undefined): boolean {
  for (const key in wanted) if (labels?.[key] !== wanted[key]) return false;
  return true;
}

/** An absent selector selects nothing; an empty one, everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels | undefined): boolean {
  if (!selector || !hasLabels(labels, selector.matchLabels)) return false;
  return selector.matchExpressions?.every((requirement) => meetsRequirement(requirement, labels)) ?? true;
}

export function isEmptySelector(selector: LabelSelector): boolean {
  return Object.keys(selector.matchLabels ?? {}).length === 0 && !selector.matchExpressions?.length;
}

/** An empty term matches no node. */
export function matchesNodeTerm({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm, node: Node): boolean {
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((requirement) => meetsRequirement(requirement, node.metadata.labels)) &&
    matchFields.every((requirement) => meetsRequirement(requirement, { 'metadata.name': node.metadata.name }))
  );
}

export function matchesNodeSelector(selector: NodeSelector | undefined, node: Node): boolean {
  return !selector || selector.nodeSelectorTerms.some((term) => matchesNodeTerm(term, node));
}

/** Whether the pod's node selector and required node affinity both allow the node. */
export function selectsNode(spec: Pick<PodSpec, 'nodeSelector' | 'affinity'>, node: Node): boolean {
  return (
    hasLabels(node.metadata.labels, spec.nodeSelector) &&
    matchesNodeSelector(spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, node)
  );
}

export function formatRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (operator === 'Gt' || operator === 'Lt') return `${key}${operator === 'Gt' ? '>' : '<'}${values[0]}`;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
}

export function requirementsOf(selector: LabelSelector | undefined): Requirement[] {
  const exact = Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  return [...exact, ...(selector?.matchExpressions ?? [])];
}

/** In the syntax of `kubectl -l`. */
export function formatSelector(selector: LabelSelector | undefined): string {
  return requirementsOf(selector).map(formatRequirement).join(',');
}

const CLAUSE = /^(?:!\s*([\w./-]+)|([\w./-]+)(?:\s*(==?|!=)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w.,\s-]*)\))?)$/;

/** Reads the syntax of `kubectl -l`. */
export function parseSelector(text: string): LabelSelector {
  const clauses = text.trim() === '' ? [] : text.split(/,(?![^(]*\))/);
  const matchExpressions = clauses.map((clause): Requirement => {
    const match = CLAUSE.exec(clause.trim());
    if (!match)
      throw new InputError(
        `"${clause}" is not a label selector: write key=value, key!=value, key in (a,b), key or !key`,
      );
    const [, absent, key = '', comparison, value = '', membership, list = ''] = match;
    if (absent) return { key: absent, operator: 'DoesNotExist' };
    if (comparison) return { key, operator: comparison === '!=' ? 'NotIn' : 'In', values: [value] };
    if (!membership) return { key, operator: 'Exists' };
    return { key, operator: membership === 'in' ? 'In' : 'NotIn', values: list.split(',').map((item) => item.trim()) };
  });
  return { matchExpressions };
}
