import { createHmac } from 'node:crypto';
import { InputError } from '../kube/errors.ts';
import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { isJsonObject } from '../kube/json.ts';
import { STOWAGE_API_VERSION } from '../kube/kinds.ts';
import { identityOf } from '../kube/objects.ts';
import { formatTimestamp, parseTimestamp } from '../kube/time.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { findKey } from './snapshot-key.ts';

/** What a file tells of the salt of its hashes. Neither part gives the salt away without the owner's key. */
export interface Seal {
  /** New for each snapshot, so that two of them cannot be compared. */
  readonly nonce: string;
  /** Tells the right key from another. */
  readonly keyCheck: string;
}

export type Snapshot = Pick<Inputs, 'existing' | 'takenAt' | 'serverVersion' | 'apiVersions' | 'salt' | 'notModelled'>;

/** Version 1 holds its salt. Version 2 holds a seal in its place, and is otherwise the same. */
const FORMAT_VERSION = 2;

/** The first item of a snapshot file's List. */
interface Header extends KubeObject {
  readonly version?: unknown;
  readonly takenAt?: unknown;
  readonly serverVersion?: unknown;
  readonly salt?: unknown;
  readonly nonce?: unknown;
  readonly keyCheck?: unknown;
  readonly notModelled?: unknown;
}

function isHeader({ apiVersion, kind }: KubeObject): boolean {
  return kind === 'Snapshot' && apiVersion.startsWith('stowage.dev/');
}

function textOrNothing(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

function gapsOf({ notModelled }: Header): NotModelled[] {
  const entries = Array.isArray(notModelled) ? notModelled.filter(isJsonObject) : [];
  return entries.flatMap(({ object, message, unreadKind }) =>
    typeof message === 'string'
      ? { object: textOrNothing(object), message, unreadKind: textOrNothing(unreadKind) }
      : [],
  );
}

function checkVersion(header: Header): void {
  if (header.version === 1 || header.version === FORMAT_VERSION) return;
  throw new InputError({
    message: `the snapshot is of format version ${JSON.stringify(header.version)}, and this Stowage reads versions 1 and ${FORMAT_VERSION}`,
    suggestion: 'Upgrade Stowage, or take the snapshot again with this version.',
    object: identityOf(header),
  });
}

export function sealWith(key: string, nonce: string): { seal: Seal; salt: string } {
  const derive = (purpose: string): string => createHmac('sha256', key).update(`${purpose} ${nonce}`).digest('hex');
  return { seal: { nonce, keyCheck: derive('check') }, salt: derive('salt') };
}

/** Undefined for someone who does not have the key that the snapshot was taken with. */
function saltOf(header: Header): string | undefined {
  if (header.version === 1) return textOrNothing(header.salt);
  const key = findKey();
  const ours = key === undefined ? undefined : sealWith(key, String(header.nonce));
  return ours?.seal.keyCheck === header.keyCheck ? ours?.salt : undefined;
}

/** Takes the header out of a snapshot's objects. Objects without one, as `kubectl get` prints them, pass as they are. */
export function openSnapshot(objects: readonly KubeObject[]): Snapshot {
  const headers: Header[] = objects.filter(isHeader);
  const [header] = headers;
  if (!header) return { existing: objects };
  headers.forEach(checkVersion);
  if (headers.some(({ salt, nonce }) => salt !== header.salt || nonce !== header.nonce)) {
    throw new InputError('two snapshots cannot be combined, since each hashes private values in its own way: give one');
  }
  return {
    existing: objects.filter((object) => !isHeader(object)),
    takenAt: parseTimestamp(textOrNothing(header.takenAt)),
    serverVersion: textOrNothing(header.serverVersion),
    salt: saltOf(header),
    notModelled: gapsOf(header),
  };
}

/** The items of a snapshot file's List. */
export function snapshotItems({ existing, takenAt, serverVersion, notModelled }: Snapshot, seal: Seal): KubeObject[] {
  const header: Header = {
    apiVersion: STOWAGE_API_VERSION,
    kind: 'Snapshot',
    metadata: { name: 'cluster' },
    version: FORMAT_VERSION,
    takenAt: takenAt === undefined ? undefined : formatTimestamp(takenAt),
    serverVersion,
    ...seal,
    notModelled,
  };
  return [header, ...existing];
}
