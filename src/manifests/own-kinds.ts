import type { z } from 'zod';
import { nearMiss } from '../collections/near-miss.ts';
import { isJsonObject, type Path, valueAt } from '../kube/json.ts';
import { kindOf } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { headroomSchema, placementPolicySchema } from '../policies/schema.ts';
import { Check, type Fault } from './check.ts';
import { shown } from './suggestions.ts';

const SCHEMAS = new Map<string, z.ZodType>([
  ['PlacementPolicy', placementPolicySchema],
  ['Headroom', headroomSchema],
]);

/** The parts of a zod definition that lead to the schemas within it. */
interface Definition {
  shape?: Record<string, z.ZodType>;
  innerType?: z.ZodType;
  element?: z.ZodType;
  valueType?: z.ZodType;
  in?: z.ZodType;
  options?: z.ZodType[];
}

/** The names of the fields that the schema allows at a path. */
function fieldsAt(schema: z.ZodType | undefined, path: Path): string[] {
  if (!schema) return [];
  const { shape, innerType, element, valueType, in: input, options } = schema.def as Definition;
  if (innerType ?? input) return fieldsAt(innerType ?? input, path);
  if (options) return options.flatMap((option) => fieldsAt(option, path));
  const [step, ...rest] = path;
  return step === undefined ? Object.keys(shape ?? {}) : fieldsAt(element ?? valueType ?? shape?.[step], rest);
}

function explain(issue: z.core.$ZodIssue, schema: z.ZodType, check: Check): void {
  const path = issue.path as Path;
  const given = valueAt(check.object, path);
  if (issue.code === 'unrecognized_keys') {
    const fields = fieldsAt(schema, path);
    for (const key of issue.keys) {
      const meant = nearMiss(key, fields);
      const advice = meant
        ? `Did you mean ${meant}?`
        : fields.length > 0
          ? `The fields here are ${fields.join(', ')}.`
          : 'Remove it.';
      // A cluster's CRD may be that of a later Stowage.
      check.add(
        check.accepted && valueAt(check.object, ['metadata', 'uid']) ? 'warning' : 'error',
        [...path, key],
        'is an unknown field',
        advice,
      );
    }
  } else if (given === undefined) check.fail(path, 'is required', 'Add it.');
  else {
    const text = issue.message.replace(/^(?:Invalid \w+|Too \w+): /, '');
    const value = isJsonObject(given) || Array.isArray(given) ? '' : ` (it is ${shown(given)})`;
    check.fail(path, /^(?:is|must) /.test(text) ? text + value : `is not valid: ${text}${value}`);
  }
}

/** What is wrong with an object of one of our own kinds. This file loads zod, so it is imported only when there is one. */
export function ownKindFaults(object: KubeObject, existing: boolean): Fault[] {
  const schema = SCHEMAS.get(kindOf(object));
  const check = new Check(object, existing);
  if (schema) for (const issue of schema.safeParse(object).error?.issues ?? []) explain(issue, schema, check);
  return check.faults;
}
