import { type Refusal, refusal, type Write } from '../control/writes.ts';
import { kindOf } from '../kube/kinds.ts';
import { mergePatchBetween } from '../kube/merge-patch.ts';
import { identityOf, referenceTo } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Cache } from './cache.ts';
import { collectionPath, resourceOf } from './resources.ts';
import { lossyField } from './slim.ts';

export type ObjectWrite = Exclude<Write, { verb: 'event' }>;

export interface Request {
  readonly method: string;
  readonly path: string;
  readonly body: object;
  readonly contentType?: string;
}

function collectionOf(object: KubeObject): string {
  const resource = resourceOf(kindOf(object));
  if (!resource) throw new Error(`the operator does not cache ${object.kind}, so it cannot write one`);
  return collectionPath(resource, object.metadata.namespace);
}

function pathOf(object: KubeObject): string {
  return `${collectionOf(object)}/${encodeURIComponent(object.metadata.name)}`;
}

/**
 * An update travels as its difference from the cached object, so a field that the cache drops or that this version
 * does not know is never named, and stays. The resourceVersion in the patch makes it as safe as a replacement.
 */
function patchRequest(object: KubeObject, part: 'status' | 'rest', cache: Cache): Request | Refusal {
  const { resourceVersion } = object.metadata;
  const cached = cache.view.find(identityOf(object));
  if (!cached) return refusal(404, `${referenceTo(object)} not found`);
  if (cached.metadata.resourceVersion !== resourceVersion) return refusal(409, `${referenceTo(object)} has changed`);
  const { status, ...rest } = mergePatchBetween(cached, object);
  const patch = part === 'status' ? { status } : rest;
  const lossy = lossyField(cached, patch, cache.operatorNamespace);
  if (lossy) throw new Error(`writing ${lossy} of ${referenceTo(object)} would lose fields that are not cached`);
  return {
    method: 'PATCH',
    path: part === 'status' ? `${pathOf(object)}/status` : pathOf(object),
    body: { ...patch, metadata: { ...(part === 'rest' && (rest.metadata as object)), resourceVersion } },
    contentType: 'application/merge-patch+json',
  };
}

/** The HTTP request for a write, or the refusal that the cache already knows it would meet. */
export function requestFor(write: ObjectWrite, cache: Cache): Request | Refusal {
  const { object } = write;
  const { name, namespace, uid, resourceVersion } = object.metadata;
  switch (write.verb) {
    case 'create':
      return { method: 'POST', path: collectionOf(object), body: object };
    case 'update':
      return patchRequest(object, 'rest', cache);
    case 'updateStatus':
      return patchRequest(object, 'status', cache);
    case 'delete': {
      const preconditions = { uid, resourceVersion: write.ifUnchanged ? resourceVersion : undefined };
      const body = { preconditions, gracePeriodSeconds: write.gracePeriodSeconds, propagationPolicy: 'Background' };
      return { method: 'DELETE', path: pathOf(object), body };
    }
    case 'evict': {
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
      const body = { ...eviction, deleteOptions: { preconditions: { uid } } };
      return { method: 'POST', path: `${pathOf(object)}/eviction`, body };
    }
  }
}
