import { hashed } from '../kube/hashed.ts';
import { isJsonObject, type JsonObject } from '../kube/json.ts';
import { mapFields, mapItems } from '../kube/rewrite.ts';
import type { KubeObject } from '../kube/types/index.ts';

/** Every string in these fields is private, wherever they stand. */
const PRIVATE = new Set([
  'command',
  'args',
  'parameters',
  'volumeAttributes',
  'options',
  'mountOptions',
  'description',
]);
/** The private field of an object, by the field that holds the object. */
const PRIVATE_WITHIN = new Map([
  ['env', 'value'],
  ['httpHeaders', 'value'],
  ['gitRepo', 'repository'],
]);

function isPrivate(value: unknown, field: string, holder: string): boolean {
  // A probe's query may hold a key. A plain path stays, so that the default `/` still compares equal.
  if (holder === 'httpGet' && field === 'path') return String(value).includes('?');
  return PRIVATE.has(field) || PRIVATE_WITHIN.get(holder) === field;
}

/** Annotations that bear on placement. Any other may hold anything, and is hashed. */
const PUBLIC_ANNOTATION_PREFIXES = [
  'autoscaling.knative.dev/',
  'batch.kubernetes.io/',
  'cluster-autoscaler.kubernetes.io/',
  'controller.kubernetes.io/',
  'deployment.kubernetes.io/',
  'deprecated.daemonset.template.generation',
  'helm.sh/hook',
  'karpenter.sh/',
  'kubectl.kubernetes.io/restartedAt',
  'kubernetes.io/config.',
  'pv.kubernetes.io/',
  'scheduler.alpha.kubernetes.io/',
  'storage.alpha.kubernetes.io/',
  'storageclass.beta.kubernetes.io/',
  'storageclass.kubernetes.io/',
  'stowage.dev/',
  'volume.beta.kubernetes.io/',
  'volume.kubernetes.io/',
];

/** Returns a function that gives an object with salted hashes in place of its private text. Equal text hashes equally. */
export function concealer(salt: string): (object: KubeObject) => KubeObject {
  // Replicas repeat the same few values.
  const known = new Map<string, string>();

  function hide(value: unknown): unknown {
    if (Array.isArray(value)) return mapItems(value, hide);
    if (isJsonObject(value)) return mapFields(hide)(value);
    if (typeof value !== 'string' || value === '') return value;
    const hash = known.get(value) ?? hashed(value, salt);
    known.set(value, hash);
    return hash;
  }

  const hideAnnotations = mapFields((value, key) =>
    PUBLIC_ANNOTATION_PREFIXES.some((prefix) => key.startsWith(prefix)) ? value : hide(value),
  );

  function concealFields(object: JsonObject, holder: string): JsonObject {
    // A status message may quote a container's log; the scheduler's and an Event's own do not.
    const keepsMessage = holder === '' || object.type === 'PodScheduled';
    return mapFields((value, field) => {
      if (field === 'message' && !keepsMessage) return undefined;
      return isPrivate(value, field, holder) ? hide(value) : conceal(value, field);
    })(object);
  }

  function conceal(value: unknown, field: string): unknown {
    // Users choose the keys of these, so a label may well be called `command`.
    if (/^(labels|matchLabels|nodeSelector|selector|managedFields)$/.test(field)) return value;
    if (Array.isArray(value)) return mapItems(value, (item) => conceal(item, field));
    if (!isJsonObject(value)) return value;
    return field === 'annotations' ? hideAnnotations(value) : concealFields(value, field);
  }

  return (object) => conceal(object, '') as KubeObject;
}
