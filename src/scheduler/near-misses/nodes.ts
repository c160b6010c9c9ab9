import { unique } from '../../collections/lists.ts';
import { nearMiss } from '../../collections/near-miss.ts';
import { listed } from '../../collections/words.ts';
import { withValueAt } from '../../kube/json.ts';
import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import { formatRequirement, labelValue, meetsRequirement, requirementsOf } from '../../kube/selectors.ts';
import { formatTaint, isTolerated, taintsOf, tolerates } from '../../kube/taints.ts';
import type { Labels, Node, PodSpec, Requirement } from '../../kube/types/index.ts';
import { type Correction, corrected, type NearMiss, replacing } from './correction.ts';

type LabelSets = readonly (Labels | undefined)[];

function keysOf(sets: LabelSets): string[] {
  return unique(sets.flatMap((labels) => Object.keys(labels ?? {})));
}

function valuesOf(sets: LabelSets, key: string): string[] {
  return unique(sets.flatMap((labels) => labelValue(labels, key) ?? [])).sort();
}

/** A key that is spelt alike, or is the same but for its prefix, as `zone` and `topology.kubernetes.io/zone` are. */
function similarKey(key: string, keys: readonly string[]): string | undefined {
  const name = (full: string): string => full.slice(full.lastIndexOf('/') + 1);
  return keys.find((other) => name(other) === name(key)) ?? nearMiss(key, keys);
}

/** A requirement like this one that some of the label sets do meet. */
export function likelyMeant(requirement: Requirement, sets: LabelSets): Requirement | undefined {
  const { key, operator, values = [] } = requirement;
  const actual = valuesOf(sets, key);
  // Two values that differ only in a last letter or digit are siblings, as zones and versions are, and no slip.
  const isSibling = (a: string, b: string): boolean => a.slice(0, -1) === b.slice(0, -1) && /(^|[\d\W]).$|\d$/.test(a);
  const value = values.flatMap(
    (wanted) =>
      nearMiss(
        wanted,
        actual.filter((other) => !isSibling(wanted, other)),
      ) ?? [],
  )[0];
  if (operator === 'In' && value !== undefined) return { key, operator, values: [value] };
  const isMet = (other: string): boolean =>
    sets.some((labels) => meetsRequirement({ ...requirement, key: other }, labels));
  const otherKey = operator === 'In' || operator === 'Exists' ? similarKey(key, keysOf(sets).filter(isMet)) : undefined;
  return otherKey === undefined ? undefined : { ...requirement, key: otherKey };
}

function unmetLabel(
  wanted: Requirement,
  sets: LabelSets,
  correct: (meant: Requirement) => Correction['editSpec'],
): NearMiss[] {
  if (sets.some((labels) => meetsRequirement(wanted, labels))) return [];
  const meant = likelyMeant(wanted, sets);
  const absent = `No node has the label ${formatRequirement(wanted)}`;
  if (meant) {
    const title = `write ${formatRequirement(meant)} for ${formatRequirement(wanted)}`;
    return [corrected(`${absent}. Did you mean ${formatRequirement(meant)}?`, title, correct(meant))];
  }
  const actual = valuesOf(sets, wanted.key);
  return [
    {
      hint:
        actual.length > 0
          ? `${absent}: their ${wanted.key} is ${listed(actual, 5, 'or')}.`
          : `No node has a label ${wanted.key} at all.`,
    },
  ];
}

function labelMisses(spec: PodSpec, sets: LabelSets): NearMiss[] {
  const selected = requirementsOf({ matchLabels: spec.nodeSelector }).flatMap((wanted) =>
    unmetLabel(wanted, sets, (meant) => (current) => {
      if (labelValue(current.nodeSelector, wanted.key) === undefined) return current;
      return withValueAt(
        withValueAt(current, ['nodeSelector', wanted.key], undefined),
        ['nodeSelector', meant.key],
        meant.values?.[0],
      );
    }),
  );
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const required = terms
    .flatMap(({ matchExpressions = [] }) => matchExpressions)
    .filter(({ operator }) => operator === 'In' || operator === 'Exists')
    .flatMap((wanted) => unmetLabel(wanted, sets, (meant) => replacing(wanted, meant)));
  return [...selected, ...required];
}

function topologyMisses({ affinity, topologySpreadConstraints = [] }: PodSpec, keys: readonly string[]): NearMiss[] {
  const rules = [
    ...topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
    ...(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
  ];
  return rules.flatMap((rule) => {
    const meant = keys.includes(rule.topologyKey) ? undefined : similarKey(rule.topologyKey, keys);
    if (meant === undefined) return [];
    const hint = `No node has the topologyKey ${rule.topologyKey}. Did you mean ${meant}?`;
    return corrected(hint, `write ${meant} for ${rule.topologyKey}`, replacing(rule, { ...rule, topologyKey: meant }));
  });
}

function tolerationMisses({ tolerations = [] }: PodSpec, nodes: readonly Node[]): NearMiss[] {
  const taints = [...new Map(nodes.flatMap(taintsOf).map((taint) => [formatTaint(taint), taint])).values()];
  const repelling = taints.filter((taint) => taint.effect !== 'PreferNoSchedule' && !isTolerated(taint, tolerations));
  // Kubernetes' own keys are alike, and admission adds tolerations for two of them.
  const idle = tolerations.filter(
    (toleration) =>
      !toleration.key?.startsWith('node.kubernetes.io/') && !taints.some((taint) => tolerates(toleration, taint)),
  );
  return idle.flatMap((toleration) => {
    const key = nearMiss(
      toleration.key ?? '',
      repelling.map((taint) => taint.key),
    );
    const taint = repelling.find((each) => each.key === key);
    if (!taint) return [];
    const isOtherEffect = Boolean(toleration.effect) && toleration.effect !== taint.effect;
    const field = toleration.key !== key ? 'key' : isOtherEffect ? 'effect' : 'value';
    const hint = `A toleration just misses the taint ${formatTaint(taint)}: its ${field} is ${toleration[field] || 'empty'}.`;
    const exact = { key, value: taint.value, effect: taint.effect };
    return corrected(hint, `correct the toleration to ${formatTaint(taint)}`, replacing(toleration, exact));
  });
}

function resourceMisses(spec: PodSpec, nodes: readonly Node[]): NearMiss[] {
  const offered = unique(nodes.flatMap(({ status }) => Object.keys(status?.allocatable ?? {})));
  const mostCpu = nodes.reduce((most, { status }) => Math.max(most, amountOf('cpu', status?.allocatable?.cpu ?? 0)), 0);
  const misspelt = [...podRequests(spec).keys()].flatMap((resource) => {
    const meant = offered.includes(resource) ? undefined : nearMiss(resource, offered);
    return meant === undefined ? [] : { hint: `No node offers ${resource}. Did you mean ${meant}?` };
  });
  const unitless = spec.containers.flatMap(({ name, resources: { requests } = {} }) => {
    const cpu = String(requests?.cpu);
    if (!requests || !/^(50|\d{3,})$/.test(cpu) || amountOf('cpu', cpu) <= mostCpu) return [];
    const hint = `Container ${name} requests ${cpu} whole CPUs. Did you mean ${cpu}m?`;
    return corrected(hint, `write cpu: ${cpu}m for cpu: ${cpu}`, replacing(requests, { ...requests, cpu: `${cpu}m` }));
  });
  return [...misspelt, ...unitless];
}

/** Where what the pod asks of a node is almost, but not quite, what some node has. */
export function nodeMisses(spec: PodSpec, nodes: readonly Node[]): NearMiss[] {
  const sets = nodes.map(({ metadata }) => metadata.labels);
  return [
    ...labelMisses(spec, sets),
    ...topologyMisses(spec, keysOf(sets)),
    ...tolerationMisses(spec, nodes),
    ...resourceMisses(spec, nodes),
  ];
}
