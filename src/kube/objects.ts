import { type Identity, identityFor } from './identity.ts';
import { withFields } from './json.ts';
import { kindOf } from './kinds.ts';
import { PodMetadata } from './pod-metadata.ts';
import type { Condition, KubeObject, OwnerReference } from './types/index.ts';

/** `namespace/name`, or `name` alone for a cluster-scoped object. */
export type Key = string;

// One object's key is asked for many times in a row, and a new string would be hashed each time.
const latest = { namespace: '', name: '', key: '' };

export function keyFor(namespace: string | undefined, name: string): Key {
  if (!namespace) return name;
  if (name !== latest.name || namespace !== latest.namespace) {
    latest.namespace = namespace;
    latest.name = name;
    latest.key = [namespace, name].join('/');
  }
  return latest.key;
}

export function keyOf({ metadata }: KubeObject): Key {
  return metadata instanceof PodMetadata ? metadata.key(keyFor) : keyFor(metadata.namespace, metadata.name);
}

export function identityOf(object: KubeObject): Identity {
  return identityFor(kindOf(object), keyOf(object));
}

/** `deployment/web`, as kubectl takes it. */
export function referenceTo(object: KubeObject): string {
  const kind = kindOf(object) === 'KnativeService' ? 'ksvc' : object.kind.toLowerCase();
  return `${kind}/${object.metadata.name}`;
}

export function namespaceOf(object: KubeObject): string {
  return object.metadata.namespace ?? 'default';
}

export function isDeleting(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  const owners = object.metadata.ownerReferences;
  return owners?.[0]?.controller ? owners[0] : owners?.find((owner) => owner.controller);
}

/** An owner that was made again under its name has a new uid. Hand-written objects have none, so only the name counts. */
export function hasOtherController(object: KubeObject, { metadata: { uid } }: KubeObject): boolean {
  const controller = controllerOf(object)?.uid;
  return Boolean(uid && controller) && controller !== uid;
}

export function controllerReference(owner: KubeObject): OwnerReference {
  const { name, uid } = owner.metadata;
  return { apiVersion: owner.apiVersion, kind: owner.kind, name, uid, controller: true, blockOwnerDeletion: true };
}

export function withMetadata<T extends KubeObject>(object: T, changes: Partial<KubeObject['metadata']>): T {
  return withFields<KubeObject>(object, { metadata: withFields(object.metadata, changes) }) as T;
}

export function findCondition(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  const conditions = object.status?.conditions;
  if (conditions) for (let i = 0; i < conditions.length; i++) if (conditions[i]?.type === type) return conditions[i];
  return undefined;
}

export function withCondition(conditions: readonly Condition[] | undefined, condition: Condition): Condition[] {
  return [...(conditions ?? []).filter(({ type }) => type !== condition.type), condition];
}
