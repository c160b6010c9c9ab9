import { joiner } from '../collections/joiner.ts';
import { nameSuffix } from '../collections/random.ts';
import { type Reply, refusal, type Write } from '../control/writes.ts';
import { withDefaults } from '../kube/defaults.ts';
import { isEqual } from '../kube/json.ts';
import { isKind, type Kind, kindOf } from '../kube/kinds.ts';
import { isDeleting, keyFor, withMetadata } from '../kube/objects.ts';
import { PodMetadata } from '../kube/pod-metadata.ts';
import { isFinished, podOf } from '../kube/pods.ts';
import { formatTimestamp, parseTimestamp, SECOND } from '../kube/time.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { admit } from './admission.ts';
import { evict } from './eviction.ts';
import { Slot } from './memory.ts';
import { uidFor } from './uids.ts';
import type { World } from './world.ts';

type Stored = KubeObject & { spec?: unknown; status?: unknown };

/** Counted for each prefix, so that one workload's names do not depend on what the others do. */
const NAMES_MADE = new Slot<number>();
const seriesOf = joiner('/');
const LONGEST_PREFIX = 58;
const DEFAULT_GRACE_SECONDS = 30;
/** Only simulated controllers can remove a finalizer, so the others' are taken to be lifted at once. */
const SIMULATED_FINALIZER = /^batch\.kubernetes\.io\/|stowage\.dev\//;

export function isHeldByFinalizer({ metadata }: KubeObject): boolean {
  return metadata.finalizers?.some((finalizer) => SIMULATED_FINALIZER.test(finalizer)) ?? false;
}

function generateName(world: World, object: KubeObject): string {
  const { namespace, generateName: prefix = '' } = object.metadata;
  const made = world.memory(NAMES_MADE);
  const series = namespace ? seriesOf(namespace, prefix) : prefix;
  for (let count = made.get(series) ?? 0; ; count++) {
    const name = prefix.slice(0, LONGEST_PREFIX) + nameSuffix(series, 5, count);
    if (world.view.get(kindOf(object) as Kind, keyFor(namespace, name))) continue;
    made.set(series, count + 1);
    return name;
  }
}

/** A copy under the next resourceVersion. Until it is stored, it and its metadata may be changed. */
export function nextVersion<T extends KubeObject>(world: World, object: T): T {
  const resourceVersion = String(world.revision + 1);
  if (!isKind(object, 'Pod')) return withMetadata(object, { resourceVersion });
  return podOf(new PodMetadata(object.metadata, resourceVersion), object.spec, object.status) as KubeObject as T;
}

function store(world: World, object: KubeObject): Reply {
  world.put(object);
  return { ok: true, object };
}

function create(world: World, object: KubeObject): Reply {
  const admitted = admit(world, object);
  if (!admitted.ok) return admitted;
  const given = object.metadata.name;
  if (given && world.view.current(object))
    return refusal(409, `${object.kind.toLowerCase()} "${given}" already exists`);
  const created = nextVersion(world, admitted.object);
  const { metadata } = created;
  metadata.name = given || generateName(world, object);
  metadata.uid = uidFor(world.revision + 1);
  metadata.generation = 1;
  metadata.creationTimestamp = formatTimestamp(world.now);
  return store(world, created);
}

function update(world: World, current: Stored, object: Stored): Reply {
  const {
    uid,
    generation = 1,
    creationTimestamp,
    deletionTimestamp,
    deletionGracePeriodSeconds,
    resourceVersion,
  } = current.metadata;
  const kept = { uid, generation, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds, resourceVersion };
  const updated: Stored = withMetadata({ ...withDefaults(object), status: current.status }, kept);
  if (isEqual(updated, current)) return { ok: true, object: current };
  if (isDeleting(updated) && !deletionGracePeriodSeconds && !isHeldByFinalizer(updated)) {
    world.remove(current);
    return { ok: true, object: updated };
  }
  const next = nextVersion(world, updated);
  if (!isEqual(updated.spec, current.spec)) next.metadata.generation = generation + 1;
  return store(world, next);
}

function updateStatus(world: World, current: Stored, { status }: Stored): Reply {
  if (isEqual(status, current.status)) return { ok: true, object: current };
  const next = nextVersion(world, current);
  next.status = status;
  return store(world, next);
}

/** When a pod that is being deleted was told to stop: its deletionTimestamp is the end of the grace period. */
export function deletedAt({ metadata }: KubeObject): number {
  return (parseTimestamp(metadata.deletionTimestamp) ?? 0) - (metadata.deletionGracePeriodSeconds ?? 0) * SECOND;
}

export function deleteObject(world: World, current: KubeObject, gracePeriodSeconds?: number): Reply {
  const running = isKind(current, 'Pod') && current.spec.nodeName !== undefined && !isFinished(current);
  const grace = running
    ? (gracePeriodSeconds ?? current.spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS)
    : 0;
  if (grace === 0 && !isHeldByFinalizer(current)) world.remove(current);
  else if (!isDeleting(current) || grace < (current.metadata.deletionGracePeriodSeconds ?? 0)) {
    const since = isDeleting(current) ? deletedAt(current) : world.now;
    const next = nextVersion(world, current);
    next.metadata.deletionTimestamp = formatTimestamp(since + grace * SECOND);
    next.metadata.deletionGracePeriodSeconds = grace;
    return store(world, next);
  }
  return { ok: true, object: current };
}

/** Carries out one write as kube-apiserver would. */
export function serve(world: World, write: Write): Reply {
  const { object } = write;
  if (write.verb === 'create') return create(world, object);
  if (write.verb === 'event') {
    world.emit(object, write.reason, write.message, write.warning);
    return { ok: true, object };
  }
  const current = world.view.current(object);
  if (!current) return refusal(404, `${object.kind.toLowerCase()} "${object.metadata.name}" not found`);
  const { uid, resourceVersion } = object.metadata;
  const guarded =
    write.verb === 'update' || write.verb === 'updateStatus' || (write.verb === 'delete' && write.ifUnchanged);
  if (
    (uid && uid !== current.metadata.uid) ||
    (guarded && resourceVersion && resourceVersion !== current.metadata.resourceVersion)
  ) {
    return refusal(409, 'the object has been modified; please apply your changes to the latest version and try again');
  }
  switch (write.verb) {
    case 'update':
      return update(world, current, object);
    case 'updateStatus':
      return updateStatus(world, current, object);
    case 'delete':
      return deleteObject(world, current, write.gracePeriodSeconds);
    case 'evict':
      return evict(world, current as typeof write.object);
  }
}
