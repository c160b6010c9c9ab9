import { groupBy } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { nameOf } from '../../drills/observing/subjects.ts';
import { troublesOf } from '../../drills/observing/trouble.ts';
import { HOSTNAME_LABEL, zoneOf } from '../../kube/nodes.ts';
import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import { selectsNode } from '../../kube/selectors.ts';
import { isTolerated, repellingTaint } from '../../kube/taints.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import { allocatableOf } from '../../scheduler/cache/snapshot.ts';
import { nextNodes } from '../../simulator/built-in/nodes.ts';
import type { BuiltInCluster } from '../../simulator/built-in/schema.ts';
import { settleLimit } from '../../simulator/deploy.ts';
import { applyObject } from '../../simulator/loading/apply.ts';
import { groupOfNode } from '../../simulator/node-groups/nodes.ts';
import { lastingTaints } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { applying } from '../transition.ts';

const MOST_ADDED = 200;
/** Of the kinds of node that are tried, and of new nodes in a row that may stay empty: one for each of three zones. */
const MOST_TRIES = 3;
/** A new node of the same kind would have these obstacles too. It gets no ResourceSlice, and so has no device to claim. */
const BORN_WITH = new Set(['NodeAffinity', 'VolumeZone', 'VolumeBinding', 'DynamicResources']);

function twinOf(model: Node, number: number): Node {
  const name = `${model.metadata.name}-twin-${number}`;
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { ...model.metadata.labels, [HOSTNAME_LABEL]: name } },
    spec: { taints: lastingTaints(model) },
    status: { allocatable: model.status?.allocatable },
  };
}

/** The nodes that the pod's pool of the built-in cluster would get next, by their number from 1. */
function nextIn(builtIn: BuiltInCluster, { spec }: Pod): (number: number) => Node | undefined {
  const suitable = nextNodes(builtIn, MOST_ADDED).filter(
    (node) => selectsNode(spec, node) && !repellingTaint(node, spec.tolerations),
  );
  return (number) => suitable[number - 1];
}

/** Adds nodes to the cluster in which the pods are stuck, until none is. Nothing if the new nodes stay empty. */
function nodesNeeded(symptom: Symptom, nodeNumbered: (number: number) => Node | undefined): Node[] {
  const { subject, trial } = symptom.observation;
  const world = symptom.world.fork();
  const added: Node[] = [];
  for (let number = 1, unused = 0; added.length < MOST_ADDED && unused < MOST_TRIES; number++) {
    const node = nodeNumbered(number);
    if (!node) break;
    if (trial.before.view.get('Node', node.metadata.name)) continue;
    const stuck = new Set(troublesOf(world, subject).map(({ pod }) => pod?.metadata.uid));
    added.push(node);
    applyObject(world, node);
    world.settle(settleLimit(world));
    const left = troublesOf(world, subject);
    if (left.length === 0) return added;
    unused = left.filter(({ pod }) => stuck.has(pod?.metadata.uid)).length < stuck.size ? 0 : unused + 1;
  }
  return [];
}

function adding(nodes: readonly Node[], kind = ''): Proposal {
  const titleFor = (count: number): string => `add ${count === 1 ? 'a node' : counted(count, 'node')}${kind}`;
  const tally = { count: nodes.length, titleFor };
  return {
    title: titleFor(nodes.length),
    tally,
    price: PRICE.outlay,
    edits: [],
    manual: { actions: nodes.map(applying) },
  };
}

function isLargeEnough(node: Node, { spec }: Pod): boolean {
  return [...podRequests(spec)].every(([name, amount]) => amount <= amountOf(name, allocatableOf(node)[name] ?? 0));
}

/** One node of each kind, in each zone, of which a new one might take the pod. */
function modelsOf({ refusals, observation }: Symptom, pod: Pod): Node[] {
  const hopeful = refusals.flatMap(({ name, obstacles }) => {
    const node = observation.trial.before.view.get('Node', name);
    const barred = obstacles.some(
      ({ plugin, taint }) =>
        BORN_WITH.has(plugin) || (node && lastingTaints(node).some(({ key }) => key === taint?.key)),
    );
    return node && !barred && isLargeEnough(node, pod) ? node : [];
  });
  const kinds = groupBy(hopeful, (node) => JSON.stringify([zoneOf(node), node.status?.allocatable]));
  return [...kinds.values()].flatMap((alike) => alike.slice(0, 1)).slice(0, MOST_TRIES);
}

function growing(symptom: Symptom, model: Node, nodes: readonly Node[]): Proposal {
  const group = groupOfNode(symptom.world, model);
  const max = (group?.spec.autoscale?.max ?? 0) + nodes.length;
  const edits = group?.spec.autoscale ? symptom.setOn(group, [['spec', 'autoscale', 'max'], max]) : [];
  if (group && edits.length > 0) {
    // The NodeGroup only describes the pool, so the edit alone would hide the fault.
    const manual = { text: 'Raise it in your autoscaler too.', actions: [] };
    return { title: `let the group ${group.metadata.name} grow to ${max} nodes`, price: PRICE.outlay, edits, manual };
  }
  const zone =
    symptom.obstacles('VolumeBinding').length +
      symptom.obstacles('VolumeZone').length +
      symptom.obstacles('PodTopologySpread').length >
      0 && zoneOf(model);
  return adding(nodes, ` like ${model.metadata.name}${zone ? ` in ${zone}` : ''}`);
}

export function* moreNodes(symptom: Symptom): Iterable<Proposal> {
  // A daemon's pod belongs to its node.
  if (symptom.trouble?.kind !== 'no-room' || symptom.kind?.role === 'daemon') return;
  const models = modelsOf(symptom, symptom.trouble.pod);
  const { builtIn } = symptom;
  for (const model of builtIn ? models.slice(0, 1) : models) {
    const nodes = nodesNeeded(
      symptom,
      builtIn ? nextIn(builtIn, symptom.trouble.pod) : (number) => twinOf(model, number),
    );
    if (nodes.length === 0) continue;
    yield builtIn ? adding(nodes) : growing(symptom, model, nodes);
    return;
  }
}

/** Replicas that have only one node to run on cannot be spread until there is another. */
export function* secondNode(symptom: Symptom): Iterable<Proposal> {
  const { pod, observation } = symptom;
  if (!symptom.is('node-loss-outage', 'drain-outage') || symptom.replicas < 2 || !pod) return;
  const [only, other] = symptom.nodes.filter(
    (node) =>
      selectsNode(pod.spec, node) && lastingTaints(node).every((taint) => isTolerated(taint, pod.spec.tolerations)),
  );
  if (!only || other) return;
  const next = symptom.builtIn ? nextIn(symptom.builtIn, pod)(1) : twinOf(only, 1);
  if (!next) return;
  const proposal = adding([next], symptom.builtIn ? '' : ` like ${only.metadata.name}`);
  const text = `First ${proposal.title}, and then replace the pods of ${nameOf(observation.subject)}.`;
  yield { ...proposal, manual: { ...proposal.manual, text, restarts: observation.subject } };
}
