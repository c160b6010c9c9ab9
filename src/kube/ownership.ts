import { minBy } from '../collections/lists.ts';
import { isJsonObject, type JsonObject, type Path, valueAt, withValueAt } from './json.ts';
import { kindOf } from './kinds.ts';
import { templateOf, templatePath } from './pods.ts';
import { mapFields, type Rewrite } from './rewrite.ts';
import type { KubeObject, ManagedFieldsEntry } from './types/index.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** A set of fields, in the notation of `managedFields`: `f:NAME` for a field, `k:{…}` for a list's item. */
export type Fields = JsonObject;

/** The lists that are merged item by item, and the fields that tell their items apart. Other lists are replaced. */
const LIST_KEYS = new Map<string, readonly string[]>([
  ...['containers', 'initContainers', 'env', 'volumes', 'imagePullSecrets', 'schedulingGates', 'resourceClaims'].map(
    (list): [string, string[]] => [list, ['name']],
  ),
  ['volumeMounts', ['mountPath']],
  ['volumeDevices', ['devicePath']],
  ['hostAliases', ['ip']],
  ['ports', ['containerPort', 'port', 'protocol']],
  ['topologySpreadConstraints', ['topologyKey', 'whenUnsatisfiable']],
]);

export function isKeyedList(field: string, value: unknown): value is JsonObject[] {
  return LIST_KEYS.has(field) && Array.isArray(value) && value.every(isJsonObject);
}

export function itemKey(list: string, item: JsonObject): string {
  const keys = LIST_KEYS.get(list)?.map((key) => [key, key === 'protocol' ? item[key] || 'TCP' : item[key]]);
  return `k:${JSON.stringify(Object.fromEntries(keys ?? []))}`;
}

function fieldsOf(value: unknown, field: string): Fields {
  if (isKeyedList(field, value))
    return Object.fromEntries(value.map((item) => [itemKey(field, item), fieldsOf(item, '')]));
  if (!isJsonObject(value)) return {};
  const children = Object.entries(value).filter(([, child]) => child !== undefined && child !== null);
  // With no member at all, it would read as a map that is owned whole.
  if (children.length === 0) return { '.': {} };
  return Object.fromEntries(children.map(([name, child]) => [`f:${name}`, fieldsOf(child, name)]));
}

/** The part of an object that a manifest sets. */
export function declaredPart(object: KubeObject): JsonObject {
  const {
    apiVersion: _version,
    kind: _kind,
    status: _status,
    metadata,
    ...body
  }: KubeObject & JsonObject = { ...object };
  const { [LAST_APPLIED]: _applied, ...annotations } = metadata?.annotations ?? {};
  return {
    metadata: { labels: metadata?.labels, annotations: Object.keys(annotations).length > 0 ? annotations : undefined },
    ...body,
  };
}

export function declaredFields(object: KubeObject): Fields {
  return fieldsOf(declaredPart(object), '');
}

function lastApplied({ metadata }: KubeObject): KubeObject | undefined {
  const text = metadata.annotations?.[LAST_APPLIED];
  if (!text) return undefined;
  try {
    const applied: unknown = JSON.parse(text);
    return isJsonObject(applied) ? (applied as unknown as KubeObject) : undefined;
  } catch {
    return undefined;
  }
}

function without(unwanted: string): Rewrite {
  const rule: Rewrite = mapFields((child, key) =>
    key === unwanted ? undefined : isJsonObject(child) ? rule(child) : child,
  );
  return rule;
}

/** The pull policy's default follows the image of the day that it was set, so taking it out and back may change it. */
const withoutStickyDefaults = without('f:imagePullPolicy');

/** Kubernetes' own components, and the kubectl commands that change one thing. */
const NO_DEPLOYER = /^(kube(?!ctl)|cloud-|kubectl-(edit|patch|rollout|label|annotate|scale|set|taint|cordon|drain)$)/;

/** Whatever deploys an object (kubectl, Helm, Flux, Terraform) sets more of it than anyone else. */
function deployerEntry({ metadata }: KubeObject): ManagedFieldsEntry | undefined {
  const entries = metadata.managedFields?.filter(
    ({ manager = '', subresource }) => !subresource && !NO_DEPLOYER.test(manager),
  );
  return minBy(entries ?? [], ({ fieldsV1 }) => -JSON.stringify(fieldsV1 ?? {}).length);
}

/** The fields that the object's manifest set when it was last applied, if the object tells. */
export function recordedFields(object: KubeObject): Fields | undefined {
  const applied = lastApplied(object);
  if (applied) return declaredFields(applied);
  const entry = deployerEntry(object);
  if (!entry?.fieldsV1) return undefined;
  const fields = without(`f:${LAST_APPLIED}`)(entry.fieldsV1);
  // An update owns the defaults too.
  return entry.operation === 'Apply' ? fields : withoutStickyDefaults(fields);
}

/** The object with `fields` as its only record of ownership. */
export function withRecordedFields<T extends KubeObject>(object: T, fields: Fields | undefined): T {
  const { managedFields: _entries, ...metadata }: KubeObject['metadata'] = object.metadata;
  const entry = { manager: 'stowage', operation: 'Apply', fieldsType: 'FieldsV1', fieldsV1: fields };
  const result = { ...object, metadata: fields ? { ...metadata, managedFields: [entry] } : metadata };
  if (metadata.annotations?.[LAST_APPLIED] === undefined) return result;
  return withValueAt(result, ['metadata', 'annotations', LAST_APPLIED], undefined);
}

/** Fields of `spec` that controllers, admission and autoscalers set. */
const SET_BY_OTHERS: Readonly<Record<string, readonly string[]>> = {
  Pod: ['nodeName', 'priority', 'preemptionPolicy', 'overhead', 'tolerations', 'serviceAccount', 'serviceAccountName'],
  Node: ['podCIDR', 'podCIDRs', 'providerID', 'taints', 'unschedulable'],
  Job: ['selector'],
  PersistentVolume: ['claimRef'],
  PersistentVolumeClaim: ['volumeName', 'storageClassName'],
};

/** What `kubectl rollout restart`, its imitators and the Job controller put on a template. */
const TEMPLATE_MARKS = /restart|reloader|redeploy|cattle\.io\/|stowage\.dev\/|(^|\/)(controller-uid|job-name)$/i;

/** For an object that does not tell: all of it but its own labels and annotations, and what others are known to set. */
export function presumedFields(object: KubeObject): Fields {
  const kind = kindOf(object);
  const others = ['replicas', ...(Object.hasOwn(SET_BY_OTHERS, kind) ? (SET_BY_OTHERS[kind] ?? []) : [])];
  const marks = (['labels', 'annotations'] as const).flatMap((map) =>
    Object.keys(templateOf(object)?.metadata?.[map] ?? {})
      .filter((key) => TEMPLATE_MARKS.test(key))
      .map((key): Path => [...templatePath(object), 'metadata', map, key]),
  );
  const paths: Path[] = [['metadata'], ...others.map((field) => ['spec', field]), ...marks];
  const declared = paths.reduce(
    (part, path) => (valueAt(part, path) === undefined ? part : withValueAt(part, path, undefined)),
    declaredPart(object),
  );
  return withoutStickyDefaults(fieldsOf(declared, ''));
}
