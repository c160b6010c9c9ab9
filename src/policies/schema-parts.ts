import * as z from 'zod';
import { isQuantity } from '../kube/quantity.ts';
import { parseDuration } from '../kube/time.ts';

/** One check in two languages: CEL for the API server, and a function for files. */
interface Validation<T> {
  readonly rule: string;
  readonly message: string;
  holds(value: T): boolean;
}

/** The CEL ends up under `x-kubernetes-validations` in the JSON Schema. */
export function ruled<S extends z.ZodType>(
  schema: S,
  rules: readonly Validation<z.output<S>>[],
  facts: object = {},
): S {
  const refined = rules.reduce((result: S, { holds, message }) => result.refine(holds, message), schema);
  return refined.meta({ ...facts, 'x-kubernetes-validations': rules.map(({ rule, message }) => ({ rule, message })) });
}

const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${DNS_LABEL}([.]${DNS_LABEL})*`;
const WORD = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const LABEL_KEY = new RegExp(`^(${SUBDOMAIN}/)?${WORD}$`);

// The API server prices CEL by the largest value that the schema allows, so every list and map has a bound.
export const MOST_ITEMS = 32;

export const objectName = z
  .string()
  .max(253)
  .regex(new RegExp(`^${SUBDOMAIN}$`), 'is not a valid name');
export const labelKey = z.string().max(317).regex(LABEL_KEY, 'is not a valid label key');
export const labelText = z
  .string()
  .max(63)
  .regex(new RegExp(`^(${WORD})?$`), 'is not a valid label value');

export function keyedBy<V extends z.ZodType>(value: V, fewest = 0): z.ZodRecord<z.ZodString, V> {
  const record = z.record(z.string(), value).refine((map) => Object.keys(map).length >= fewest, 'must not be empty');
  const keys: Validation<object> = {
    rule: `self.all(key, key.matches('^(${SUBDOMAIN}/)?${WORD}$'))`,
    message: 'every key must be a valid label key',
    holds: (map) => Object.keys(map).every((key) => LABEL_KEY.test(key)),
  };
  return ruled(record, [keys], { maxProperties: MOST_ITEMS, ...(fewest > 0 && { minProperties: fewest }) });
}

export const quantity = z
  .union([z.number().nonnegative(), z.string()])
  .refine((value) => isQuantity(value) && !String(value).startsWith('-'), 'is not a quantity, such as 500m or 2Gi')
  .meta({ pattern: '^([0-9]+([.][0-9]*)?|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$' });

export const duration = ruled(z.string().max(32), [
  {
    rule: "self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",
    message: 'must be a duration above zero, such as 90s or 10m',
    holds: (text) => (parseDuration(text) ?? 0) > 0,
  },
]);

function requirement(operators: readonly [string, ...string[]]): z.ZodType<{
  key: string;
  operator: string;
  values?: string[];
}> {
  const values = z.array(labelText).max(256).optional();
  return ruled(z.strictObject({ key: labelKey, operator: z.enum(operators), values }), [
    {
      rule: "(self.operator in ['Exists', 'DoesNotExist']) == (!has(self.values) || size(self.values) == 0)",
      message: 'Exists and DoesNotExist take no values, and the other operators need some',
      holds: ({ operator, values }) => operator.includes('Exist') === !values?.length,
    },
    {
      rule: "!(self.operator in ['Gt', 'Lt']) || (has(self.values) && size(self.values) == 1)",
      message: 'Gt and Lt take one value',
      holds: ({ operator, values }) => !['Gt', 'Lt'].includes(operator) || values?.length === 1,
    },
  ]);
}

const SET_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;

export const labelSelector = z.strictObject({
  matchLabels: keyedBy(labelText).optional(),
  matchExpressions: z.array(requirement(SET_OPERATORS)).max(MOST_ITEMS).optional(),
});

const toleration = z.strictObject({
  key: z
    .string()
    .max(317)
    .regex(new RegExp(`^((${SUBDOMAIN}/)?${WORD})?$`), 'is not a valid taint key')
    .optional(),
  operator: z.enum(['Equal', 'Exists']).optional(),
  value: labelText.optional(),
  effect: z.enum(['', 'NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional(),
  tolerationSeconds: z.int().optional(),
});

export const tolerations = z
  .array(
    ruled(toleration, [
      {
        rule: "has(self.operator) && self.operator == 'Exists' ? !has(self.value) || self.value == '' : has(self.key) && self.key != ''",
        message: 'a toleration with Exists takes no value, and any other needs a key',
        holds: ({ key, operator, value }) => (operator === 'Exists' ? !value : Boolean(key)),
      },
      {
        rule: "!has(self.tolerationSeconds) || (has(self.effect) && self.effect == 'NoExecute')",
        message: 'tolerationSeconds needs the effect NoExecute',
        holds: ({ tolerationSeconds, effect }) => tolerationSeconds === undefined || effect === 'NoExecute',
      },
    ]),
  )
  .max(MOST_ITEMS);

const nodeTerm = z.strictObject({
  matchExpressions: z
    .array(requirement([...SET_OPERATORS, 'Gt', 'Lt']))
    .max(MOST_ITEMS)
    .optional(),
  matchFields: z
    .array(
      z.strictObject({
        key: z.enum(['metadata.name']),
        operator: z.enum(['In', 'NotIn']),
        values: z.array(objectName).length(1),
      }),
    )
    .max(MOST_ITEMS)
    .optional(),
});

export const nodeAffinity = z.strictObject({
  requiredDuringSchedulingIgnoredDuringExecution: z
    .strictObject({ nodeSelectorTerms: z.array(nodeTerm).min(1).max(MOST_ITEMS) })
    .optional(),
  preferredDuringSchedulingIgnoredDuringExecution: z
    .array(z.strictObject({ weight: z.int().min(1).max(100), preference: nodeTerm }))
    .max(MOST_ITEMS)
    .optional(),
});

export const spreadConstraint = ruled(
  z.strictObject({
    maxSkew: z.int().min(1),
    topologyKey: labelKey,
    whenUnsatisfiable: z.enum(['DoNotSchedule', 'ScheduleAnyway']),
    labelSelector: labelSelector.optional(),
    minDomains: z.int().min(1).optional(),
    nodeAffinityPolicy: z.enum(['Honor', 'Ignore']).optional(),
    nodeTaintsPolicy: z.enum(['Honor', 'Ignore']).optional(),
    matchLabelKeys: z.array(labelKey).max(MOST_ITEMS).optional(),
  }),
  [
    {
      rule: '!has(self.matchLabelKeys) || has(self.labelSelector)',
      message: 'matchLabelKeys needs a labelSelector',
      holds: (constraint) => !constraint.matchLabelKeys || constraint.labelSelector !== undefined,
    },
    {
      rule: "!has(self.minDomains) || self.whenUnsatisfiable == 'DoNotSchedule'",
      message: 'minDomains needs whenUnsatisfiable: DoNotSchedule',
      holds: ({ minDomains, whenUnsatisfiable }) => minDomains === undefined || whenUnsatisfiable === 'DoNotSchedule',
    },
  ],
);
