import { groupBy } from '../collections/lists.ts';
import { withDefaults } from './defaults.ts';
import { mayStandFor } from './hashed.ts';
import { isEqual, isJsonObject, type JsonObject, mergePatch } from './json.ts';
import { isKind } from './kinds.ts';
import {
  declaredFields,
  declaredPart,
  type Fields,
  isKeyedList,
  itemKey,
  presumedFields,
  recordedFields,
  withRecordedFields,
} from './ownership.ts';
import { isQuantity, milliValue } from './quantity.ts';
import { mapFields } from './rewrite.ts';
import type { KubeObject } from './types/index.ts';

/** One place in an object: what is there, what the manifest wants there, and what its last version set. */
interface Spot<T = unknown> {
  readonly field: string;
  readonly existing: T;
  readonly desired: T;
  readonly owned: Fields | undefined;
  readonly salt: string | undefined;
}

/** Several managers write to these, so leaving one out takes away only the manifest's own part of it. */
const SHARED = new Set(['metadata', 'labels', 'annotations']);
/** `managedFields` lists no members for these: whoever owns one owns all of it. */
const OWNED_WHOLE = /^(nodeSelector|selector|labelSelector|namespaceSelector|.*Ref)$/;
const RESOURCE_LISTS = new Set(['requests', 'limits', 'overhead']);

function member(owned: Fields | undefined, key: string): Fields | undefined {
  const fields = owned?.[key];
  return isJsonObject(fields) ? fields : undefined;
}

function own(object: JsonObject, field: string): unknown {
  return Object.hasOwn(object, field) ? object[field] : undefined;
}

/** The desired value, with a snapshot's hashes kept wherever they may stand for the same text. */
function replaced(existing: unknown, desired: unknown, salt: string | undefined): unknown {
  if (typeof desired === 'string') return mayStandFor(existing, desired, salt) ? existing : desired;
  if (Array.isArray(desired) && Array.isArray(existing)) {
    return desired.map((item, i) => replaced(existing[i], item, salt));
  }
  if (!isJsonObject(desired) || !isJsonObject(existing)) return desired;
  return mapFields((value, name) => replaced(own(existing, name), value, salt))(desired);
}

function isSameQuantity(a: unknown, b: unknown): boolean {
  return isQuantity(a) && isQuantity(b) && milliValue(a) === milliValue(b);
}

/** A strategy of another type, or a volume from another source, shares nothing with the old one. */
function isOtherVariant({ field, existing, desired }: Spot<JsonObject>): boolean {
  if (field === 'volumes') return Object.keys(desired).some((source) => !(source in existing));
  return /^(strategy|updateStrategy)$/.test(field) && desired.type !== undefined && desired.type !== existing.type;
}

function mergeObjects(spot: Spot<JsonObject>): unknown {
  const { field, existing, desired, owned, salt } = spot;
  const isOwnedWhole = owned !== undefined && OWNED_WHOLE.test(field) && Object.keys(owned).length === 0;
  if (isOwnedWhole || isOtherVariant(spot)) return replaced(existing, desired, salt);
  const entries = Object.keys({ ...existing, ...desired }).map((name) => {
    const [before, after] = [own(existing, name), own(desired, name)];
    if ((RESOURCE_LISTS.has(field) || name === 'sizeLimit') && isSameQuantity(before, after)) return [name, before];
    return [name, merge({ field: name, existing: before, desired: after, owned: member(owned, `f:${name}`), salt })];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The desired items in their order. Other managers' items stay, each behind the item that it followed. */
function mergeLists({ field, existing, desired, owned, salt }: Spot<readonly JsonObject[]>): unknown[] {
  const unmatched = groupBy(existing, (item) => itemKey(field, item));
  const items = desired.map((item) => {
    const key = itemKey(field, item);
    const from = unmatched.get(key)?.shift();
    return { from, value: merge({ field, existing: from, desired: item, owned: member(owned, key), salt }) };
  });
  let next = 0;
  for (const item of existing) {
    const position = items.findIndex(({ from }) => from === item);
    if (position >= 0) next = position + 1;
    else if (!member(owned, itemKey(field, item))) items.splice(next++, 0, { from: item, value: item });
  }
  return items.map(({ value }) => value);
}

/** What is left of a field that the manifest does not mention. */
function leftOut(spot: Spot): unknown {
  const { field, existing, owned } = spot;
  if (!owned) return existing;
  const emptied = isKeyedList(field, existing) ? [] : SHARED.has(field) && isJsonObject(existing) ? {} : undefined;
  const rest = emptied && merge({ ...spot, desired: emptied });
  return rest && Object.keys(rest).length > 0 ? rest : undefined;
}

function merge(spot: Spot): unknown {
  const { field, existing, desired, salt } = spot;
  if (desired === undefined) return leftOut(spot);
  if (desired === null) return undefined;
  if (isKeyedList(field, existing) && isKeyedList(field, desired)) return mergeLists({ ...spot, existing, desired });
  if (isJsonObject(existing) && isJsonObject(desired)) return mergeObjects({ ...spot, existing, desired });
  return replaced(existing, desired, salt);
}

/**
 * What `kubectl apply` makes of an existing object, with defaults. `salt` is that of the snapshot that it comes from.
 * When nothing changes, the result is the existing object itself, with defaults.
 */
export function applyOver(existing: KubeObject, desired: KubeObject, salt?: string): KubeObject {
  const current = withDefaults(existing);
  const recorded = recordedFields(current);
  // Fields of one API version say nothing of another's.
  const isSameVersion = existing.apiVersion === desired.apiVersion;
  const base = isSameVersion ? current : { ...desired, metadata: current.metadata };
  const owned = recorded ?? presumedFields(current);
  const merged = merge({ field: '', existing: base, desired: declaredPart(desired), owned, salt }) as KubeObject;
  // No kubelet reports the size of a Node that a file describes, so its status counts.
  const status = isKind(desired, 'Node') && desired.status ? { status: desired.status } : {};
  const result = withDefaults(mergePatch(merged, status) as KubeObject);
  if (isEqual(result, current)) return current;
  return recorded ? withRecordedFields(result, declaredFields(desired)) : result;
}
