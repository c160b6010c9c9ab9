import { countOf, sumOf } from '../../collections/lists.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { isEqual } from '../../kube/json.ts';
import { isActive } from '../../kube/pods.ts';
import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import type { Node } from '../../kube/types/index.ts';
import { type Demand, demandsOf, demandsOfPods } from '../../simulator/built-in/demands.ts';
import { fitCluster } from '../../simulator/built-in/fit.ts';
import { DEFAULT_ZONES, nodesByPool, sizeOf } from '../../simulator/built-in/nodes.ts';
import type { BuiltInCluster } from '../../simulator/built-in/schema.ts';
import { describesNodes, planOf } from '../../simulator/loading/plan.ts';
import type { Progress } from '../../simulator/progress.ts';
import type { Order } from '../../simulator/settings.ts';
import type { World } from '../../simulator/world.ts';
import { workloadsIn } from '../../workloads/index.ts';
import { lacksOnlyRoom } from '../observing/room.ts';
import type { SharedPlay } from './shared.ts';
import { Stage } from './stage.ts';

/** With one node in a zone, a new pod lands beside the old one's disk, which hides that it could not attach elsewhere. */
const NODES_A_ZONE = 2;
/** Leaves room for the pods of a drained node, and for a surge. */
const FULLEST = 2 / 3;
export const MOST_FITTED_NODES = 2000;
const MOST_ROUNDS = 12;

/** The share of the node's scarcest resource that is taken. */
function fullness({ view }: World, { metadata, status }: Node): number {
  const pods = view.podsOn(metadata.name).filter(isActive);
  const shares = Object.entries(status?.allocatable ?? {}).map(([resource, offered]) => {
    const taken = sumOf(pods, ({ spec }) => (resource === 'pods' ? 1 : (podRequests(spec).get(resource) ?? 0)));
    return taken / amountOf(resource, offered);
  });
  return Math.max(0, ...shares);
}

/** By how many times the cluster should grow, so that every pod finds a node and some room is left. */
function growthOf(world: World, cluster: BuiltInCluster): number {
  const pods = world.view.list('Pod').filter(isActive);
  const waiting = pods.filter(({ spec }) => !spec.nodeName);
  const samples = new Map(waiting.map((pod) => [pod.spec, pod]));
  if ([...samples.values()].some((pod) => lacksOnlyRoom(world, pod, cluster)))
    return Math.max(
      2,
      pods.length /
        Math.max(
          1,
          countOf(pods, ({ spec }) => spec.nodeName !== undefined),
        ),
    );
  const loads = nodesByPool(cluster).map((nodes) => sumOf(nodes, (node) => fullness(world, node)) / nodes.length);
  return Math.max(...loads) / FULLEST;
}

/**
 * Deploys the input. If it has no nodes, the built-in cluster is fitted to it: first to the manifests, then to the pods
 * that turn out to be Pending, until they all have a place. `--nodes` fixes the count, and nothing else.
 */
export function deployFitted(inputs: Inputs, order: Order, progress?: Progress, shared?: SharedPlay): Stage {
  const deploy = (builtInCluster?: BuiltInCluster): Stage =>
    Stage.deploy(planOf(inputs, { races: order.races, builtInCluster }), order, progress, shared);
  if (describesNodes(inputs)) return deploy();
  const written = demandsOf([...inputs.existing, ...inputs.applied]);
  const learnt: Demand[] = [];
  let [shape, nodes, hasSpread] = [fitCluster(written), 0, false];
  for (let round = 1; ; round++) {
    const zones = (shape.zones ?? DEFAULT_ZONES).length;
    nodes = Math.min(MOST_FITTED_NODES, Math.max(NODES_A_ZONE, Math.ceil(nodes / zones)) * zones);
    const cluster = { nodes: inputs.builtInNodes ?? nodes, ...shape };
    const stage = deploy(cluster);
    if (round === MOST_ROUNDS) return stage;
    const { view } = stage.world;
    // An operator's own workloads are in no manifest.
    const made = workloadsIn(view).filter(({ metadata }) => round === 1 && metadata.ownerReferences);
    learnt.push(...demandsOfPods(view.list('Pod')), ...demandsOf(made));
    const refitted = fitCluster([...written, ...learnt]);
    if (!isEqual(refitted, shape)) {
      shape = refitted;
      continue;
    }
    const growth = inputs.builtInNodes === undefined && nodes < MOST_FITTED_NODES ? growthOf(stage.world, cluster) : 1;
    // Daemons fill a new node as much as an old one, so a cluster that is merely full grows only once.
    if (growth <= 1 || (growth < 2 && hasSpread)) return stage;
    hasSpread = growth < 2;
    nodes = sizeOf(cluster) * growth;
  }
}
