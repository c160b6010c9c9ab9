import { nearMiss } from '../../collections/near-miss.ts';
import { isJsonObject, type JsonObject, valueAt } from '../../kube/json.ts';
import { kindInfo, STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { apiType } from './api-types.ts';
import { Check, type Fault, type VersionedUse } from './check.ts';
import { identify } from './identify.ts';
import { isNamespaceName, isObjectName, NAME_ADVICE } from './rules/common.ts';
import { placeholderIn } from './suggestions.ts';
import { type UnknownFields, Walk } from './walk.ts';

export interface PrepareOptions {
  /** For namespaced objects that name none. */
  readonly namespace: string;
  /** The objects are a cluster's, and not to be applied. */
  readonly existing: boolean;
  readonly unknownFields: UnknownFields;
  /** A name for an object that has only `generateName`. */
  generateName(prefix: string): string;
}

export interface Prepared {
  /** Absent if it has errors, or no bearing on placement. */
  readonly object?: KubeObject;
  readonly faults: readonly Fault[];
  readonly versioned?: readonly VersionedUse[];
  /** It is no Kubernetes object at all. */
  readonly foreign?: boolean;
}

/** The ConfigMaps that configure cluster-autoscaler and Knative. */
const CONFIG_THAT_MATTERS = /^(?:cluster-autoscaler-(?:status|priority-expander)$|config-)/;

/** Of a Service only its selector and whether it is headless count, and of most ConfigMaps nothing: the rest is not even checked. */
function relevantPart(value: JsonObject, kind: string): JsonObject {
  const { apiVersion, metadata = {} } = value;
  if (kind === 'Service') {
    const isHeadless = valueAt(value, ['spec', 'clusterIP']) === 'None';
    const selector = valueAt(value, ['spec', 'selector']) ?? null;
    return { apiVersion, kind, metadata, spec: { selector, ...(isHeadless && { clusterIP: 'None' }) } };
  }
  if (kind !== 'ConfigMap') return value;
  const matters = CONFIG_THAT_MATTERS.test(String(valueAt(metadata, ['name']))) && isJsonObject(value.data);
  return matters ? { apiVersion, kind, metadata, data: value.data } : { apiVersion, kind, metadata };
}

/** Names are taken as they come, but for those that are surely a mistake or could pass for another's key. */
function checkName(metadata: JsonObject, field: 'name' | 'namespace', check: Check): void {
  const name = metadata[field];
  if (typeof name !== 'string') {
    if (name !== undefined && check.faults.length === 0)
      check.fail(['metadata', field], 'must be a string', 'Put it in quotes.');
  } else if (name.includes('/') || (!check.accepted && /[${]/.test(name) && placeholderIn(name))) {
    check.fail(['metadata', field], 'may not contain a slash', 'Give the namespace in metadata.namespace.');
  } else if (name !== '' && !(field === 'name' ? isObjectName : isNamespaceName)(name)) {
    check.warn(['metadata', field], 'is not a valid name, so the API server would refuse it', NAME_ADVICE);
  }
}

function settleMetadata(value: JsonObject, kind: string, check: Check, options: PrepareOptions): void {
  value.metadata ??= kind === 'KubeSchedulerConfiguration' || kind === 'Snapshot' ? { name: 'default' } : {};
  const { metadata } = value;
  if (!isJsonObject(metadata)) {
    if (check.faults.length === 0) check.fail(['metadata'], 'must be a map', 'Write metadata: { name: NAME }.');
    return;
  }
  if (!metadata.name && typeof metadata.generateName === 'string')
    metadata.name = options.generateName(metadata.generateName);
  if (metadata.name === undefined || metadata.name === '') {
    const typo = nearMiss(
      'metadata',
      Object.keys(value).filter((key) => key !== 'metadata'),
    );
    if (!typo) check.fail(['metadata', 'name'], 'is required', 'Add it, and check that the file is complete.');
    else if (check.faults.length === 0) check.fail([typo], 'is an unknown field', 'Did you mean metadata?');
  }
  if (kindInfo(kind)?.namespaced) metadata.namespace ||= options.namespace;
  else if ('namespace' in metadata) delete metadata.namespace;
  checkName(metadata, 'name', check);
  checkName(metadata, 'namespace', check);
}

/** By convention, these tell which workload a custom resource acts on, and whether it acts. */
const STEERING_FIELDS = new Set(['scaleTargetRef', 'targetRef', 'workloadRef', 'updatePolicy']);

/** Whether it is namespaced only its definition says: it is taken to be, unless it comes from a cluster. */
function customResource(
  { apiVersion, kind, metadata, spec }: JsonObject,
  options: PrepareOptions,
): KubeObject | undefined {
  const given: JsonObject = isJsonObject(metadata) ? metadata : {};
  const name = given.name ?? given.generateName;
  if (typeof name !== 'string') return undefined;
  const namespace =
    typeof given.namespace === 'string' && given.namespace
      ? given.namespace
      : options.existing
        ? undefined
        : options.namespace;
  const labels = Object.entries(given.labels ?? {}).filter(([, label]) => typeof label === 'string');
  const steering = Object.entries(isJsonObject(spec) ? spec : {}).filter(([field]) => STEERING_FIELDS.has(field));
  return {
    apiVersion: String(apiVersion),
    kind: String(kind),
    metadata: {
      name,
      ...(namespace && { namespace }),
      ...(typeof given.uid === 'string' && { uid: given.uid }),
      ...(labels.length > 0 && { labels: Object.fromEntries(labels) }),
    },
    ...(steering.length > 0 && { spec: Object.fromEntries(steering) }),
  };
}

/** Checks one parsed value and makes it an object for the core. The value is used up: it is changed in place. */
export function prepare(value: unknown, options: PrepareOptions, faultless?: object): Prepared {
  const identity = identify(value);
  if (identity.is === 'custom') return { object: customResource(value as JsonObject, options), faults: [] };
  if (identity.is === 'irrelevant') return { faults: identity.fault && !options.existing ? [identity.fault] : [] };
  if (identity.is !== 'known') return { faults: [identity.fault], foreign: identity.is === 'foreign' };
  const { kind, type } = identity;
  const fields = relevantPart(value as JsonObject, kind);
  const object = fields as JsonObject & KubeObject;
  const check = new Check(object, options.existing);
  // Of other projects' kinds we know only some fields.
  const walk = new Walk(check, options.existing || !type.includes('.') ? 'near-miss' : options.unknownFields);
  walk.faultless = faultless;
  walk.value(fields, apiType(object.apiVersion === STOWAGE_API_VERSION ? 'Envelope' : type));
  settleMetadata(fields, kind, check, options);
  if (object.apiVersion === 'resource.k8s.io/v1') check.needs(['apiVersion'], { from: 34 }, 'is not served by');
  const { faults } = check;
  return faults.some(({ severity }) => severity === 'error')
    ? { faults }
    : { object, faults, versioned: check.versioned };
}
