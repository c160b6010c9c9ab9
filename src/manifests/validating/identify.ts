import { nearMiss } from '../../collections/near-miss.ts';
import { listed } from '../../collections/words.ts';
import { isJsonObject, type JsonObject, valueAt } from '../../kube/json.ts';
import { groupOf, KINDS, kindInfo, kindOf, STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import { TRUNCATED } from '../reading/syntax-errors.ts';
import { KUBERNETES_VERSION, SERVED } from './api-types.ts';
import type { Fault } from './check.ts';
import { placeholderIn, shown } from './suggestions.ts';

export type Identified =
  /** A kind that bears on placement, with the name of its type. */
  | { readonly is: 'known'; readonly kind: string; readonly type: string }
  /** A custom resource: all that counts is that it is there. */
  | { readonly is: 'custom' }
  /** A kind with no bearing on placement. */
  | { readonly is: 'irrelevant'; readonly fault?: Fault }
  /** Other YAML, such as a values file. */
  | { readonly is: 'foreign'; readonly fault: Fault }
  | { readonly is: 'faulty'; readonly fault: Fault };

/** The version that stopped serving each apiVersion of a kind that bears on placement. */
const REMOVED_IN: Readonly<Record<string, string>> = {
  'extensions/v1beta1': '1.16',
  'apps/v1beta1': '1.16',
  'apps/v1beta2': '1.16',
  'scheduling.k8s.io/v1beta1': '1.22',
  'batch/v1beta1': '1.25',
  'policy/v1beta1': '1.25',
  'node.k8s.io/v1beta1': '1.25',
  'autoscaling/v2beta1': '1.25',
  'autoscaling/v2beta2': '1.26',
};
const BUILT_IN_GROUPS = new Set([...Object.keys(SERVED).map(groupOf), 'extensions']);
/** These gain no new kinds, so an unknown one is a mistake and not a later Kubernetes. */
const SETTLED_VERSIONS = ['v1', 'apps/v1', 'batch/v1', 'policy/v1', 'autoscaling/v2'];
const OWN_GROUP = groupOf(STOWAGE_API_VERSION);
const OWN_KINDS = Object.keys(KINDS).filter((kind) => KINDS[kind]?.apiVersion === STOWAGE_API_VERSION);
/** Built in and bearing on placement, but not modelled: the core must see them to say so. */
const SEEN_GROUPS = new Set(['resource.k8s.io']);

function error(field: string | undefined, message: string, suggestion: string): Fault {
  return { severity: 'error', path: field ? [field] : [], message, suggestion };
}

function servedType(apiVersion: string, kind: string): string | undefined {
  const kinds = Object.hasOwn(SERVED, apiVersion) ? SERVED[apiVersion] : undefined;
  return kinds && Object.hasOwn(kinds, kind) ? kinds[kind] : undefined;
}

function withoutHeader(value: unknown): Identified {
  const fields: JsonObject = isJsonObject(value) ? value : {};
  const { apiVersion, kind, metadata, items } = fields;
  if (apiVersion && Array.isArray(items) && !kind)
    return { is: 'faulty', fault: error(undefined, 'this List has no kind: the input seems truncated', TRUNCATED) };
  // A manifest whose fields are miscased, or whose header is lost, must not pass for a values file.
  const has = (...names: string[]): boolean => Object.keys(fields).some((key) => names.includes(key.toLowerCase()));
  const hasHeader = has('apiversion', 'kind') && (has('metadata', 'spec') || Object.keys(fields).length === 1);
  const hasPods = valueAt(metadata, ['name']) && valueAt(fields, ['spec', 'template', 'spec', 'containers']);
  if (!hasHeader && !hasPods) {
    const what = isJsonObject(value) ? 'has no apiVersion and kind' : `is only ${shown(value)}`;
    const advice = 'Pass rendered manifests. If it is part of the object above, remove the --- between them.';
    return { is: 'foreign', fault: error(undefined, `this is no Kubernetes object: it ${what}`, advice) };
  }
  const field = typeof kind === 'string' && kind ? 'apiVersion' : 'kind';
  const typo = nearMiss(
    field,
    Object.keys(fields).filter((key) => key !== field),
  );
  const expected = field === 'apiVersion' ? kindInfo(String(kind))?.apiVersion : undefined;
  const advice = typo ? `Is ${typo} a typo for ${field}?` : `Add ${expected ? `apiVersion: ${expected}` : 'it'}.`;
  return { is: 'faulty', fault: error(typo, `this object has no ${field}`, advice) };
}

function wrongVersion(apiVersion: string, kind: string, right: string): Fault {
  const removedIn = Object.hasOwn(REMOVED_IN, apiVersion) && kindInfo(kind) ? REMOVED_IN[apiVersion] : undefined;
  const message = removedIn
    ? `${kind} in ${apiVersion} was removed in Kubernetes ${removedIn}`
    : `there is no ${kind} in ${apiVersion}`;
  return error('apiVersion', message, `Use apiVersion: ${right}.`);
}

function unknownKind(apiVersion: string, kind: string, kinds: readonly string[]): Identified {
  const meant = nearMiss(kind, kinds);
  const advice = meant ? `Did you mean ${meant}?` : `Its kinds are ${listed(kinds, kinds.length)}.`;
  return { is: 'faulty', fault: error('kind', `there is no kind ${shown(kind)} in ${apiVersion}`, advice) };
}

/** In one of Kubernetes' own groups, or in one that cannot be a custom resource's, but not served. */
function notServed(apiVersion: string, kind: string): Identified {
  const right = kindInfo(kind)?.apiVersion;
  if (right) return { is: 'faulty', fault: wrongVersion(apiVersion, kind, right) };
  const home = Object.keys(SERVED).find((version) => servedType(version, kind));
  if (!home && nearMiss(kind, Object.keys(KINDS))) return unknownKind(apiVersion, kind, Object.keys(KINDS));
  if (!home && SETTLED_VERSIONS.includes(apiVersion))
    return unknownKind(apiVersion, kind, Object.keys(SERVED[apiVersion] ?? {}));
  const message = `Kubernetes ${KUBERNETES_VERSION} does not serve ${kind} in ${apiVersion}`;
  const suggestion = home && `Use apiVersion: ${home}.`;
  return { is: 'irrelevant', fault: { severity: 'warning', path: ['apiVersion'], message, suggestion } };
}

function ownKind(apiVersion: string, kind: string): Identified {
  if (!OWN_KINDS.includes(kind) && kind !== 'Snapshot') return unknownKind(apiVersion, kind, OWN_KINDS);
  if (apiVersion === STOWAGE_API_VERSION || kind === 'Snapshot') return { is: 'known', kind, type: 'any' };
  return { is: 'faulty', fault: wrongVersion(apiVersion, kind, STOWAGE_API_VERSION) };
}

/** What a parsed value is, going by its apiVersion and kind. */
export function identify(value: unknown): Identified {
  if (!isJsonObject(value)) return withoutHeader(value);
  const { apiVersion, kind } = value;
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || !apiVersion || !kind) return withoutHeader(value);
  const type = servedType(apiVersion, kind);
  if (type && type !== 'any') return { is: 'known', kind, type };
  for (const field of ['apiVersion', 'kind']) {
    const placeholder = placeholderIn(value[field]);
    if (placeholder)
      return { is: 'faulty', fault: error(field, `${field} ${placeholder.message}`, placeholder.suggestion) };
  }
  const group = groupOf(apiVersion);
  if (SEEN_GROUPS.has(group)) return { is: 'custom' };
  if (type) return { is: 'irrelevant' };
  if (group === OWN_GROUP || (OWN_KINDS.includes(kind) && nearMiss(group, [OWN_GROUP])))
    return ownKind(apiVersion, kind);
  const ourName = kindOf({ apiVersion, kind });
  if (group.includes('.') && !BUILT_IN_GROUPS.has(group) && kindInfo(ourName))
    return { is: 'known', kind: ourName, type: ourName === 'KubeSchedulerConfiguration' ? 'any' : ourName };
  const configures = group.endsWith('.config.k8s.io') || kind === 'Config' || !isJsonObject(value.metadata);
  if (configures && !kindInfo(ourName) && !('spec' in value && BUILT_IN_GROUPS.has(group))) {
    const advice = kind === 'Kustomization' ? 'Pass its folder with -k.' : 'Pass rendered manifests.';
    return { is: 'foreign', fault: error(undefined, `this ${kind} is no object that a cluster stores`, advice) };
  }
  return BUILT_IN_GROUPS.has(group) || !group.includes('.') ? notServed(apiVersion, kind) : { is: 'custom' };
}
