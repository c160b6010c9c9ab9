import * as z from 'zod';
import { STOWAGE_API_VERSION } from '../kube/kinds.ts';
import { isQuantity } from '../kube/quantity.ts';
import { DAY, parseDuration } from '../kube/time.ts';

const LONGEST = 366 * DAY;

export const name = z.string().min(1).max(253);
export const labels = z.record(z.string(), z.string());

export const duration = z
  .union([z.string(), z.literal(0)], 'is not a duration, such as 90s or 1h30m')
  .refine((text) => parseDuration(text) !== undefined, 'is not a duration, such as 90s or 1h30m')
  .refine((text) => (parseDuration(text) ?? 0) <= LONGEST, 'is longer than a year');

export const quantity = z
  .union([z.string(), z.number()])
  .refine((value) => isQuantity(value) && !String(value).startsWith('-'), 'is not a quantity, such as 500m or 2Gi');

export const labelSelector = z.strictObject({
  matchLabels: labels.optional(),
  matchExpressions: z
    .array(
      z.strictObject({
        key: z.string(),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: z.array(z.string()).optional(),
      }),
    )
    .optional(),
});

export function ownKind<const K extends string, M extends z.ZodType, S extends z.ZodType>(
  kind: K,
  metadata: M,
  spec: S,
): z.ZodObject<{ apiVersion: z.ZodLiteral<string>; kind: z.ZodLiteral<K>; metadata: M; spec: S }, z.core.$strict> {
  return z.strictObject({ apiVersion: z.literal(STOWAGE_API_VERSION), kind: z.literal(kind), metadata, spec });
}
