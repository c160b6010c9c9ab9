import { listed } from '../collections/words.ts';
import { CONFIG_MAPS_READ, type NamedConfigMaps } from '../kube/config-maps.ts';
import { UnansweredError } from '../kube/errors.ts';
import type { NotModelled } from '../kube/inputs.ts';
import type { JsonObject } from '../kube/json.ts';
import { groupOf, KINDS, type KindInfo } from '../kube/kinds.ts';
import { SECOND } from '../kube/time.ts';
import { Trimmer } from '../kube/trim.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Snapshot } from '../manifests/snapshot-format.ts';
import { CUSTOM_RESOURCES } from '../workloads/kinds.ts';
import { withKnownFields } from '../workloads/known-fields.ts';
import { type Connection, connect, type Response } from './connection.ts';
import type { ClusterChoice } from './kubeconfig.ts';
import { type Listing, listAll } from './list.ts';
import { unreadKind } from './unread-kinds.ts';

/** Enough to hide the latency of a far cluster, and few enough to be no burden to it. */
const LISTS_AT_ONCE = 4;
/** The version and the API groups take a working server no time. */
const FIRST_ANSWER_MS = 15_000;
const EVENTS_WANTED = 'involvedObject.kind=Pod,source!=kubelet,reason!=Scheduled';

interface Reading {
  readonly connection: Connection;
  /** The API versions that the cluster serves, of its groups. */
  readonly served: readonly string[];
  readonly signal: AbortSignal;
  readonly trimmer: Trimmer;
  /** Where to read a kind that RBAC forbids across the cluster. */
  readonly namespace: string;
  count(resource: string, objects: number): void;
}

interface KindRead {
  readonly objects: readonly KubeObject[];
  readonly gap?: NotModelled;
  /** The resource, if it could be read in one namespace alone. */
  readonly onlyInNamespace?: string;
}

function describe({ status, body }: Response): string {
  return body.message ? `${status}, ${body.message}` : String(status);
}

async function serverFact(connection: Connection, path: string, field: string): Promise<unknown> {
  const response = await connection.request('GET', path, { patience: FIRST_ANSWER_MS });
  const { server } = connection;
  if (response.status === 401) {
    throw new UnansweredError(
      `the cluster at ${server} refused the kubeconfig's credentials (401 Unauthorized): log in again`,
    );
  }
  if (response.status !== 200)
    throw new UnansweredError(`the cluster at ${server} refused ${path} (${describe(response)})`);
  if (response.body[field] === undefined)
    throw new UnansweredError(`${server} does not answer as a Kubernetes API server`);
  return response.body[field];
}

async function servedVersions(connection: Connection): Promise<string[]> {
  const groups = (await serverFact(connection, '/apis', 'groups')) as { versions?: { groupVersion: string }[] }[];
  return ['v1', ...groups.flatMap(({ versions = [] }) => versions.map(({ groupVersion }) => groupVersion))];
}

function servesGroup({ served }: Reading, group: string): boolean {
  return served.some((version) => groupOf(version) === group);
}

async function fetchKind(
  kind: string,
  info: KindInfo,
  { connection, signal, trimmer, count }: Reading,
  namespace?: string,
): Promise<Listing<KubeObject>> {
  const { apiVersion, resource = '', wireKind = kind } = info;
  const take = (items: readonly JsonObject[]): KubeObject[] => {
    count(resource, items.length);
    const objects = items.flatMap(
      (item) => trimmer.trimListed({ apiVersion, kind: wireKind, ...item } as KubeObject) ?? [],
    );
    const custom = CUSTOM_RESOURCES.get(kind);
    return custom ? objects.map((object) => withKnownFields(object, custom)) : objects;
  };
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  const path = `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${scope}/${resource}`;
  return listAll(connection, path, { fieldSelector: kind === 'Event' ? EVENTS_WANTED : undefined, signal, take });
}

function withoutKind(kind: string, cause: string, { server }: Connection): KindRead {
  const gap = unreadKind(kind, cause);
  if (gap) return { objects: [], gap };
  throw new UnansweredError(
    `cannot answer for the cluster at ${server}: ${cause}. docs/clusters.md gives a read-only role`,
  );
}

async function readKind(kind: string, info: KindInfo, reading: Reading): Promise<KindRead> {
  const group = groupOf(info.apiVersion);
  const resource = group ? `${info.resource}.${group}` : info.resource;
  // RBAC would forbid a kind that is not even installed, and that is no gap.
  if (!servesGroup(reading, group)) return { objects: [] };
  // The fields that are read of an operator's kinds are the same in all their versions.
  const other = CUSTOM_RESOURCES.has(kind) && reading.served.find((version) => groupOf(version) === group);
  if (other && !reading.served.includes(info.apiVersion))
    return readKind(kind, { ...info, apiVersion: other }, reading);
  if (!reading.served.includes(info.apiVersion)) {
    return withoutKind(kind, `the cluster does not serve ${resource} as ${info.apiVersion}`, reading.connection);
  }
  const listing = await fetchKind(kind, info, reading);
  if ('items' in listing) return { objects: listing.items };
  const { status } = listing.refusal;
  if (status === 404 && kind !== 'Node' && kind !== 'Pod') return { objects: [] };
  if (status === 403 && info.namespaced) {
    const own = await fetchKind(kind, info, reading, reading.namespace);
    if ('items' in own) return { objects: own.items, onlyInNamespace: resource };
  }
  if (status === 403) return withoutKind(kind, `RBAC forbids reading ${resource}`, reading.connection);
  throw new UnansweredError(
    `the cluster at ${reading.connection.server} did not list ${resource} (${describe(listing.refusal)})`,
  );
}

async function readConfigMaps(
  { namespace, names, group, consequence }: NamedConfigMaps,
  reading: Reading,
): Promise<KindRead> {
  if (group && !servesGroup(reading, group)) return { objects: [] };
  const { connection, signal, trimmer } = reading;
  const objects: KubeObject[] = [];
  const forbidden: string[] = [];
  for (const name of names) {
    const response = await connection.request('GET', `/api/v1/namespaces/${namespace}/configmaps/${name}`, { signal });
    if (response.status === 200)
      objects.push(trimmer.trimListed(response.body as JsonObject & KubeObject) as KubeObject);
    else if (response.status === 403) forbidden.push(name);
    else if (response.status !== 404)
      throw new UnansweredError(
        `the cluster at ${connection.server} did not give the ConfigMap ${name} (${describe(response)})`,
      );
  }
  const message = `RBAC forbids reading configmaps (${listed(forbidden, 4)} in ${namespace}): ${consequence}`;
  return { objects, gap: forbidden.length > 0 ? { message, unreadKind: 'ConfigMap' } : undefined };
}

/** Reads every kind that bears on placement, with GET requests alone. Private values are not yet hashed. */
export async function readCluster(
  choice: ClusterChoice & { readonly namespace?: string },
  progress: (text: string) => void,
): Promise<Snapshot> {
  const connection = await connect(choice);
  progress(`Connecting to ${connection.server}`);
  const serverVersion = String(await serverFact(connection, '/version', 'gitVersion'));
  const stop = new AbortController();
  let total = 0;
  const reading: Reading = {
    connection,
    served: await servedVersions(connection),
    signal: stop.signal,
    trimmer: new Trimmer(),
    namespace: choice.namespace || connection.namespace,
    count(resource: string, objects: number): void {
      total += objects;
      progress(`Reading ${resource}: ${total} objects so far`);
    },
  };
  const tasks = Object.entries(KINDS).flatMap(([kind, info]): (() => Promise<KindRead>)[] => {
    if (kind === 'ConfigMap') return CONFIG_MAPS_READ.map((named) => () => readConfigMaps(named, reading));
    return info.resource ? [(): Promise<KindRead> => readKind(kind, info, reading)] : [];
  });
  const queue = tasks.entries();
  const reads: KindRead[] = [];
  const work = async (): Promise<void> => {
    for (const [position, read] of queue) reads[position] = await read();
  };
  const lists = Array.from({ length: LISTS_AT_ONCE }, work);
  await Promise.all(lists).finally(() => stop.abort());
  const confined = reads.flatMap(({ onlyInNamespace }) => onlyInNamespace ?? []);
  const message = `RBAC allows reading ${listed(confined)} only in the namespace ${reading.namespace}: what other namespaces hold, and the room that it takes, is left out`;
  return {
    existing: reads.flatMap(({ objects }) => objects),
    takenAt: Math.ceil(Date.now() / SECOND) * SECOND,
    serverVersion,
    notModelled: [...(confined.length > 0 ? [{ message }] : []), ...reads.flatMap(({ gap }) => gap ?? [])],
    apiVersions: reading.served,
  };
}
