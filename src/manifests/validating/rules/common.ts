import { nearMiss } from '../../../collections/near-miss.ts';
import { listed } from '../../../collections/words.ts';
import { type Path, valueAt } from '../../../kube/json.ts';
import { milliValue } from '../../../kube/quantity.ts';
import type {
  IntOrString,
  LabelSelector,
  Labels,
  ObjectMeta,
  Requirement,
  ResourceList,
} from '../../../kube/types/index.ts';
import { MIN_SERVING, MIN_SERVING_VALUE } from '../../../workloads/quorums.ts';
import type { Check } from '../check.ts';
import { shown } from '../suggestions.ts';

/** What the API server asks of a value beyond its shape, by the name of its type. Any field may be absent. */
export type Rules = Readonly<Record<string, (value: never, check: Check) => void>>;

const WORD = '[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${DNS_LABEL}(?:\\.${DNS_LABEL})*`;
const LABEL_KEY = new RegExp(`^(?:(?=[^/]{1,253}/)${SUBDOMAIN}/)?${WORD}$`);
const LABEL_VALUE = new RegExp(`^(?:${WORD})?$`);
const OBJECT_NAME = new RegExp(`^(?=.{1,253}$)${SUBDOMAIN}$`);
const NAMESPACE_NAME = new RegExp(`^(?=.{1,63}$)${DNS_LABEL}$`);
const WORD_ADVICE = 'Use at most 63 letters, digits, dashes, underscores and dots, with a letter or digit at each end';

export const NAME_ADVICE = 'Use lower-case letters, digits and dashes, with a letter or digit at each end.';

export function isObjectName(name: string): boolean {
  return OBJECT_NAME.test(name);
}

export function isNamespaceName(name: string): boolean {
  return NAMESPACE_NAME.test(name);
}

export function checkObjectName(name: string | undefined, path: Path, check: Check): void {
  if (name && !isObjectName(name)) check.refuse(path, `is not a valid name: ${shown(name)}`, NAME_ADVICE);
}

export function checkLabelKey(key: string, path: Path, check: Check): void {
  if (!LABEL_KEY.test(key))
    check.refuse(
      path,
      `is not a valid key: ${shown(key)}`,
      `${WORD_ADVICE}, after an optional prefix such as example.com/.`,
    );
}

export function checkLabelValue(value: string, path: Path, check: Check): void {
  if (!LABEL_VALUE.test(value)) check.refuse(path, `is not a valid label value: ${shown(value)}`, `${WORD_ADVICE}.`);
}

export function checkLabels(labels: Labels | undefined, field: string, check: Check): void {
  if (check.accepted) return;
  for (const key in labels) {
    checkLabelKey(key, [field, key], check);
    checkLabelValue(labels[key] ?? '', [field, key], check);
  }
}

/** An empty string is an absent value. */
export function oneOf<T extends object>(
  value: T,
  field: keyof T & string,
  choices: readonly string[],
  check: Check,
): void {
  const given = value[field];
  if (typeof given === 'string' && given !== '') checkChoice(given, [field], choices, check);
}

export function checkChoice(given: string, path: Path, choices: readonly string[], check: Check): void {
  if (choices.includes(given)) return;
  const meant = nearMiss(given, choices);
  check.refuse(
    path,
    `cannot be ${shown(given)}`,
    meant ? `Did you mean ${meant}?` : `Use ${listed(choices, 9, 'or')}.`,
  );
}

export function atLeast<T extends object>(value: T, field: keyof T & string, least: number, check: Check): void {
  const given = value[field];
  if (typeof given === 'number' && given < least)
    check.refuse([field], `must be at least ${least}, not ${given}`, `Raise it to ${least} or more.`);
}

export function between<T extends object>(
  value: T,
  field: keyof T & string,
  [least, most]: readonly [number, number],
  check: Check,
): void {
  const given = value[field];
  if (typeof given === 'number' && (given < least || given > most))
    check.refuse([field], `is out of range: ${given}`, `Use a number from ${least} to ${most}.`);
}

/** A count or a percentage, such as `maxSurge`. */
export function checkShare(share: IntOrString | undefined, path: Path, check: Check, mostPercent = 100): void {
  if (typeof share === 'number' && share < 0)
    check.refuse(path, `must be at least 0, not ${share}`, 'Raise it to 0 or more.');
  if (typeof share !== 'string') return;
  if (!/^\d+%$/.test(share)) {
    const advice = /^\d+$/.test(share)
      ? 'Remove the quotes.'
      : 'Write a whole number, or a whole percentage such as 25%.';
    check.fail(path, `must be a number or a percentage, not ${shown(share)}`, advice);
  } else if (Number.parseInt(share, 10) > mostPercent) check.refuse(path, `is more than 100%`, 'Use 100% or less.');
}

export function checkAmounts(owner: object, path: Path, check: Check): void {
  const amounts = valueAt(owner, path) as ResourceList | undefined;
  for (const name in amounts)
    if (milliValue(amounts[name] ?? 0) < 0) check.refuse([...path, name], 'must not be negative', 'Use 0 or more.');
}

export const SET_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

export function checkRequirement(requirement: Requirement, operators: readonly string[], check: Check): void {
  if (check.require(requirement, 'key')) checkLabelKey(requirement.key, ['key'], check);
  if (check.require(requirement, 'operator')) oneOf(requirement, 'operator', operators, check);
  const { operator, values = [] } = requirement;
  if (!operators.includes(operator)) return;
  if (operator.includes('Exist') && values.length > 0)
    check.refuse(['values'], `must be empty with the operator ${operator}`, 'Remove the values, or use In or NotIn.');
  if (operator.endsWith('In') && values.length === 0)
    check.refuse(['values'], `is required with the operator ${operator}`, 'Add values, or use Exists or DoesNotExist.');
  if ((operator === 'Gt' || operator === 'Lt') && values.length !== 1)
    check.refuse(['values'], `must hold one value with the operator ${operator}`, 'Give one whole number, in quotes.');
}

export function checkRequirementValues({ values = [] }: Requirement, check: Check): void {
  for (const [index, value] of values.entries()) checkLabelValue(value, ['values', index], check);
}

/** Calls `rule` for each item whose `keyOf` an earlier item has too. */
export function eachRepeat<T>(
  items: readonly T[] | undefined,
  keyOf: (item: T) => string | undefined,
  rule: (item: T, index: number) => void,
): void {
  if (!items || items.length < 2) return;
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const key = keyOf(item);
    if (key === undefined) continue;
    if (seen.has(key)) rule(item, index);
    seen.add(key);
  }
}

export const META_RULES: Rules = {
  'meta.v1.ObjectMeta'(metadata: Partial<ObjectMeta>, check: Check): void {
    checkLabels(metadata.labels, 'labels', check);
    if (!MIN_SERVING_VALUE.test(metadata.annotations?.[MIN_SERVING] ?? 'majority'))
      check.refuse(
        ['annotations', MIN_SERVING],
        'is no number of pods',
        'Write majority, a count such as "2", or "50%".',
      );
  },
  'meta.v1.OwnerReference'(owner: { kind?: string; name?: string; apiVersion?: string }, check: Check): void {
    for (const field of ['apiVersion', 'kind', 'name'] as const) check.require(owner, field);
  },
  'meta.v1.LabelSelector'(selector: LabelSelector, check: Check): void {
    checkLabels(selector.matchLabels, 'matchLabels', check);
  },
  'meta.v1.LabelSelectorRequirement'(requirement: Requirement, check: Check): void {
    checkRequirement(requirement, SET_OPERATORS, check);
    checkRequirementValues(requirement, check);
  },
};
