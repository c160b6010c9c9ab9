import { admitPod } from '../../control/admission/index.ts';
import { shouldRunOn } from '../../control/daemon-sets.ts';
import type { Change } from '../../control/view.ts';
import { withMetadata } from '../../kube/objects.ts';
import type { KubeObject, Node, Pod } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import { daemonPod } from '../controllers/daemon-pods.ts';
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
    this.journal.push(this.cluster.put(node));
    for (const set of view.list('DaemonSet').filter((candidate) => shouldRunOn(candidate, node))) {
      const reply = admitPod(withMetadata(daemonPod(set, name, ''), { name: `${set.metadata.name}-${name}` }), view);
      if (reply.ok) this.place(reply.object, (candidate) => candidate === name);
    }
  }

  remove(object: KubeObject): void {
    this.journal.push(this.cluster.remove(object));
  }

  /** Binds the pod to the first node that fits and is allowed, and returns its name. */
  place(pod: Pod, isAllowed: (node: string) => boolean = () => true): string | undefined {
    const node = this.cluster.firstFit(pod, isAllowed);
    if (node !== undefined) this.journal.push(...this.cluster.bind(pod, node));
    return node;
  }
}
