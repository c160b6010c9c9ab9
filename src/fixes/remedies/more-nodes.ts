import { groupBy } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { troublesOf } from '../../drills/trouble.ts';
import { HOSTNAME_LABEL, zoneOf } from '../../kube/nodes.ts';
import { taintsOf } from '../../kube/taints.ts';
import type { Node } from '../../kube/types/index.ts';
import { settleLimit } from '../../simulator/deploy.ts';
import { applyObject } from '../../simulator/loading/apply.ts';
import { builtInNode } from '../../simulator/loading/built-in.ts';
import { groupOfNode } from '../../simulator/node-groups/nodes.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { applying } from '../transition.ts';

const MOST_ADDED = 200;
const MOST_MODELS = 3;
/** A new node of the same kind would have these obstacles too. */
const BORN_WITH = new Set(['NodeAffinity', 'VolumeZone', 'VolumeBinding']);

function twinOf(model: Node, number: number): Node {
  const name = `${model.metadata.name}-twin-${number}`;
  const taints = taintsOf(model).filter(({ key }) => !key.startsWith('node.kubernetes.io/'));
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { ...model.metadata.labels, [HOSTNAME_LABEL]: name } },
    spec: { taints },
    status: { allocatable: model.status?.allocatable },
  };
}

/** Adds nodes to the cluster in which the pods are stuck, until none is. Nothing if three in a row stay empty. */
function nodesNeeded(symptom: Symptom, nodeNumbered: (number: number) => Node): Node[] {
  const { subject } = symptom.observation;
  const world = symptom.world.fork();
  const added: Node[] = [];
  for (let number = 1, unused = 0; added.length < MOST_ADDED && unused < MOST_MODELS; number++) {
    const node = nodeNumbered(number);
    if (symptom.observation.trial.before.view.get('Node', node.metadata.name)) continue;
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

function adding(nodes: readonly Node[], kind: string): Proposal[] {
  if (nodes.length === 0) return [];
  const what = `${nodes.length === 1 ? 'a node' : counted(nodes.length, 'node')}${kind}`;
  const actions = nodes.map(applying);
  return [{ title: `add ${what}`, price: PRICE.outlay, edits: [], manual: { actions } }];
}

/** One node of each kind, in each zone, of which a new one might take the pod. */
function modelsOf(symptom: Symptom): Node[] {
  const { view } = symptom.observation.trial.before;
  const hopeful = symptom.refusals
    .filter(
      ({ obstacles }) =>
        !obstacles.some(
          ({ plugin, taint }) => BORN_WITH.has(plugin) || (taint && !taint.key.startsWith('node.kubernetes.io/')),
        ),
    )
    .flatMap(({ name }) => view.get('Node', name) ?? []);
  const kinds = groupBy(hopeful, (node) => JSON.stringify([zoneOf(node), node.status?.allocatable]));
  return [...kinds.values()].flatMap((alike) => alike.slice(0, 1));
}

export function* moreNodes(symptom: Symptom): Iterable<Proposal> {
  // A daemon's pod belongs to its node.
  if (symptom.trouble?.kind !== 'no-room' || symptom.workload?.kind === 'DaemonSet') return;
  const models = modelsOf(symptom).slice(0, MOST_MODELS);
  if (
    models.length > 0 &&
    symptom.nodes.every(
      ({ metadata }, i) =>
        metadata.name === builtInNode(i + 1).metadata.name && !symptom.draft.written(`Node:${metadata.name}`),
    )
  ) {
    yield* adding(nodesNeeded(symptom, builtInNode), '');
    return;
  }
  for (const model of models) {
    const [group, zone] = [groupOfNode(symptom.world, model), zoneOf(model)];
    const kind = `${group ? ` to the group ${group.metadata.name}` : ` like ${model.metadata.name}`}${zone ? ` in ${zone}` : ''}`;
    const [proposal] = adding(
      nodesNeeded(symptom, (number) => twinOf(model, number)),
      kind,
    );
    if (!proposal) continue;
    yield proposal;
    return;
  }
}
