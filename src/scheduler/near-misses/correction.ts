import type { Identity } from '../../kube/identity.ts';
import { isEqual, isJsonObject } from '../../kube/json.ts';
import { mapFields, mapItems } from '../../kube/rewrite.ts';
import type { Labels, PodSpec } from '../../kube/types/index.ts';

/** What was probably meant. It has not been tried. */
export interface Correction {
  readonly title: string;
  /** Works on a template's spec as well as on a pod's. */
  editSpec?(spec: PodSpec): PodSpec;
  /** Labels to add to the pod template of the workload with this identity. */
  readonly relabel?: { readonly workload: Identity; readonly labels: Labels };
}

/** Something that looks like a slip, in whole sentences, and its correction if one suggests itself. */
export interface NearMiss {
  readonly hint: string;
  readonly correction?: Correction;
}

export function corrected(hint: string, title: string, editSpec: Correction['editSpec']): NearMiss {
  return { hint, correction: { title, editSpec } };
}

/** An edit that puts `after` wherever a spec has a part equal to `before`, so that it composes with other edits. */
export function replacing(before: object, after: object): (spec: PodSpec) => PodSpec {
  const replace = (value: unknown): unknown => {
    if (isEqual(value, before)) return after;
    if (Array.isArray(value)) return mapItems(value, replace);
    return isJsonObject(value) ? mapFields(replace)(value) : value;
  };
  return (spec) => replace(spec) as PodSpec;
}
