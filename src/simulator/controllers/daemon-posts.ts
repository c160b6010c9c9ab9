// A DaemonSet's rollout takes a step for each node. Looking at every node's pods at each step would make its cost grow
// with the square of the nodes, so only the nodes whose pods have changed are looked at again.

import { memoize } from '../../collections/lists.ts';
import { daemonPodsOn, shouldRunOn } from '../../control/daemon-sets.ts';
import type { Change } from '../../control/view.ts';
import { hasOtherController } from '../../kube/objects.ts';
import { daemonNodeOf, isActive, isReady } from '../../kube/pods.ts';
import type { DaemonSet, Pod } from '../../kube/types/index.ts';
import type { Observer, World } from '../world.ts';
import { availableAt } from './pod-control.ts';
import { revisionsOf } from './revisions.ts';

export interface DaemonPod {
  readonly pod: Pod;
  readonly isReady: boolean;
  readonly availableAt: number;
}

/** One node that should run the daemon, with its active pods. */
export interface Post {
  readonly node: string;
  readonly old: DaemonPod | undefined;
  readonly latest: DaemonPod | undefined;
}

export interface Posts {
  /** In the order of the nodes. */
  readonly posts: readonly Post[];
  /** The active pods of earlier templates on the nodes that should run none. */
  readonly strays: readonly Pod[];
}

interface Known {
  readonly spec: DaemonSet['spec'];
  readonly posts: Post[];
  readonly positions: ReadonlyMap<string, number>;
  /** The nodes on which a daemon's pod has changed since. */
  readonly stale: Set<string>;
}

/** The posts of each DaemonSet that was asked about, kept in step with one world. */
class PostWatch implements Observer {
  private readonly known = new Map<string | undefined, Known>();

  constructor(private readonly world: World) {
    world.observers.push(this);
  }

  /** Valid until the next call. */
  postsOf(set: DaemonSet): Posts {
    const { view } = this.world;
    const { isLatest } = revisionsOf(this.world, set);
    const described = (pod: Pod | undefined): DaemonPod | undefined =>
      pod && { pod, isReady: isReady(pod), availableAt: availableAt(pod, set.spec.minReadySeconds) };
    const postOn = (node: string): Post => {
      const pods = daemonPodsOn(view, set, node).filter((pod) => isActive(pod) && !hasOtherController(pod, set));
      return { node, old: described(pods.find((pod) => !isLatest(pod))), latest: described(pods.find(isLatest)) };
    };
    const known = this.known.get(set.metadata.uid);
    if (known?.spec === set.spec && [...known.stale].every((node) => known.positions.has(node))) {
      for (const node of known.stale) known.posts[known.positions.get(node) as number] = postOn(node);
      known.stale.clear();
      return { posts: known.posts, strays: [] };
    }
    const posts = view.list('Node').flatMap((node) => (shouldRunOn(set, node) ? postOn(node.metadata.name) : []));
    const positions = new Map(posts.map(({ node }, position) => [node, position]));
    this.known.set(set.metadata.uid, { spec: set.spec, posts, positions, stale: new Set() });
    const strays = view
      .controlledBy('Pod', set)
      .filter((pod) => isActive(pod) && !positions.has(daemonNodeOf(pod) ?? '') && !isLatest(pod));
    return { posts, strays };
  }

  changed({ kind, before, after }: Change): void {
    if (kind === 'Node') this.known.clear();
    if (kind !== 'Pod' || this.known.size === 0) return;
    for (const pod of [before, after] as (Pod | undefined)[]) {
      const node = pod && daemonNodeOf(pod);
      if (node !== undefined) for (const { stale } of this.known.values()) stale.add(node);
    }
  }
}

export const postWatch = memoize((world: World): PostWatch => new PostWatch(world));
