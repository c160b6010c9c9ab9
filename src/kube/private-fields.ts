import { isJsonObject, type JsonObject, type Path } from './json.ts';
import { mapFields, mapItems } from './rewrite.ts';
import type { KubeObject } from './types/index.ts';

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
/** Users choose the keys of these, so a label may well be called `command`. */
const CHOSEN_KEYS = new Set(['labels', 'matchLabels', 'nodeSelector', 'selector', 'managedFields']);

/** Annotations that bear on placement. Any other may hold anything. */
const PUBLIC_ANNOTATION_PREFIXES = [
  'argocd.argoproj.io/hook',
  'argocd.argoproj.io/sync-',
  'autoscaling.keda.sh/',
  'autoscaling.knative.dev/',
  'batch.kubernetes.io/',
  'cluster-autoscaler.kubernetes.io/',
  'controller.kubernetes.io/',
  'deployment.kubernetes.io/',
  'deprecated.daemonset.template.generation',
  'helm.sh/hook',
  'io.kubernetes.cri.untrusted-workload',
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

/** `holder` is the field whose object, or list of objects, has `field`. */
function isPrivate(value: unknown, field: string, holder: string): boolean {
  if (holder === 'annotations') return !PUBLIC_ANNOTATION_PREFIXES.some((prefix) => field.startsWith(prefix));
  // A probe's query may hold a key. A plain path stays, so that the default `/` still compares equal.
  if (holder === 'httpGet' && field === 'path') return String(value).includes('?');
  return PRIVATE.has(field) || PRIVATE_WITHIN.get(holder) === field;
}

/** Whether the text at this path of an object may be a secret, such as an env value or an argument. */
export function isPrivateAt(path: Path, text: string): boolean {
  const fields = path.filter((step) => typeof step === 'string');
  return fields.some(
    (field, i) => !CHOSEN_KEYS.has(fields[i - 1] ?? '') && isPrivate(text, field, fields[i - 1] ?? ''),
  );
}

/**
 * Returns a function that gives an object with `replace(text)` in place of each private text.
 * `keepsMessage` tells which `message` fields stay.
 */
export function privateTextReplacer(
  replace: (text: string) => string,
  keepsMessage: (holder: string, fields: JsonObject) => boolean,
): <T extends KubeObject>(object: T) => T {
  function hide(value: unknown): unknown {
    if (Array.isArray(value)) return mapItems(value, hide);
    if (isJsonObject(value)) return mapFields(hide)(value);
    return typeof value === 'string' && value !== '' ? replace(value) : value;
  }

  function visit(value: unknown, holder: string): unknown {
    if (typeof value !== 'object' || CHOSEN_KEYS.has(holder)) return value;
    if (Array.isArray(value)) return mapItems(value, (item) => visit(item, holder));
    if (!isJsonObject(value)) return value;
    return mapFields((item, field) => {
      if (field === 'message' && holder !== 'annotations' && !keepsMessage(holder, value)) return undefined;
      return isPrivate(item, field, holder) ? hide(item) : visit(item, field);
    })(value);
  }

  return (object) => visit(object, '') as typeof object;
}

/** The object as an answer may show it. The message of a container that has ended may quote its log. */
export const redacted = privateTextReplacer(
  (text) => (text === 'true' || text === 'false' ? text : '(hidden)'),
  (holder) => holder !== 'terminated',
);
