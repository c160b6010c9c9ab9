import { requirementsOf } from '../../kube/selectors.ts';
import type { LabelSelector, NodeSelectorTerm, Requirement, Toleration } from '../../kube/types/index.ts';
import { STAGE_LABEL } from '../marks.ts';
import type { Settings } from '../schema.ts';

/** JSON's strings and lists are CEL's too, so users' text stays text. */
function literal(value: string | readonly string[]): string {
  return JSON.stringify(value);
}

function all(expressions: readonly string[]): string {
  return expressions.map((expression) => `(${expression})`).join(' && ') || 'true';
}

function holds(path: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`${path} == optional.of(${literal(value)})`];
}

function holdsEntries(path: string, map: Record<string, string> = {}): string[] {
  return Object.entries(map).flatMap(([key, value]) => holds(`${path}[?${literal(key)}]`, value));
}

/** The list at `path` has an item with these fields, where an absent field is an empty one. */
function hasItem(path: string, fields: Record<string, string | readonly string[]>): string {
  const tests = Object.entries(fields).map(
    ([field, value]) => `item.?${field}.orValue(${Array.isArray(value) ? '[]' : '""'}) == ${literal(value)}`,
  );
  return `${path}.orValue([]).exists(item, ${tests.join(' && ')})`;
}

/** Or a wider one: built-in admission drops a toleration that another covers. */
function hasToleration({ key = '', value = '', effect = '' }: Toleration): string {
  const covers = all([
    `item.?key.orValue("") in ${literal(['', key])}`,
    `item.?effect.orValue("") in ${literal(['', effect])}`,
    `item.?operator.orValue("") == "Exists" || item.?value.orValue("") == ${literal(value)}`,
  ]);
  return `object.spec.?tolerations.orValue([]).exists(item, ${covers})`;
}

function includesTerm(term: NodeSelectorTerm): string {
  return all(
    (['matchExpressions', 'matchFields'] as const).flatMap((list) =>
      (term[list] ?? []).map(({ key, operator, values = [] }) => hasItem(`term.?${list}`, { key, operator, values })),
    ),
  );
}

function requiresOneOf(terms: readonly NodeSelectorTerm[] | undefined): string[] {
  const own = 'object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms';
  return terms ? [`${own}.hasValue() && ${own}.value().all(term, ${terms.map(includesTerm).join(' || ')})`] : [];
}

function meets(labels: string, { key, operator, values = [] }: Requirement): string {
  const label = `${labels}[?${literal(key)}]`;
  const test =
    values.length > 0 ? `${label}.hasValue() && ${label}.value() in ${literal(values)}` : `${label}.hasValue()`;
  return operator === 'In' || operator === 'Exists' ? test : `!(${test})`;
}

/** On an update, only a pod that is being labelled into the policy: older pods must still shed their finalizers. */
export function entersPolicy(podSelector: LabelSelector): string {
  const matched = requirementsOf(podSelector).map((requirement) => meets('oldObject.metadata.?labels', requirement));
  return `request.operation == "CREATE" || !(${all(matched)})`;
}

// Anyone can write a label or an owner, so each exemption also asks for a right that only its controller has.
const IS_OPERATOR =
  'authorizer.group("stowage.dev").resource("placementpolicies").subresource("status").check("update").allowed()';
export const IS_NO_STAGE_POD = `!object.metadata.?labels[?${literal(STAGE_LABEL)}].hasValue() || !${IS_OPERATOR}`;
const IS_DAEMON_POD = `${hasItem('object.metadata.?ownerReferences', { kind: 'DaemonSet' })} && (authorizer.group("apps").resource("daemonsets").subresource("status").namespace(request.namespace).check("update").allowed() || ${IS_OPERATOR})`;

/** True of a pod that has the placement itself. A mark saying that it was placed could be forged. */
export function isPlaced(place: Settings<'place'>): string {
  const nodeChoice = all([
    ...holdsEntries('object.spec.?nodeSelector', place.nodeSelector),
    ...(place.tolerations ?? []).map(hasToleration),
    ...requiresOneOf(place.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms),
    ...(place.topologySpreadConstraints ?? []).map(({ topologyKey, whenUnsatisfiable }) =>
      hasItem('object.spec.?topologySpreadConstraints', { topologyKey, whenUnsatisfiable }),
    ),
  ]);
  return all([
    ...holds('object.spec.?runtimeClassName', place.runtimeClassName),
    ...holds('object.spec.?priorityClassName', place.priorityClassName),
    ...holdsEntries('object.metadata.?annotations', place.annotations),
    `(${nodeChoice}) || (${IS_DAEMON_POD})`,
  ]);
}

/** The API server's copy of a static pod runs nothing. */
export const IS_NO_MIRROR_POD = '!object.metadata.?annotations[?"kubernetes.io/config.mirror"].hasValue()';
