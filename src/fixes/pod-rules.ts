import { isJsonObject, type Path, valueAt, withValueAt } from '../kube/json.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../kube/nodes.ts';
import type { PodAffinityTerm, PodSpec, SpreadConstraint } from '../kube/types/index.ts';

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
export const STRONGEST_WEIGHT = 100;

/** One rule of a pod's spec, and where in the spec it stands. */
export interface Located<T> {
  readonly rule: T;
  readonly path: Path;
}

export function itemsAt<T>(spec: PodSpec, list: Path): Located<T>[] {
  return ((valueAt(spec, list) ?? []) as T[]).map((rule, index) => ({ rule, path: [...list, index] }));
}

export function requiredTerms(spec: PodSpec, side: 'podAffinity' | 'podAntiAffinity'): Located<PodAffinityTerm>[] {
  return itemsAt(spec, ['affinity', side, REQUIRED]);
}

export function spreadConstraints(spec: PodSpec): Located<SpreadConstraint>[] {
  return itemsAt(spec, ['topologySpreadConstraints']);
}

export function hardSpreads(spec: PodSpec): Located<SpreadConstraint>[] {
  return spreadConstraints(spec).filter(({ rule }) => rule.whenUnsatisfiable === 'DoNotSchedule');
}

export function appended(spec: PodSpec, list: Path, item: unknown): PodSpec {
  return withValueAt(spec, [...list, itemsAt(spec, list).length], item);
}

/** Takes a field or an item out, with the lists and maps that this leaves empty. */
export function without(spec: PodSpec, path: Path): PodSpec {
  const [result, parent] = [withValueAt(spec, path, undefined), path.slice(0, -1)];
  const rest = valueAt(result, parent);
  const isEmpty = (Array.isArray(rest) || isJsonObject(rest)) && Object.keys(rest).length === 0;
  return isEmpty && parent.length > 0 ? without(result, parent) : result;
}

/** `nodes`, `zones`, or the label itself. */
export function domainsOf(topologyKey: string): string {
  return topologyKey === HOSTNAME_LABEL ? 'nodes' : topologyKey === ZONE_LABEL ? 'zones' : topologyKey;
}

/** The API server refuses two spread constraints of one key and strictness, which edits that are each valid can add up to. */
export function hasTwinSpreads(spec: PodSpec): boolean {
  const keys = spreadConstraints(spec).map(({ rule }) => `${rule.topologyKey} ${rule.whenUnsatisfiable}`);
  return new Set(keys).size < keys.length;
}
