import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { KubeObject } from '../src/kube/types/index.ts';

const TEAMS = ['shop', 'payments', 'platform', 'data', 'batch', 'ml'];
const OF_NODES = ['Node', 'CSINode', 'PersistentVolume', 'VolumeAttachment', 'ResourceSlice'];

function isDaemonPod({ kind, metadata }: KubeObject): boolean {
  return kind === 'Pod' && metadata.ownerReferences?.[0]?.kind === 'DaemonSet';
}

function isCopied(object: KubeObject): boolean {
  const { kind, metadata } = object;
  const team = kind === 'Namespace' ? metadata.name : metadata.namespace;
  return TEAMS.includes(team ?? '') || OF_NODES.includes(kind) || isDaemonPod(object);
}

function copyOf(objects: readonly KubeObject[], number: number): KubeObject[] {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const volumes = objects.flatMap(({ kind, metadata }) => (kind === 'PersistentVolume' ? metadata.name : []));
  const copies: KubeObject[] = JSON.parse(JSON.stringify(objects), (field, value) => {
    if (typeof value !== 'string') return value;
    const isTeam = /^(namespace|kubernetes\.io\/metadata\.name)$/.test(field) && TEAMS.includes(value);
    const isOwn = isTeam || uids.has(value) || volumes.includes(value);
    return isOwn ? `${value}-${number}` : value.replace('ip-10-0-', `ip-10-${number}-`);
  });
  for (const copy of copies)
    if (isDaemonPod(copy) || ['Namespace', 'VolumeAttachment', 'ResourceSlice'].includes(copy.kind))
      copy.metadata.name += `-${number}`;
  return copies;
}

/** The production snapshot with its nodes and its teams' namespaces this many times over, stuck pods and all. */
export function multiplied(file: string, times: number): object {
  const snapshot: { items: KubeObject[] } = JSON.parse(gunzipSync(readFileSync(file)).toString());
  const copied = snapshot.items.filter(isCopied);
  const copies = Array.from({ length: times - 1 }, (_, i) => copyOf(copied, i + 1));
  // The pools' limits were set for one copy.
  for (const object of snapshot.items)
    if (object.kind === 'NodePool') delete (object as { spec?: { limits?: object } }).spec?.limits;
  return { ...snapshot, items: [...snapshot.items, ...copies.flat()] };
}
