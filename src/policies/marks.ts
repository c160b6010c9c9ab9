import { nameSuffix } from '../collections/random.ts';
import { canonicalJson, isJsonObject, type JsonObject } from '../kube/json.ts';
import { withMetadata } from '../kube/objects.ts';
import type { KubeObject, Labels } from '../kube/types/index.ts';

/*
 * Everything that we leave on objects. These are a stored format, described in docs/policies.md: a later version
 * must still read and undo them, so a new format takes a new key.
 */

export const DEDICATED_TAINT = 'stowage.dev/dedicated';
/** The cluster autoscaler leaves taints with this prefix out of a group's template, and so still grows the group. */
export const GUARD_TAINT = 'status-taint.cluster-autoscaler.kubernetes.io/stowage-guard';
export const STAGE_GATE = 'stowage.dev/stage-init';

export const STAGE_LABEL = 'stowage.dev/stage-of';
export const HEADROOM_LABEL = 'stowage.dev/headroom';
export const POLICY_LABEL = 'stowage.dev/policy';

export const DEDICATED_ANNOTATION = 'stowage.dev/dedicated';
export const RESIDENTS_ANNOTATION = 'stowage.dev/residents';
export const PENDING_ANNOTATION = 'stowage.dev/pending';
export const GUARD_ANNOTATION = 'stowage.dev/guard';
export const FAILURES_ANNOTATION = 'stowage.dev/failed-on';
export const REPLACED_ANNOTATION = 'stowage.dev/replaced';
export const DETACHED_ANNOTATION = 'stowage.dev/detached';
export const FAILOVER_ANNOTATION = 'stowage.dev/failover';
export const SPEC_HASH_ANNOTATION = 'stowage.dev/spec-hash';

type Changes = Readonly<Record<string, string | undefined>>;

function changed(map: Labels | undefined, changes: Changes): Labels | undefined {
  const entries = Object.entries({ ...map, ...changes }).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as Labels) : undefined;
}

/** An undefined value removes the key. */
export function withAnnotations<T extends KubeObject>(object: T, changes: Changes): T {
  return withMetadata(object, { annotations: changed(object.metadata.annotations, changes) });
}

export function withLabels<T extends KubeObject>(object: T, changes: Changes): T {
  return withMetadata(object, { labels: changed(object.metadata.labels, changes) });
}

export function hasMark(object: KubeObject | undefined, annotation: string): boolean {
  return object?.metadata.annotations?.[annotation] !== undefined;
}

/** An annotation's JSON object. Anyone who can edit the object may have written it, so a malformed one reads as empty. */
export function readMark(object: KubeObject, annotation: string): JsonObject {
  try {
    const value: unknown = JSON.parse(object.metadata.annotations?.[annotation] ?? '{}');
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** A short mark that changes when the value does. */
export function hashOf(value: unknown): string {
  return nameSuffix(canonicalJson(value), 10);
}
