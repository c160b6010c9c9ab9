import { shouldRunOn } from '../../control/daemon-sets.ts';
import type { Change } from '../../control/view.ts';
import { withFields } from '../../kube/json.ts';
import { podOf } from '../../kube/pods.ts';
import type { KubeObject, Node, Pod } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import { admitLikeSiblings } from '../admission.ts';
import { daemonPod } from '../controllers/daemon-pods.ts';
import { BOOTING } from '../node-groups/instances.ts';
import type { World } from '../world.ts';

/** A copy of the cluster on which an autoscaler tries things out. Undoing is cheaper than a fork for each try. */
export class ClusterSimulation {
  readonly cluster: Cluster;
  private readonly journal: Change[] = [];

  constructor(world: World) {
    this.cluster = world.cluster.fork();
  }

  /** Returns a function that undoes all that is done from now on. */
  checkpoint(): () => void {
    const { length } = this.journal;
    return () => {
      for (const { before, after } of this.journal.splice(length).reverse()) {
        if (before) this.cluster.put(before);
        else if (after) this.cluster.remove(after);
      }
    };
  }

  /** Adds a node, with the pods that the DaemonSets would put on it. */
  addNode(node: Node): void {
    const { view } = this.cluster;
    const { name } = node.metadata;
    const isKnown = view.get('Node', name) !== undefined;
    this.put(node);
    if (isKnown) return;
    for (const set of view.list('DaemonSet').filter((candidate) => shouldRunOn(candidate, node))) {
      const reply = admitLikeSiblings(view, daemonPod(set, name, '', `${set.metadata.name}-${name}`));
      if (reply.ok) this.place(reply.object, (candidate) => candidate === name);
    }
  }

  put(object: KubeObject): void {
    this.journal.push(this.cluster.put(object));
  }

  bind(pod: Pod, node: string): void {
    this.journal.push(...this.cluster.bind(pod, node));
  }

  remove(object: KubeObject): void {
    this.journal.push(this.cluster.remove(object));
  }

  /** Binds the pod to the first node that fits and is allowed, and returns its name. */
  place(pod: Pod, isAllowed: (node: string) => boolean = () => true): string | undefined {
    const node = this.cluster.firstFit(pod, isAllowed);
    if (node !== undefined) this.bind(pod, node);
    return node;
  }
}

/** The cluster as it will be when the nodes that are booting have joined. */
export function upcomingCluster(world: World): ClusterSimulation {
  const simulation = new ClusterSimulation(world);
  for (const { node } of world.memory(BOOTING).values()) simulation.addNode(node);
  return simulation;
}

/** The pod as its successor would wait for a node. */
export function unbound({ metadata, spec, status }: Pod): Pod {
  return podOf(metadata, withFields(spec, { nodeName: undefined }), status);
}

/** Adds the node, and says what would keep the pod off it, as in `would not do: it has the taint x`. */
export function obstacleOnNewNode(simulation: ClusterSimulation, pod: Pod, node: Node): string | undefined {
  simulation.addNode(node);
  const { nodes } = simulation.cluster.explain(pod);
  const [obstacle] = nodes.find(({ name }) => name === node.metadata.name)?.obstacles ?? [];
  return obstacle && (obstacle.everywhere ? `would not help: ${obstacle.cause}` : `would not do: it ${obstacle.cause}`);
}
