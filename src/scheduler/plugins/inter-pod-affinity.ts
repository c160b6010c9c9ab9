import { groupBy, memoize, unique } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import { namespaceOf } from '../../kube/objects.ts';
import { formatSelector, labelValue } from '../../kube/selectors.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { NodeList } from '../cache/node-list.ts';
import type { CountBySlot } from '../cache/pod-counts.ts';
import { type PodInfo, podInfo } from '../cache/pod-info.ts';
import { addTo } from '../cache/snapshot.ts';
import { type AffinityTerm, type Labelled, selectsPod } from '../cache/terms.ts';
import { NO_DOMAIN } from '../cache/topology.ts';
import { nodeRetainted } from '../events.ts';
import {
  type ClusterEvent,
  type Cycle,
  type Filter,
  type Finding,
  type Plugin,
  type PodOverlay,
  podsOf,
  type Reading,
  resolvable,
  type Status,
  shift,
  unresolvable,
} from '../framework.ts';
import { affinityScorer } from './affinity-score.ts';
import { podNames } from './shared.ts';

const AFFINITY = "node(s) didn't match pod affinity rules";
export const ANTI_AFFINITY = "node(s) didn't match pod anti-affinity rules";
export const REPELLED_BY_EXISTING = "node(s) didn't satisfy existing pods anti-affinity rules";
const ALONE = unresolvable(AFFINITY);
const REPELLED = resolvable(ANTI_AFFINITY);
const UNWELCOME = resolvable(REPELLED_BY_EXISTING);
const UNBOUNDED = 2 ** 30;

/** The pods that one required term is about, counted by the term's domains. */
interface Tally extends Reading {
  readonly term: AffinityTerm;
  readonly domainOf: Int32Array;
  readonly counts: Int32Array;
  readonly total: number;
  includes(pod: PodInfo): boolean;
}

function tally({ snapshot }: Cycle, term: AffinityTerm, pods: CountBySlot, includes: Tally['includes']): Tally {
  const topology = snapshot.topology(term.topologyKey);
  const { domainOf } = topology;
  const counts = snapshot.borrowCounts(topology);
  let total = 0;
  pods.forEach((count, slot) => {
    if (domainOf[slot] === NO_DOMAIN) return;
    addTo(counts, domainOf[slot] as number, count);
    total += count;
  });
  return { term, topology, pods, domainOf, counts, total, includes };
}

function changeIn({ domainOf, includes }: Tally, slot: number, overlay: PodOverlay): number {
  return domainOf[slot] === NO_DOMAIN ? 0 : shift(overlay, includes);
}

function isOccupied(each: Tally, slot: number, overlay: PodOverlay): boolean {
  return (each.counts[each.domainOf[slot] as number] as number) + changeIn(each, slot, overlay) > 0;
}

function required({ terms }: PodInfo, anti: boolean): AffinityTerm[] {
  return terms.filter((term) => term.anti === anti && term.weight === undefined);
}

function matchesAll(terms: readonly AffinityTerm[], pod: Labelled, view: View): boolean {
  return terms.length > 0 && terms.every(({ sought }) => selectsPod(sought, pod, view));
}

function holding(term: AffinityTerm): Tally['includes'] {
  return ({ terms }) => terms.some(({ key }) => key === term.key);
}

function subject(terms: readonly AffinityTerm[]): string {
  const labels = unique(terms.map(({ selector }) => formatSelector(selector.labelSelector))).join(',');
  return labels ? `pod of ${labels}` : 'pod';
}

function holds({ topologyKey }: AffinityTerm, what: string): string {
  if (topologyKey === HOSTNAME_LABEL) return `holds ${what}`;
  return `shares ${topologyKey === ZONE_LABEL ? 'a zone' : `a value of ${topologyKey}`} with ${what}`;
}

class AffinityFilter implements Filter {
  readonly readings: readonly Reading[];
  /** A pod counts as company only if it matches every affinity term. */
  private readonly company: Tally[];
  private readonly avoided: Tally[];
  private readonly isOwnCompany: boolean;
  private occupants: ((each: Tally) => Map<number, PodInfo[]>) | undefined;

  constructor(
    private readonly cycle: Cycle,
    private readonly objectors: readonly Tally[],
  ) {
    const { info, snapshot, view, table } = cycle;
    const count = (term: AffinityTerm, all: readonly AffinityTerm[]): Tally => {
      const selectors = all.map(({ sought }) => sought);
      const pods = snapshot.podCounts.matching(selectors, true, view, table);
      return tally(cycle, term, pods, (pod) => matchesAll(all, pod, view));
    };
    const wanted = required(info, false);
    this.company = wanted.map((term) => count(term, wanted));
    this.avoided = required(info, true).map((term) => count(term, [term]));
    this.readings = [...this.company, ...this.avoided, ...objectors];
    this.isOwnCompany = matchesAll(wanted, info, view);
  }

  get onlyStatus(): Status | undefined {
    const isRepelled = this.avoided.some(({ total }) => total > 0);
    const isUnwelcome = this.objectors.some(({ total }) => total > 0);
    if (this.company.length > 0) return isRepelled || isUnwelcome ? undefined : ALONE;
    if (!isRepelled) return UNWELCOME;
    // Siblings that avoid each other are the very pods that object.
    const isAvoided = ({ topology, pods }: Tally): boolean =>
      this.avoided.some((each) => each.topology === topology && [...pods.keys()].every((slot) => each.pods.has(slot)));
    return this.objectors.every(isAvoided) ? REPELLED : undefined;
  }

  narrow(nodes: NodeList): void {
    const isFirst = this.isOwnCompany && this.company.every(({ total }) => total === 0);
    for (const { domainOf, counts } of this.company) {
      if (isFirst) nodes.keep((slot) => domainOf[slot] !== NO_DOMAIN);
      else nodes.keepByDomain(domainOf, counts, 1, UNBOUNDED);
    }
    for (const { domainOf, counts, total } of [...this.avoided, ...this.objectors]) {
      if (total > 0) nodes.keepByDomain(domainOf, counts, 0, 0);
    }
  }

  filter(slot: number, overlay: PodOverlay): Status | undefined {
    if (this.company.length > 0 && this.lacking(slot, overlay).length > 0) return ALONE;
    if (this.avoided.some((each) => isOccupied(each, slot, overlay))) return REPELLED;
    return this.objectorsIn(overlay).some((each) => isOccupied(each, slot, overlay)) ? UNWELCOME : undefined;
  }

  explain(slot: number, overlay: PodOverlay): Finding[] {
    const inTheWay = (tallies: readonly Tally[], reason: string, what: (term: AffinityTerm) => string): Finding[] =>
      tallies
        .filter((each) => isOccupied(each, slot, overlay))
        .map((each) => {
          const pods = this.podsNear(each, slot, overlay);
          const { term } = each;
          const detail = podNames(pods);
          return {
            reason,
            cause: holds(term, what(term)),
            detail,
            pods: podsOf(this.cycle, pods),
            topologyKey: term.topologyKey,
          };
        });
    const objectors = this.objectorsIn(overlay).toSorted((a, b) => (a.term.key < b.term.key ? -1 : 1));
    return [
      ...this.lacking(slot, overlay).map((each) => this.loneliness(each, slot)),
      ...inTheWay(this.avoided, ANTI_AFFINITY, (term) => `a ${subject([term])}`),
      ...inTheWay(
        objectors,
        REPELLED_BY_EXISTING,
        (term) => `a pod whose anti-affinity keeps out any ${subject([term])}`,
      ),
    ];
  }

  /** The first pod of a group that wants its own company may go to any node that has the topology labels. */
  private lacking(slot: number, overlay: PodOverlay): Tally[] {
    const isFirst = this.isOwnCompany && this.company.every((each) => each.total + changeIn(each, slot, overlay) === 0);
    return this.company.filter((each) =>
      isFirst ? each.domainOf[slot] === NO_DOMAIN : !isOccupied(each, slot, overlay),
    );
  }

  /** A nominated pod may bring a term that no bound pod has. */
  private objectorsIn({ added }: PodOverlay): readonly Tally[] {
    if (added.length === 0) return this.objectors;
    const { info, view } = this.cycle;
    const brought = added
      .flatMap((pod) => required(pod, true))
      .filter(
        (term) => selectsPod(term.selector, info, view) && !this.objectors.some((known) => known.term.key === term.key),
      );
    return [...this.objectors, ...brought.map((term) => tally(this.cycle, term, new Map(), holding(term)))];
  }

  private loneliness({ term, domainOf, pods }: Tally, slot: number): Finding {
    const { topologyKey, selector } = term;
    if (domainOf[slot] === NO_DOMAIN) {
      return {
        reason: AFFINITY,
        cause: `lacks the label ${topologyKey}, which the pod's affinity needs`,
        detail: '',
        topologyKey,
      };
    }
    const cause = holds(term, `no ${subject(this.company.map((each) => each.term))}`);
    const where = selector.namespaceSelector
      ? 'the selected namespaces'
      : `namespace ${selector.namespaces.join(', ')}`;
    return { reason: AFFINITY, cause, detail: pods.size === 0 ? `no such pod runs in ${where}` : '', topologyKey };
  }

  private podsNear(near: Tally, slot: number, { added }: PodOverlay): PodInfo[] {
    this.occupants ??= memoize(({ pods, domainOf, includes }: Tally) => {
      const slots = groupBy([...pods.keys()], (each) => domainOf[each] as number);
      const podsOn = (each: number): PodInfo[] => this.cycle.snapshot.info(each).pods.filter(includes);
      return new Map([...slots].map(([domain, group]) => [domain, group.sort((a, b) => a - b).flatMap(podsOn)]));
    });
    return [...(this.occupants(near).get(near.domainOf[slot] as number) ?? []), ...added.filter(near.includes)];
  }
}

function nodeMayHelp(pod: PodInfo, { before, after }: NonNullable<ClusterEvent['node']>): boolean {
  if (!after) return false;
  const values = ({ topologyKey }: AffinityTerm): (string | undefined)[] =>
    [before, after].map((node) => labelValue(node?.metadata.labels, topologyKey));
  const gainsDomain = required(pod, false)
    .map(values)
    .some(([was, is]) => is !== undefined && is !== was);
  const leavesDomain = required(pod, true)
    .map(values)
    .some(([was, is]) => !before || (was !== undefined && is !== was));
  return gainsDomain || leavesDomain;
}

/** A waiting pod is asked about every change. */
const waitingInfo = memoize(podInfo);

/** Only the pod's own terms are consulted: one that another pod's anti-affinity keeps out is not woken when that pod goes. */
function queueingHint(pod: Pod, event: ClusterEvent, view: View): boolean {
  if (event.node) return nodeRetainted(event) || nodeMayHelp(waitingInfo(pod), event.node);
  const { before, after } = event.pod ?? {};
  if (!event.pod || (before && after && before.metadata.labels === after.metadata.labels)) return false;
  const info = waitingInfo(pod);
  const matches = (terms: readonly AffinityTerm[], other: Pod | undefined): boolean =>
    other !== undefined && matchesAll(terms, { namespace: namespaceOf(other), labels: other.metadata.labels }, view);
  const wanted = required(info, false);
  const avoided = required(info, true);
  return (matches(wanted, after) && !matches(wanted, before)) || (matches(avoided, before) && !matches(avoided, after));
}

export const interPodAffinity: Plugin = {
  name: 'InterPodAffinity',
  weight: 2,
  preFilter(cycle): Filter | undefined {
    const { info, snapshot, view } = cycle;
    const holders = snapshot.podCounts.selecting(info, view);
    if (holders.length + info.terms.length === 0) return undefined;
    const objectors = holders
      .filter(({ term }) => term.anti && term.weight === undefined)
      .map(({ term, counts }) => tally(cycle, term, counts, holding(term)));
    const isConcerned =
      objectors.some(({ total }) => total > 0) || info.terms.some(({ weight }) => weight === undefined);
    return isConcerned ? new AffinityFilter(cycle, objectors) : undefined;
  },
  preScore: affinityScorer,
  queueingHint,
};
