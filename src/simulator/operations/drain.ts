import { DONE, type Outcome } from '../../control/reconciler.ts';
import { event, type Writes, warning } from '../../control/writes.ts';
import { isDeleting, type Key, keyOf } from '../../kube/objects.ts';
import { isDaemonPod, isMirrorPod } from '../../kube/pods.ts';
import { formatDuration, SECOND } from '../../kube/time.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import { inEvictionOrder } from '../races.ts';
import type { Controller, World } from '../world.ts';
import { removeNode, setCordon } from './machines.ts';

/** kubectl's waits: between tries of a refused eviction, and between looks at an evicted pod. */
const EVICTION_RETRY = 5 * SECOND;
const DELETION_POLL = SECOND;

export interface Evictee {
  readonly key: Key;
  readonly uid: string | undefined;
  /** The API server's last refusal. Only a 429 is tried again. */
  readonly refused?: { readonly code: number; readonly message: string; readonly at: number };
}

export interface Drain {
  readonly node: Node;
  readonly startedAt: number;
  /** The pods that were there at the start and are not gone yet. */
  readonly remaining: readonly Evictee[];
  readonly finishedAt?: number;
  /** When the machine is taken away, drained or not. */
  readonly reclaimAt?: number;
}

const DRAINS = new Slot<Drain>();

export function drainOf(world: World, id: string): Drain | undefined {
  return world.memory(DRAINS).get(id);
}

export function isDrainable(pod: Pod): boolean {
  return !isDaemonPod(pod) && !isMirrorPod(pod);
}

/** As `kubectl drain --ignore-daemonsets --force --delete-emptydir-data`. Returns the drain's id. */
export function startDrain(world: World, node: Node, reclaimAt?: number): string {
  const { name } = node.metadata;
  const id = `${name} ${world.memory(DRAINS).size}`;
  setCordon(world, node, true);
  const remaining = inEvictionOrder(world, world.view.podsOn(name).filter(isDrainable)).map((pod) => ({
    key: keyOf(pod),
    uid: pod.metadata.uid,
  }));
  world.memory(DRAINS).set(id, { node, startedAt: world.now, remaining, reclaimAt });
  world.wake(drainController, id);
  return id;
}

/** Gives a drain up, with its pods where they are. */
export function abandonDrain(world: World, id: string): void {
  const drain = drainOf(world, id);
  if (drain) world.memory(DRAINS).set(id, { ...drain, remaining: [], finishedAt: world.now });
}

export function podOf(world: World, { key, uid }: Evictee): Pod | undefined {
  const pod = world.view.get('Pod', key);
  return pod?.metadata.uid === uid ? pod : undefined;
}

function* tryEviction(world: World, evictee: Evictee, pod: Pod): Writes<Evictee> {
  const { refused, ...plain } = evictee;
  if (isDeleting(pod)) return plain;
  if (refused && (refused.code !== 429 || world.now < refused.at + EVICTION_RETRY)) return evictee;
  const reply = yield { verb: 'evict', object: pod };
  if (reply.ok) {
    yield event(pod, 'Evicted', `${pod.metadata.name} is evicted from ${pod.spec.nodeName}`);
    return plain;
  }
  if (!refused) {
    const why = reply.message
      .replace(/^Cannot evict pod as it would violate .*?\. The /, 'the ')
      .replace(/ currently$/, '');
    yield warning(pod, 'EvictionRefused', `${pod.metadata.name} may not be evicted: ${why}`);
  }
  return { ...plain, refused: { code: reply.code, message: reply.message, at: world.now } };
}

function* proceed(world: World, drain: Drain): Writes<Drain> {
  const remaining: Evictee[] = [];
  for (const evictee of drain.remaining) {
    const pod = podOf(world, evictee);
    const tried = pod && (yield* tryEviction(world, evictee, pod));
    if (tried && podOf(world, tried)) remaining.push(tried);
  }
  if (remaining.length > 0) return { ...drain, remaining };
  yield event(
    drain.node,
    'Drained',
    `${drain.node.metadata.name} is drained after ${formatDuration(world.now - drain.startedAt)}`,
  );
  world.touch();
  return { ...drain, remaining, finishedAt: world.now };
}

export const drainController: Controller = {
  name: 'drain',
  triggers: [],
  *reconcile(id, world): Writes<Outcome> {
    let drain = drainOf(world, id);
    if (!drain) return DONE;
    const { reclaimAt = Number.POSITIVE_INFINITY } = drain;
    if (world.now >= reclaimAt) {
      const node = world.view.get('Node', drain.node.metadata.name);
      if (node && node.metadata.uid === drain.node.metadata.uid) removeNode(world, node);
      abandonDrain(world, id);
      return DONE;
    }
    if (drain.finishedAt === undefined) {
      drain = yield* proceed(world, drain);
      world.memory(DRAINS).set(id, drain);
    }
    if (drain.finishedAt !== undefined) return Number.isFinite(reclaimAt) ? { next: 'at', at: reclaimAt } : DONE;
    const retries = drain.remaining.flatMap(({ refused }) =>
      refused?.code === 429 ? refused.at + EVICTION_RETRY : [],
    );
    // A retry that was not yet due on this run must not be parked: what woke the drain may let it through.
    const owed = retries.filter((at) => at < world.now + EVICTION_RETRY);
    return {
      next: 'poll',
      every: retries.length > 0 ? EVICTION_RETRY : DELETION_POLL,
      orAt: Math.min(reclaimAt, ...owed),
    };
  },
};
