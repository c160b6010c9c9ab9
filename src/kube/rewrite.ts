import { isJsonObject, type JsonObject, withFields } from './json.ts';

/** Rewrites a JSON object, and returns the very same one when there is nothing to change. */
export type Rewrite = (value: JsonObject) => JsonObject;

export function inTurn(...rules: readonly Rewrite[]): Rewrite {
  return (value) => rules.reduce((result, rule) => rule(result), value);
}

/** Sets the fields that are absent. */
export function fill(defaults: JsonObject | ((value: JsonObject) => JsonObject)): Rewrite {
  return (value) => {
    const wanted = typeof defaults === 'function' ? defaults(value) : defaults;
    let result = value;
    for (const field in wanted) {
      if ((value[field] ?? undefined) !== undefined || wanted[field] === undefined) continue;
      if (result === value) result = withFields(value, {});
      result[field] = wanted[field];
    }
    return result;
  };
}

/** `map` that returns the list itself when no item changes. */
export function mapItems<T>(items: T[], change: (item: T) => T): T[] {
  const changed = items.map(change);
  return changed.every((item, i) => item === items[i]) ? items : changed;
}

/** Changes each field; one that becomes undefined is left out. */
export function mapFields(change: (value: unknown, field: string) => unknown): Rewrite {
  return (object) => {
    const entries = Object.entries(object).map(([field, value]) => [field, change(value, field)] as const);
    if (entries.every(([field, value]) => value === object[field])) return object;
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  };
}

/** Applies each rule to the object in its field, or to every object of the list there. */
export function within(rules: Readonly<Record<string, Rewrite>>): Rewrite {
  const entries = Object.entries(rules);
  return (value) => {
    let result = value;
    for (const [field, rule] of entries) {
      const apply = (item: unknown): unknown => (isJsonObject(item) ? rule(item) : item);
      const before = value[field];
      const after = Array.isArray(before) ? mapItems(before, apply) : apply(before);
      if (after !== before) {
        if (result === value) result = withFields(value, {});
        result[field] = after;
      }
    }
    return result;
  };
}
