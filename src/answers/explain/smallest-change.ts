import { groupBy, minBy, sumOf } from '../../collections/lists.ts';
import { validatePod } from '../../control/admission/index.ts';
import { HOSTNAME_LABEL, zoneOf } from '../../kube/nodes.ts';
import { keyOf, withMetadata } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import type { Cluster, NodeVerdict, Verdict } from '../../scheduler/cluster.ts';
import { type Adjustment, adjustmentsFor } from './adjustments.ts';

/** Each try asks the scheduler about every node, so only the nodes that come closest set what is tried. */
const MOST_NODES_TRIED = 6;
/** A new node of the same kind would have these obstacles too. */
const BORN_WITH = new Set(['TaintToleration', 'NodeAffinity', 'NodeUnschedulable', 'VolumeZone', 'SchedulingGates']);

/** A change that was tried, and after which the scheduler placed the pod. */
export interface TriedChange {
  /** All of them are needed. */
  readonly steps: readonly string[];
  /** A node that then takes the pod; absent if that is the new node. */
  readonly node?: string;
}

export interface PendingPod {
  readonly cluster: Cluster;
  readonly pod: Pod;
  /** Other pods of its template that do not exist yet either, so that an edit of the template would reach them too. */
  readonly siblings: readonly Pod[];
}

interface Cure {
  readonly adjustments: readonly Adjustment[];
  readonly node: string;
}

function adjusted({ cluster, pod, siblings }: PendingPod, adjustments: readonly Adjustment[]): PendingPod {
  const fork = cluster.fork();
  const edited = (original: Pod): Pod['spec'] =>
    adjustments.reduce((spec, { editSpec }) => editSpec?.(spec) ?? spec, original.spec);
  // Siblings' rules bind the pod too. They keep their requests, since lower ones would have placed them elsewhere.
  for (const sibling of siblings)
    fork.put({ ...sibling, spec: { ...sibling.spec, affinity: edited(sibling).affinity } } as Pod);
  fork.put({ ...pod, spec: edited(pod) } as Pod);
  for (const { editCluster } of adjustments) editCluster?.(fork);
  return { cluster: fork, pod: fork.view.get('Pod', keyOf(pod)) ?? pod, siblings };
}

/** A node that takes the pod after these adjustments. */
function attempt(pending: PendingPod, adjustments: readonly Adjustment[]): string | undefined {
  const { cluster, pod } = adjusted(pending, adjustments);
  const decision = cluster.decide(pod);
  if (!decision.fits) return undefined;
  // A lower request may fall below a LimitRange's minimum.
  return validatePod(pod, cluster.view) && !validatePod(pending.pod, pending.cluster.view)
    ? undefined
    : decision.best[0];
}

/** Tries the adjustments together, and then does without each that it can, the costliest first. */
function fewestOf(pending: PendingPod, candidates: readonly Adjustment[]): Cure | undefined {
  const node = candidates.length > 0 ? attempt(pending, candidates) : undefined;
  if (node === undefined) return undefined;
  let best = { adjustments: candidates, node };
  for (const spared of candidates.toSorted((a, b) => b.price - a.price)) {
    const adjustments = best.adjustments.filter((adjustment) => adjustment !== spared);
    const landing = adjustments.length > 0 ? attempt(pending, adjustments) : undefined;
    if (landing !== undefined) best = { adjustments, node: landing };
  }
  return best;
}

/** Of the nodes that share the same obstacles, the one that lacks least; those with the fewest obstacles first. */
function closest(nodes: readonly NodeVerdict[]): NodeVerdict[] {
  const kinds = groupBy(nodes, ({ obstacles }) => obstacles.map(({ cause }) => cause).join('\n'));
  return [...kinds.values()]
    .flatMap((alike) => minBy(alike, ({ obstacles }) => sumOf(obstacles, ({ missing = 0 }) => missing)) ?? [])
    .sort((a, b) => a.obstacles.length - b.obstacles.length)
    .slice(0, MOST_NODES_TRIED);
}

function nodeOf({ cluster }: PendingPod, { name }: NodeVerdict): Node {
  return cluster.view.get('Node', name) as Node;
}

/** What is still in the way after the corrections sets what else is tried. */
function cheapestCure(pending: PendingPod, corrections: readonly Adjustment[], known?: Verdict): Cure | undefined {
  const { cluster, pod } = corrections.length > 0 ? adjusted(pending, corrections) : pending;
  const cures = closest((known ?? cluster.explain(pod)).nodes).flatMap(
    (near) => fewestOf(pending, [...corrections, ...adjustmentsFor(near.obstacles, pod, nodeOf(pending, near))]) ?? [],
  );
  // A cure that does without every correction may name a rule that exists only once it is corrected.
  const keepsCorrection = ({ adjustments }: Cure): boolean =>
    adjustments.some((adjustment) => corrections.includes(adjustment));
  return minBy(corrections.length > 0 ? cures.filter(keepsCorrection) : cures, ({ adjustments }) =>
    sumOf(adjustments, ({ price }) => price),
  );
}

function anotherLike(node: Node): Adjustment {
  const { name, labels } = node.metadata;
  const twin = `${name}-twin`;
  const zone = zoneOf(node);
  return {
    title: `add a node like ${name}${zone ? `, in its zone (${zone})` : ''}`,
    price: 0,
    editCluster(cluster): void {
      cluster.put(withMetadata(node, { name: twin, labels: { ...labels, [HOSTNAME_LABEL]: twin } }));
      const drivers = cluster.view.get('CSINode', name);
      if (drivers) cluster.put(withMetadata(drivers, { name: twin }));
      for (const daemon of cluster.view.podsOn(name).filter(isDaemonPod)) {
        cluster.put({
          ...withMetadata(daemon, { name: `${daemon.metadata.name}-twin` }),
          spec: { ...daemon.spec, nodeName: twin },
        } as Pod);
      }
    },
  };
}

/** The smallest change that makes the pod fit the nodes there are, and a new node that would take it as it is. */
export function smallestChanges(
  pending: PendingPod,
  verdict: Verdict,
  corrections: readonly Adjustment[],
): TriedChange[] {
  const cheapest =
    (corrections.length > 0 ? cheapestCure(pending, corrections) : undefined) ?? cheapestCure(pending, [], verdict);
  const models = closest(
    verdict.nodes.filter(({ obstacles }) => !obstacles.some(({ plugin }) => BORN_WITH.has(plugin))),
  );
  const addition = models
    .map((model) => anotherLike(nodeOf(pending, model)))
    .find((adjustment) => attempt(pending, [adjustment]));
  return [
    ...(cheapest ? [{ steps: cheapest.adjustments.map(({ title }) => title), node: cheapest.node }] : []),
    ...(addition ? [{ steps: [addition.title] }] : []),
  ];
}
