import { InputError } from '../kube/errors.ts';
import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { isJsonObject } from '../kube/json.ts';
import { STOWAGE_API_VERSION } from '../kube/kinds.ts';
import { identityOf } from '../kube/objects.ts';
import { formatTimestamp, parseTimestamp } from '../kube/time.ts';
import type { KubeObject } from '../kube/types/index.ts';

export type Snapshot = Pick<Inputs, 'existing' | 'takenAt' | 'serverVersion' | 'salt' | 'notModelled'>;

const FORMAT_VERSION = 1;

/** The first item of a snapshot file's List. */
interface Header extends KubeObject {
  readonly version?: unknown;
  readonly takenAt?: unknown;
  readonly serverVersion?: unknown;
  readonly salt?: unknown;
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
  return entries.flatMap(({ message }) => (typeof message === 'string' ? { message } : []));
}

function checkVersion(header: Header): void {
  if (header.version === FORMAT_VERSION) return;
  throw new InputError({
    message: `the snapshot is of format version ${JSON.stringify(header.version)}, and this Stowage reads version ${FORMAT_VERSION}`,
    suggestion: 'Upgrade Stowage, or take the snapshot again with this version.',
    object: identityOf(header),
  });
}

/** Takes the header out of a snapshot's objects. Objects without one, as `kubectl get` prints them, pass as they are. */
export function openSnapshot(objects: readonly KubeObject[]): Snapshot {
  const headers: Header[] = objects.filter(isHeader);
  const [header] = headers;
  if (!header) return { existing: objects };
  headers.forEach(checkVersion);
  if (headers.some(({ salt }) => salt !== header.salt)) {
    throw new InputError('two snapshots cannot be combined, since each hashes private values in its own way: give one');
  }
  return {
    existing: objects.filter((object) => !isHeader(object)),
    takenAt: parseTimestamp(textOrNothing(header.takenAt)),
    serverVersion: textOrNothing(header.serverVersion),
    salt: textOrNothing(header.salt),
    notModelled: gapsOf(header),
  };
}

/** The items of a snapshot file's List. */
export function snapshotItems({ existing, takenAt, serverVersion, salt, notModelled }: Snapshot): KubeObject[] {
  const header: Header = {
    apiVersion: STOWAGE_API_VERSION,
    kind: 'Snapshot',
    metadata: { name: 'cluster' },
    version: FORMAT_VERSION,
    takenAt: takenAt === undefined ? undefined : formatTimestamp(takenAt),
    serverVersion,
    salt,
    notModelled,
  };
  return [header, ...existing];
}
