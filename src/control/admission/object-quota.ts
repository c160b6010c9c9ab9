import { groupOf, isKind, type Kind, kindInfo, kindOf } from '../../kube/kinds.ts';
import { namespaceOf } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import type { View } from '../view.ts';
import { forbidden, type Refusal } from '../writes.ts';
import { type Written, written } from './quantities.ts';
import { excessOf, type Usage } from './quota.ts';

const ONE = written(1);
/** These have a short name beside `count/RESOURCE`. */
const COUNTED_BY_NAME = ['persistentvolumeclaims', 'services', 'configmaps', 'replicationcontrollers'];

/** `replicasets.apps` */
function resourceOf(object: KubeObject): string | undefined {
  const { resource, namespaced } = kindInfo(kindOf(object)) ?? {};
  return namespaced && resource ? [resource, groupOf(object.apiVersion)].filter(Boolean).join('.') : undefined;
}

function usageOf(object: KubeObject): Usage {
  const resource = resourceOf(object) ?? '';
  const usage = new Map<string, Written>([[`count/${resource}`, ONE]]);
  if (COUNTED_BY_NAME.includes(resource)) usage.set(resource, ONE);
  if (!isKind(object, 'PersistentVolumeClaim')) return usage;
  const { resources, storageClassName } = object.spec;
  const size = written(resources?.requests?.storage ?? 0);
  usage.set('requests.storage', size);
  if (storageClassName) {
    const prefix = `${storageClassName}.storageclass.storage.k8s.io`;
    usage.set(`${prefix}/requests.storage`, size).set(`${prefix}/persistentvolumeclaims`, ONE);
  }
  return usage;
}

/** Whether a quota limits what this object uses. Pods have rules of their own, in quota.ts. */
export function isLimitedBy(object: KubeObject, quota: KubeObject): boolean {
  if (!isKind(quota, 'ResourceQuota') || object.kind === 'Pod' || namespaceOf(quota) !== object.metadata.namespace)
    return false;
  const { hard = {}, scopes, scopeSelector } = quota.spec;
  const isOfClass = (name: string): boolean =>
    object.kind === 'PersistentVolumeClaim' && name.includes('.storageclass.');
  return (
    !scopes?.length && !scopeSelector && Object.keys(hard).some((name) => usageOf(object).has(name) || isOfClass(name))
  );
}

/** Why a quota on storage or on the count of objects would refuse a new object, in the API server's words. */
export function objectQuotaRefusal(object: KubeObject, view: View): Refusal | undefined {
  const { namespace, name } = object.metadata;
  if (!namespace || view.count('ResourceQuota') === 0) return undefined;
  const quotas = view.list('ResourceQuota', namespace).filter((quota) => isLimitedBy(object, quota));
  if (quotas.length === 0) return undefined;
  const others: readonly KubeObject[] = view.list(kindOf(object) as Kind, namespace);
  const usages = others.filter(({ metadata }) => metadata.name !== name).map(usageOf);
  const excess = quotas.map((quota) => excessOf(quota, usageOf(object), usages)).find(Boolean);
  return excess && forbidden(resourceOf(object) ?? '', name, excess);
}
