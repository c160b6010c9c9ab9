import { minBy, sumOf, unique } from '../../collections/lists.ts';
import {
  formatRequirement,
  labelValue,
  matchesNodeSelector,
  matchesNodeTerm,
  meetsRequirement,
  requirementsOf,
  selectsNode,
} from '../../kube/selectors.ts';
import type { Node, NodeSelector, NodeSelectorTerm, PodSpec, Requirement } from '../../kube/types/index.ts';
import { nodeCameToPass, nodeRetainted } from '../events.ts';
import {
  type Filter,
  type Finding,
  type Plugin,
  type Scorer,
  type Status,
  unresolvable,
  type Veto,
} from '../framework.ts';
import { keyOfPart, relativeScorer } from './shared.ts';

const REASON = "node(s) didn't match Pod's node affinity/selector";
const ENFORCED_REASON = "node(s) didn't match scheduler-enforced node affinity";
const REFUSED = unresolvable(REASON);
const REFUSED_BY_PROFILE = unresolvable(ENFORCED_REASON);
const CONFLICT: Veto = {
  veto: { reason: 'pod affinity terms conflict', cause: "the pod's node affinity asks for one node with two names" },
};

function requiredOf(spec: PodSpec): NodeSelector | undefined {
  return spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
}

/** Equal for pods that select the same nodes. */
export function nodeSelectionKey(spec: PodSpec): string {
  return keyOfPart(spec.nodeSelector) + keyOfPart(requiredOf(spec));
}

/** The nodes that the terms name, if every term names some, as a DaemonSet's do. */
function namedNodes(required: NodeSelector | undefined): Set<string> | undefined {
  if (!required?.nodeSelectorTerms.length) return undefined;
  const names = new Set<string>();
  for (const { matchFields = [] } of required.nodeSelectorTerms) {
    const lists = matchFields.flatMap(({ key, operator, values = [] }) =>
      key === 'metadata.name' && operator === 'In' ? [values] : [],
    );
    if (!lists[0]) return undefined;
    for (const name of lists[0]) if (lists.every((list) => list.includes(name))) names.add(name);
  }
  return names;
}

function unmet(requirements: readonly Requirement[], node: Node): Requirement[] {
  return requirements.filter((requirement) => !meetsRequirement(requirement, node.metadata.labels));
}

function actualLabels(requirements: readonly Requirement[], { metadata: { labels } }: Node): string {
  const facts = unique(requirements.map(({ key }) => key)).map((key) => {
    const value = labelValue(labels, key);
    return value === undefined ? `no label ${key}` : `${key}=${value}`;
  });
  return facts.length > 0 ? `has ${facts.join(', ')}` : '';
}

function formatTerm({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): string {
  return [...matchExpressions, ...matchFields].map(formatRequirement).join(',') || 'an empty term';
}

export function formatNodeSelector({ nodeSelectorTerms }: NodeSelector): string {
  return nodeSelectorTerms.map(formatTerm).join(' or ');
}

/** What the node has in place of what the closest term asks for. */
export function mismatchDetail({ nodeSelectorTerms }: NodeSelector, node: Node): string {
  const misses = nodeSelectorTerms.map(({ matchExpressions = [] }) => unmet(matchExpressions, node));
  return actualLabels(minBy(misses, ({ length }) => length) ?? [], node);
}

function affinityFindings(selector: NodeSelector | undefined, node: Node, whose: string, reason: string): Finding[] {
  if (!selector || matchesNodeSelector(selector, node)) return [];
  const cause = `does not match ${whose} node affinity ${formatNodeSelector(selector)}`;
  return [{ reason, cause, detail: mismatchDetail(selector, node) }];
}

function selectorFindings(spec: PodSpec, node: Node): Finding[] {
  return unmet(requirementsOf({ matchLabels: spec.nodeSelector }), node).map((requirement) => ({
    reason: REASON,
    cause: `lacks the label ${formatRequirement(requirement)}`,
    detail: actualLabels([requirement], node),
  }));
}

export const nodeAffinity: Plugin = {
  name: 'NodeAffinity',
  weight: 2,
  bySpec: { preFilter: true, preScore: true },
  preFilter({ pod: { spec }, snapshot, args }): Filter | Veto | undefined {
    const required = requiredOf(spec);
    const enforced = args.NodeAffinity?.addedAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    if (!required && !enforced && !spec.nodeSelector) return undefined;
    const nodeNames = namedNodes(required);
    if (nodeNames?.size === 0) return CONFLICT;
    return {
      nodeKey: nodeNames ? undefined : `selection ${nodeSelectionKey(spec)}`,
      nodeNames,
      onlyStatus: enforced ? undefined : REFUSED,
      filter(slot): Status | undefined {
        const { node } = snapshot.info(slot);
        if (!matchesNodeSelector(enforced, node)) return REFUSED_BY_PROFILE;
        return selectsNode(spec, node) ? undefined : REFUSED;
      },
      explain(slot): Finding[] {
        const { node } = snapshot.info(slot);
        return [
          ...affinityFindings(enforced, node, "the scheduler profile's", ENFORCED_REASON),
          ...selectorFindings(spec, node),
          ...affinityFindings(required, node, 'the', REASON),
        ];
      },
    };
  },
  preScore(cycle): Scorer | undefined {
    const own = cycle.pod.spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
    const added = cycle.args.NodeAffinity?.addedAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
    if (!own?.length && !added?.length) return undefined;
    const terms = [...(own ?? []), ...(added ?? [])];
    const preference = (node: Node): number =>
      sumOf(terms, (term) => (matchesNodeTerm(term.preference, node) ? term.weight : 0));
    return relativeScorer(cycle, `preference ${keyOfPart(own)}${keyOfPart(added)}`, preference, false);
  },
  queueingHint: ({ spec }, event) => nodeRetainted(event) || nodeCameToPass(event, (node) => selectsNode(spec, node)),
};
