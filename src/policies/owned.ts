import { create, remove, update, type Writes, warning } from '../control/writes.ts';
import { valueAt } from '../kube/json.ts';
import { controllerReference, isDeleting, referenceTo, withMetadata } from '../kube/objects.ts';
import type { KubeObject, ObjectMeta } from '../kube/types/index.ts';
import { succeeded } from './capability.ts';
import { hashOf, SPEC_HASH_ANNOTATION, withAnnotations } from './marks.ts';

/** The garbage collector removes such an object with its owner, even when the operator is gone. */
export function ownedBy(owner: KubeObject, label: string, name: string, namespace?: string): ObjectMeta {
  const ownerReferences = [{ ...controllerReference(owner), blockOwnerDeletion: undefined }];
  return { name, namespace, labels: { [label]: owner.metadata.name }, ownerReferences };
}

/** The object, if it carries our label: one of the same name without it is someone else's. */
export function ifOurs<T extends KubeObject>(object: T | undefined, label: string): T | undefined {
  return object?.metadata.labels?.[label] === undefined ? undefined : object;
}

export function* removeOwned(existing: KubeObject | undefined): Writes<boolean> {
  return !existing || isDeleting(existing) || succeeded(yield remove(existing));
}

/** Creates or updates an object of ours. A hash tells what we last wrote, since the server adds defaults. */
export function* writeOwned(owner: KubeObject, existing: KubeObject | undefined, wanted: KubeObject): Writes<boolean> {
  const hash = { [SPEC_HASH_ANNOTATION]: hashOf(wanted) };
  const isCurrent =
    existing?.metadata.annotations?.[SPEC_HASH_ANNOTATION] === hash[SPEC_HASH_ANNOTATION] &&
    valueAt(existing, ['spec', 'replicas']) === valueAt(wanted, ['spec', 'replicas']);
  if (isCurrent) return true;
  const { ownerReferences } = wanted.metadata;
  const reply = existing
    ? yield* update(
        withAnnotations(withMetadata({ ...existing, ...wanted }, { ...existing.metadata, ownerReferences }), hash),
      )
    : yield* create(withAnnotations(wanted, hash));
  if (!reply.ok && reply.code !== 409)
    yield warning(owner, 'WriteRefused', `${referenceTo(wanted)} is refused: ${reply.message}`);
  return reply.ok;
}
