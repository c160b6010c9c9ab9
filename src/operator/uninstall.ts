import { setTimeout as sleep } from 'node:timers/promises';
import type { Write } from '../control/writes.ts';
import { UnansweredError } from '../kube/errors.ts';
import { identityOf, isDeleting, keyFor, referenceTo } from '../kube/objects.ts';
import { SECOND } from '../kube/time.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import type { Connection } from '../live/connection.ts';
import { isDetached } from '../policies/start-before-evict/detachment.ts';
import { dispensableAt } from '../policies/start-before-evict/progress.ts';
import type { Leftover } from '../policies/undo.ts';
import { Cache } from './cache.ts';
import { describeDifference } from './difference.ts';
import { handOver, leaseIn, UNINSTALLER } from './election.ts';
import { NAME } from './names.ts';
import { undo, undoOnce } from './undo.ts';
import { drive, type Perform, Writer } from './writer.ts';

const MOST_ATTEMPTS = 10;
/** For a leader's last writes to land after it has lost the Lease. */
const STAND_DOWN_TIME = SECOND;

interface Named {
  readonly namespace?: string;
  /** `node/n1` */
  readonly object: string;
}

export interface Undone extends Named {
  readonly action: Write['verb'];
  /** For an update, what it changes. */
  readonly details: readonly string[];
}

export interface UninstallResult {
  readonly version: 1;
  readonly dryRun: boolean;
  readonly changes: readonly Undone[];
  readonly left: readonly (Named & { readonly reason: string })[];
  /** Its Deployment exists: a pod of it that starts will do everything again. */
  readonly operatorInstalled: boolean;
  readonly notModelled: readonly never[];
}

function named(object: KubeObject): Named {
  return { namespace: object.metadata.namespace, object: referenceTo(object) };
}

/** Replicas that are running see the Lease go to the uninstaller, and do nothing more until they are restarted. */
async function standDownReplicas(cache: Cache, perform: Perform): Promise<void> {
  for (let attempt = 1; leaseIn(cache.view, cache.operatorNamespace); attempt++) {
    const reply = await perform(handOver(cache, UNINSTALLER));
    if (!reply.ok && (reply.code !== 409 || attempt === MOST_ATTEMPTS)) {
      throw new UnansweredError(`cannot take the operator's Lease: ${reply.message}`);
    }
    await sleep(STAND_DOWN_TIME);
    if (reply.ok) return;
  }
}

/** Makes the writes in the cache alone, which must have stopped. */
function pretending({ cluster }: Cache): Perform {
  return async ({ verb, object }) => {
    if (verb === 'delete' || verb === 'evict') cluster.remove(object);
    else if (verb !== 'event') cluster.put(object);
    return { ok: true, object };
  };
}

function recording(perform: Perform, cache: Cache, changes: Undone[]): Perform {
  return async (write) => {
    const { verb, object } = write;
    const before = cache.view.find(identityOf(object));
    const reply = await perform(write);
    if (reply.ok && verb === 'updateStatus') {
      changes.push({ action: 'update', ...named(object), details: ['say that no operator is running'] });
    } else if (reply.ok && verb !== 'event') {
      changes.push({ action: verb, ...named(object), details: before ? describeDifference(before, object) : [] });
    }
    return reply;
  };
}

export interface UninstallOptions {
  readonly namespace: string;
  readonly dryRun?: boolean;
  /** How long to wait for the replacement of a pod that cannot go back to its ReplicaSet, before it is evicted. */
  readonly evictAfter?: number;
}

/** Someone asked for these pods' eviction, and without us they would be gone. Left behind, they would serve for ever. */
async function finishHeldEvictions(cache: Cache, perform: Perform, patience: number): Promise<void> {
  const held = (): Pod[] => cache.view.list('Pod').filter((pod) => isDetached(pod) && !isDeleting(pod));
  await cache.until(() => held().every((pod) => dispensableAt(pod, cache.view) <= Date.now()), patience);
  for (const object of held()) await perform({ verb: 'evict', object });
}

export async function uninstall(
  connection: Connection,
  { namespace, dryRun = false, evictAfter }: UninstallOptions,
): Promise<UninstallResult> {
  const cache = new Cache(connection, { operatorNamespace: namespace });
  const changes: Undone[] = [];
  let left: Leftover[];
  try {
    // A watch that fails later shows as a write that does not arrive.
    await cache.start(() => {});
    if (dryRun) {
      cache.stop();
      left = await drive(undoOnce(cache.context()), recording(pretending(cache), cache, changes));
    } else {
      const writer = new Writer(connection, cache, () => {});
      const perform: Perform = (write) => writer.perform(write);
      await standDownReplicas(cache, perform);
      const recorded = recording(perform, cache, changes);
      left = await undo(cache, recorded);
      if (evictAfter !== undefined && left.length > 0) {
        await finishHeldEvictions(cache, recorded, evictAfter);
        left = await undo(cache, recorded);
      }
    }
  } finally {
    cache.stop();
  }
  return {
    version: 1,
    dryRun,
    changes,
    left: left.map(({ object, reason }) => ({ ...named(object), reason })),
    operatorInstalled: cache.view.get('Deployment', keyFor(namespace, NAME)) !== undefined,
    notModelled: [],
  };
}
