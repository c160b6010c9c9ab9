import { DONE, type Outcome } from '../../../control/reconciler.ts';
import { event, remove, update, type Writes, warning } from '../../../control/writes.ts';
import { isDeleting } from '../../../kube/objects.ts';
import { isFinished } from '../../../kube/pods.ts';
import { withTaint } from '../../../kube/taints.ts';
import { parseDuration, SECOND } from '../../../kube/time.ts';
import type { Node, Pod } from '../../../kube/types/index.ts';
import { Slot } from '../../memory.ts';
import { BOOTING, requestNode } from '../../node-groups/instances.ts';
import { groupNameOf } from '../../node-groups/nodes.ts';
import { isDrainable } from '../../operations/drain.ts';
import { removeNode, withoutTaint } from '../../operations/machines.ts';
import type { Controller, World } from '../../world.ts';
import { annotationBlocker, DISRUPTED_TAINT, isEvictable } from './blockers.ts';

interface Termination {
  /** The nodes that must join before the first eviction. */
  readonly awaits: readonly string[];
  /** The pool's `terminationGracePeriod`, which is infinite if it has none. */
  readonly gracePeriod: number;
  readonly drainsSince?: number;
}

/** The nodes that Karpenter is taking away, by name. */
export const TERMINATIONS = new Slot<Termination>();
/** Pods of these classes are evicted last, since the others may need them while they stop. */
const CRITICAL_CLASSES = ['system-cluster-critical', 'system-node-critical'];

export function gracePeriodOf({ view }: World, node: Node): number {
  const text = view.get('NodePool', groupNameOf(node) ?? '')?.spec.template?.spec?.terminationGracePeriod;
  return parseDuration(text ?? '') ?? Number.POSITIVE_INFINITY;
}

/** Taints the nodes, launches their replacements, and drains once those have joined. It never waits for new pods. */
export function terminate(
  world: World,
  nodes: readonly Node[],
  replacements: readonly Node[],
  why: string,
  waits = true,
): void {
  const names = nodes.map(({ metadata }) => metadata.name);
  for (const replacement of replacements) requestNode(world, replacement, `in place of ${names.join(', ')}`);
  const awaits = waits ? replacements.map(({ metadata }) => metadata.name) : [];
  for (const node of nodes) {
    const { name } = node.metadata;
    world.emit(node, 'ScaleDown', `Karpenter removes ${name}: ${why}`);
    world.perform(update(withTaint(node, DISRUPTED_TAINT)));
    world.memory(TERMINATIONS).set(name, { awaits, gracePeriod: gracePeriodOf(world, node) });
    world.wake(terminationController, name);
  }
}

/** A pod is deleted its own grace period before the deadline, so that it has stopped by then. */
function forcedAt(pod: Pod, deadline: number): number {
  return deadline - (pod.spec.terminationGracePeriodSeconds ?? 30) * SECOND;
}

function* evictNext(world: World, pods: readonly Pod[], deadline: number): Writes<void> {
  const ordinary = pods.filter(({ spec }) => !CRITICAL_CLASSES.includes(spec.priorityClassName ?? ''));
  for (const pod of pods.filter((each) => !isDeleting(each))) {
    const { name } = pod.metadata;
    const isItsTurn = ordinary.length === 0 || ordinary.includes(pod);
    const reply = isItsTurn && !annotationBlocker(pod, world.now) ? yield { verb: 'evict', object: pod } : undefined;
    if (reply?.ok) yield event(pod, 'Evicted', `${name} is evicted from ${pod.spec.nodeName}`);
    else if (world.now >= forcedAt(pod, deadline)) {
      yield warning(
        pod,
        'ForcedOut',
        `${name} is deleted, since the terminationGracePeriod of its node is running out`,
      );
      yield remove(pod);
    } else if (isItsTurn)
      yield warning(pod, 'EvictionRefused', `${name} may not be evicted yet, and Karpenter waits for it`);
  }
}

export const terminationController: Controller = {
  name: 'karpenter termination',
  triggers: [],
  *reconcile(name, world): Writes<Outcome> {
    const terminations = world.memory(TERMINATIONS);
    const [node, termination] = [world.view.get('Node', name), terminations.get(name)];
    if (!node || !termination) {
      terminations.delete(name);
      return DONE;
    }
    const { awaits, gracePeriod, drainsSince = world.now } = termination;
    if (awaits.some((other) => world.memory(BOOTING).has(other))) return { next: 'poll', every: SECOND };
    if (awaits.some((other) => !world.view.get('Node', other))) {
      yield warning(node, 'ScaleDownFailed', `${name} stays: its replacement did not join`);
      yield* update(withoutTaint(node, DISRUPTED_TAINT.key));
      terminations.delete(name);
      return DONE;
    }
    terminations.set(name, { awaits: [], gracePeriod, drainsSince });
    const deadline = drainsSince + gracePeriod;
    const holds = (pod: Pod): boolean => isEvictable(pod) || (isDeleting(pod) && isDrainable(pod) && !isFinished(pod));
    const pods = world.view.podsOn(name).filter(holds);
    if (pods.length === 0 || world.now >= deadline) {
      terminations.delete(name);
      removeNode(world, node);
      return DONE;
    }
    yield* evictNext(world, pods, deadline);
    const due = pods.flatMap((pod) => [forcedAt(pod, deadline), annotationBlocker(pod, world.now)?.until ?? deadline]);
    return { next: 'poll', every: SECOND, orAt: Math.min(deadline, ...due.filter((time) => time > world.now)) };
  },
};
