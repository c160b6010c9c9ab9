import { groupBy, sumOf, unique } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { HOSTNAME_LABEL, isNodeReady, ZONE_LABEL, zoneOf } from '../../kube/nodes.ts';
import { amountOf, formatAmount, shareOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import { labelValue, meetsRequirement, requirementsOf } from '../../kube/selectors.ts';
import { withTaints } from '../../kube/taints.ts';
import { parseDuration } from '../../kube/time.ts';
import type {
  Labels,
  Node,
  NodePool,
  NodeSelectorTerm,
  Pod,
  Requirement,
  ResourceList,
} from '../../kube/types/index.ts';
import { parseSchedule } from '../batch/cron.ts';
import { KARPENTER_LABEL } from '../node-groups/inference.ts';
import type { Autoscaler } from './autoscaler.ts';
import { budgetBlocker } from './budget-blocker.ts';

const CAPACITY_TYPE_LABEL = 'karpenter.sh/capacity-type';
/** Labels that come with the machine, so that a pod may ask for them though the pool does not name them. */
const WELL_KNOWN = /^(kubernetes\.io\/(os|arch)$|topology\.|node\.kubernetes\.io\/|karpenter\.)/;
const PICKS_MACHINES = /instance-(category|family|type)|sku-/;
const MADE_UP_ZONES = ['zone-a', 'zone-b', 'zone-c'];
const STANDARD_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
/** Against the pool's usual node: about the largest machine that a cloud has. */
const LARGEST_MULTIPLE = 32;
/** Room beside the pod, for the DaemonSets. */
const MARGIN = 1.1;

export function poolZones(view: View, pool: NodePool | undefined): string[] {
  const rules = pool?.spec.template?.spec?.requirements?.filter(({ key }) => key === ZONE_LABEL) ?? [];
  const named = rules.flatMap(({ operator, values = [] }) => (operator === 'In' ? values : []));
  const seen = named.length > 0 ? named : view.list('Node').flatMap((node) => zoneOf(node) ?? []);
  return unique(seen.length > 0 ? seen : MADE_UP_ZONES).filter((zone) =>
    rules.every((rule) => meetsRequirement(rule, { [ZONE_LABEL]: zone })),
  );
}

/** A value for one label that meets all the rules; the present one if it does. */
function valueFor(key: string, rules: readonly Requirement[], present: string | undefined): string | undefined {
  const named = rules.flatMap(({ operator, values = [] }) => {
    if (operator === 'Gt' || operator === 'Lt') return String(Number(values[0]) + (operator === 'Gt' ? 1 : -1));
    return operator === 'In' ? values : [];
  });
  const cheapest = key === CAPACITY_TYPE_LABEL && named.includes('spot') ? ['spot'] : [];
  return [...cheapest, ...(present === undefined ? [] : [present]), ...named, 'any'].find((value) =>
    rules.every((rule) => meetsRequirement(rule, { [key]: value })),
  );
}

function labelsFor(pool: NodePool, node: Node, wanted: readonly Requirement[]): Labels {
  const own = pool.spec.template?.spec?.requirements ?? [];
  const labels: Labels = { [CAPACITY_TYPE_LABEL]: 'on-demand', ...node.metadata.labels };
  for (const [key, rules] of groupBy([...own, ...wanted], (rule) => rule.key)) {
    const poolRules = own.filter((rule) => rule.key === key);
    if (key === HOSTNAME_LABEL || (poolRules.length === 0 && !WELL_KNOWN.test(key))) continue;
    const present = labelValue(labels, key);
    if (poolRules.length === 0 && rules.every((rule) => meetsRequirement(rule, labels))) continue;
    const value = valueFor(key, rules, present) ?? valueFor(key, poolRules, present);
    if (value !== undefined) labels[key] = value;
  }
  return { ...labels, ...pool.spec.template?.metadata?.labels, [KARPENTER_LABEL]: pool.metadata.name };
}

/** The node as the pool could launch it for this pod: once for each term of its node affinity that names no node. */
export function poolVariants(pool: NodePool, node: Node, { spec }: Pod): Node[] {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  const selected = requirementsOf({ matchLabels: spec.nodeSelector });
  const tainted = withTaints(node, pool.spec.template?.spec?.taints ?? []);
  const namesNoNode = ({ matchExpressions, matchFields }: NodeSelectorTerm): boolean =>
    !matchFields?.length && !matchExpressions?.some(({ key }) => key === HOSTNAME_LABEL);
  return terms.filter(namesNoNode).map(({ matchExpressions = [] }) => ({
    ...tainted,
    metadata: { ...node.metadata, labels: labelsFor(pool, node, [...selected, ...matchExpressions]) },
  }));
}

function amountOn({ status }: Node, resource: string, list: 'allocatable' | 'capacity' = 'allocatable'): number {
  return amountOf(resource, (status?.[list] ?? status?.allocatable)?.[resource] ?? 0);
}

function mayHaveDevices(pool: NodePool | undefined): boolean {
  const picky = pool?.spec.template?.spec?.requirements?.some(({ key }) => PICKS_MACHINES.test(key));
  return pool !== undefined && (!picky || /gpu|neuron|"[gp](\d[\w.]*)?"/.test(JSON.stringify(pool.spec)));
}

/** The node, doubled in size until it holds the pod. This stands in for Karpenter's choice of an instance type. */
export function sizedFor(pool: NodePool | undefined, node: Node, pod: Pod): Node {
  const requests = podRequests(pod.spec);
  const isTooSmall = (multiple: number): boolean =>
    STANDARD_RESOURCES.some((name) => (requests.get(name) ?? 0) * MARGIN > amountOn(node, name) * multiple);
  let multiple = 1;
  while (isTooSmall(multiple) && multiple < LARGEST_MULTIPLE) multiple *= 2;
  const allocatable: ResourceList = { ...node.status?.allocatable };
  for (const name of STANDARD_RESOURCES) allocatable[name] = formatAmount(name, amountOn(node, name) * multiple);
  for (const [name, amount] of requests) {
    const has = amountOn(node, name);
    if (name.includes('/') && (has > 0 || mayHaveDevices(pool))) allocatable[name] = Math.max(has, amount);
  }
  return { ...node, status: { allocatable } };
}

/** The node, cut down to what the pool's limits leave. Undefined if they leave no node at all. */
export function withinLimits({ spec }: NodePool, members: readonly Node[], node: Node): Node | undefined {
  const allocatable: ResourceList = { ...node.status?.allocatable };
  for (const [name, limit] of Object.entries(spec.limits ?? {})) {
    const used = name === 'nodes' ? members.length : sumOf(members, (member) => amountOn(member, name, 'capacity'));
    const left = amountOf(name, limit) - used;
    if (left <= 0 && !name.includes('/')) return undefined;
    if (left < amountOn(node, name)) allocatable[name] = formatAmount(name, Math.max(0, left));
  }
  return { ...node, status: { allocatable } };
}

/** How many of the pool's nodes its budgets let go at once, for this reason. */
export function disruptionAllowance(pool: NodePool | undefined, size: number, reason: string, now: number): number {
  const budgets = pool?.spec.disruption?.budgets ?? [{ nodes: '10%' }];
  const inForce = budgets.filter(({ reasons, schedule, duration = '' }) => {
    const lastBegan = schedule === undefined ? now : parseSchedule(schedule)?.(now - (parseDuration(duration) ?? 0));
    return (reasons?.includes(reason) ?? true) && lastBegan !== undefined && lastBegan <= now;
  });
  return Math.min(size, ...inForce.map(({ nodes }) => shareOf(nodes, size, 'up')));
}

const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
/** Karpenter makes sure once more, after this long, that a node can go. */
const VALIDATION = 15_000;

export const karpenter: Autoscaler = {
  name: 'Karpenter',
  exemption: DO_NOT_DISRUPT,
  doomedTaint: 'karpenter.sh/disrupted',
  isExpendable: () => false,
  isTooFull: () => false,
  blockerOf: (world, pod) =>
    pod.metadata.annotations?.[DO_NOT_DISRUPT] === 'true'
      ? { pod, kind: 'annotation', why: `is annotated ${DO_NOT_DISRUPT}` }
      : budgetBlocker(world, pod),
  mayDisrupt: ({ view, now }, group, members, isEmpty) =>
    disruptionAllowance(
      view.get('NodePool', group.metadata.name),
      members.length,
      isEmpty ? 'Empty' : 'Underutilized',
      now,
    ) > members.filter((member) => !isNodeReady(member)).length,
  unneededTime: ({ view }, group) =>
    (parseDuration(view.get('NodePool', group.metadata.name)?.spec.disruption?.consolidateAfter ?? '') ?? 0) +
    VALIDATION,
  coolsDown: false,
  evictionPatience: () => Number.POSITIVE_INFINITY,
};
