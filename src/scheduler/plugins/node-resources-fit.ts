import { amountOf, formatAmount } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import type { NodeList } from '../cache/node-list.ts';
import { podInfo } from '../cache/pod-info.ts';
import { allocatableOf, type Ledger } from '../cache/snapshot.ts';
import { departedPod, nodeRetainted } from '../events.ts';
import {
  AS_IT_IS,
  type ClusterEvent,
  type Cycle,
  type Filter,
  type Finding,
  type Plugin,
  type PodOverlay,
  type Status,
  shift,
} from '../framework.ts';
import { addTally } from '../message.ts';
import { allocationScorer } from './allocation-score.ts';
import { podNames } from './shared.ts';

interface Need {
  readonly resource: string;
  readonly amount: number;
  readonly ledger: Ledger;
}

const FIRST = ['cpu', 'memory', 'ephemeral-storage'];

function isIgnored({ args }: Cycle, resource: string): boolean {
  const { ignoredResources = [], ignoredResourceGroups = [] } = args.NodeResourcesFit ?? {};
  const [group = '', name] = resource.split('/');
  return name !== undefined && (ignoredResources.includes(resource) || ignoredResourceGroups.includes(group));
}

/** In the order of kube-scheduler's reasons. A resource that the pod does not ask for is not checked. */
function needsOf(cycle: Cycle): Need[] {
  const { snapshot } = cycle;
  const { requests } = cycle.info.demand;
  const needs = [{ resource: 'pods', amount: 1, ledger: snapshot.ledger('pods') }];
  const need = (resource: string, amount = 0): void => {
    if (amount > 0) needs.push({ resource, amount, ledger: snapshot.ledger(resource) });
  };
  for (const resource of FIRST) need(resource, requests.get(resource));
  if (needs.length > requests.size) return needs;
  for (const [resource, amount] of requests)
    if (!FIRST.includes(resource) && !isIgnored(cycle, resource)) need(resource, amount);
  return needs;
}

function freeOf({ resource, ledger }: Need, slot: number, overlay: PodOverlay): number {
  const free = (ledger.allocatable[slot] as number) - (ledger.requested[slot] as number);
  if (overlay === AS_IT_IS) return free;
  return free - shift(overlay, ({ demand }) => (resource === 'pods' ? 1 : (demand.requests.get(resource) ?? 0)));
}

function reasonFor({ resource }: Need): string {
  return resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`;
}

/** Three needs in one pass: most pods have as many. */
function keepRoomy(nodes: NodeList, a: Need, b: Need, c: Need): void {
  const { slots, length } = nodes;
  const { allocatable: allocatableA, requested: requestedA } = a.ledger;
  const { allocatable: allocatableB, requested: requestedB } = b.ledger;
  const { allocatable: allocatableC, requested: requestedC } = c.ledger;
  const [amountA, amountB, amountC] = [a.amount, b.amount, c.amount];
  let kept = 0;
  for (let i = 0; i < length; i++) {
    const slot = slots[i] as number;
    if (
      amountB <= (allocatableB[slot] as number) - (requestedB[slot] as number) &&
      amountC <= (allocatableC[slot] as number) - (requestedC[slot] as number) &&
      amountA <= (allocatableA[slot] as number) - (requestedA[slot] as number)
    )
      slots[kept++] = slot;
  }
  nodes.length = kept;
}

/** Gives each listed node a number, which is equal for those that lack this need and the earlier ones alike. */
function markShort({ slots, length }: NodeList, { amount, ledger }: Need, marks: Float64Array): void {
  const { allocatable, requested } = ledger;
  for (let i = 0; i < length; i++) {
    const slot = slots[i] as number;
    const all = allocatable[slot] as number;
    marks[i] = (marks[i] as number) * 3 + (amount > all ? 2 : amount > all - (requested[slot] as number) ? 1 : 0);
  }
}

/** One node of each way of falling short, and how many there are like it. */
function shortfalls(nodes: NodeList, needs: readonly Need[], marks: Float64Array): { slot: number; count: number }[] {
  const { slots, length } = nodes;
  marks.fill(0, 0, length);
  for (const need of needs) markShort(nodes, need, marks);
  const kinds: { mark: number; slot: number; count: number }[] = [];
  for (let i = 0; i < length; i++) {
    const mark = marks[i] as number;
    let position = 0;
    while (position < kinds.length && kinds[position]?.mark !== mark) position++;
    const kind = kinds[position];
    if (kind) kind.count++;
    else kinds.push({ mark, slot: slots[i] as number, count: 1 });
  }
  return kinds;
}

function shortage(need: Need, slot: number, overlay: PodOverlay): Finding {
  const { resource, amount } = need;
  const free = freeOf(need, slot, overlay);
  const allocatable = need.ledger.allocatable[slot] as number;
  const show = (figure: number): string => formatAmount(resource, figure);
  const facts = { reason: reasonFor(need), resource, missing: amount - free };
  const promised = overlay.added.length > 0 ? `, counting ${podNames(overlay.added)}` : '';
  if (resource === 'pods') {
    return {
      ...facts,
      cause: 'has no room for another pod',
      detail: `holds ${allocatable - free} of ${allocatable}${promised}`,
    };
  }
  if (allocatable === 0) return { ...facts, cause: `has no ${resource}`, detail: '' };
  if (amount > allocatable) {
    return {
      ...facts,
      cause: `has less than ${show(amount)} ${resource} in all`,
      detail: `${show(allocatable)} allocatable`,
    };
  }
  const detail = `${show(Math.max(0, free))} of ${show(allocatable)} free${promised}, ${show(amount - free)} short`;
  return { ...facts, cause: `has less than ${show(amount)} ${resource} free`, detail };
}

function shrank({ before, after }: { before: Pod | undefined; after: Pod | undefined }): boolean {
  if (!before || !after || before.spec === after.spec) return false;
  const { requests } = podInfo(after).demand;
  return [...podInfo(before).demand.requests].some(([resource, amount]) => (requests.get(resource) ?? 0) < amount);
}

/** A node that is new, or has more of something that the pod asks for, and would hold the pod if it were empty. */
function nodeGrew(pod: Pod, { before, after }: NonNullable<ClusterEvent['node']>): boolean {
  if (!after || (before && allocatableOf(before) === allocatableOf(after))) return false;
  const has = (node: Node, resource: string): number => amountOf(resource, allocatableOf(node)[resource] ?? 0);
  const needs = [...podRequests(pod.spec), ['pods', 1] as const].filter(([, amount]) => amount > 0);
  if (needs.some(([resource, amount]) => amount > has(after, resource))) return false;
  return !before || needs.some(([resource]) => has(after, resource) > has(before, resource));
}

export const nodeResourcesFit: Plugin = {
  name: 'NodeResourcesFit',
  weight: 1,
  bySpec: { preFilter: true, preScore: true },
  preFilter(cycle): Filter {
    const needs = needsOf(cycle);
    const lacking = (slot: number, overlay: PodOverlay): Need[] =>
      needs.filter((need) => need.amount > freeOf(need, slot, overlay));
    // Nodes that lack the same resources share one status.
    let statuses: Map<number, Status> | undefined;
    return {
      loadKey: cycle.info.demand.key,
      judgesEquipment: true,
      narrow(nodes): void {
        for (let i = 0; i < needs.length; i += 3) {
          const first = needs[i] as Need;
          keepRoomy(nodes, first, needs[i + 1] ?? first, needs[i + 2] ?? first);
        }
      },
      tally(refused, tally): void {
        for (const { slot, count } of shortfalls(refused, needs, cycle.snapshot.sums))
          addTally(tally, this.filter(slot, AS_IT_IS), count);
      },
      filter(slot, overlay): Status | undefined {
        let lacks = 0;
        let resolvable = true;
        for (const need of needs) {
          const isShort = need.amount > freeOf(need, slot, overlay);
          lacks = lacks * 2 + Number(isShort);
          if (isShort && need.resource !== 'pods' && need.amount > (need.ledger.allocatable[slot] as number))
            resolvable = !cycle.view.platform.features.skipsTooSmallNodes;
        }
        if (lacks === 0) return undefined;
        const key = resolvable ? lacks : -lacks;
        statuses ??= new Map();
        if (!statuses.has(key)) statuses.set(key, { reasons: lacking(slot, overlay).map(reasonFor), resolvable });
        return statuses.get(key);
      },
      explain: (slot, overlay) => lacking(slot, overlay).map((need) => shortage(need, slot, overlay)),
    };
  },
  preScore: allocationScorer,
  queueingHint(pod, event): boolean {
    if (event.node) return nodeRetainted(event) || nodeGrew(pod, event.node);
    const resized = event.pod ?? event.self;
    return departedPod(event) !== undefined || (resized !== undefined && shrank(resized));
  },
};
