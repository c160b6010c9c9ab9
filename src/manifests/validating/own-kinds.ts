import type { z } from 'zod';
import { nearMiss } from '../../collections/near-miss.ts';
import { listed } from '../../collections/words.ts';
import { type Path, valueAt } from '../../kube/json.ts';
import { kindOf } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { schedulerConfigurationSchema } from '../../scheduler/configuration-schema.ts';
import { Check, type Fault } from './check.ts';
import { OWN_SCHEMAS } from './own-schemas.ts';
import type { PrepareOptions } from './prepare.ts';
import { stepFaults } from './step-objects.ts';
import { quantityAdvice, shown } from './suggestions.ts';

const TYPE_WORDS: Readonly<Record<string, string>> = {
  object: 'a map',
  record: 'a map',
  array: 'a list',
  int: 'a whole number',
  boolean: 'true or false',
};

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

function explain(issue: z.core.$ZodIssue, schema: z.ZodType | undefined, check: Check): void {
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
  } else if (given === undefined && issue.code !== 'custom') check.fail(path, 'is required', 'Add it.');
  else if (issue.code === 'invalid_value' && typeof given === 'string') {
    const choices = issue.values.map(String);
    const meant = nearMiss(given, choices);
    check.fail(
      path,
      `cannot be ${shown(given)}`,
      meant ? `Did you mean ${meant}?` : `Use ${listed(choices, 9, 'or')}.`,
    );
  } else if (issue.code === 'invalid_type' && issue.message.startsWith('Invalid')) {
    const advice = issue.expected === 'string' && typeof given !== 'object' ? 'Put it in quotes.' : '';
    check.fail(path, `must be ${TYPE_WORDS[issue.expected] ?? `a ${issue.expected}`}, not ${shown(given)}`, advice);
  } else {
    const text = issue.message.replace(/^(?:Invalid \w+|Too \w+): /, '');
    const value = typeof given === 'object' || given === undefined ? '' : ` (it is ${shown(given)})`;
    const advice = text.includes('quantity') ? quantityAdvice(given) : undefined;
    check.fail(path, /^(?:is|must|needs) /.test(text) ? text + value : `is not valid: ${text}${value}`, advice);
  }
}

/** What is wrong with an object of a kind that no API server describes. This loads zod, so it is imported only on need. */
export function ownKindFaults(object: KubeObject, { existing, unknownFields }: PrepareOptions): Fault[] {
  const schema =
    object.kind === 'KubeSchedulerConfiguration' ? schedulerConfigurationSchema : OWN_SCHEMAS.get(kindOf(object));
  const check = new Check(object, existing);
  const issues = schema?.safeParse(object).error?.issues ?? [];
  const mistyped = issues.flatMap(({ code, path }) => (code === 'unrecognized_keys' ? path.join('.') : []));
  // A rule about the fields of a map says nothing new when one of them is mistyped.
  for (const issue of issues)
    if (issue.code !== 'custom' || !mistyped.includes(issue.path.join('.'))) explain(issue, schema, check);
  return object.kind === 'Scenario' ? [...check.faults, ...stepFaults(object, unknownFields)] : check.faults;
}
