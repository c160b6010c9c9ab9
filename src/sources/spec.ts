import type { z } from 'zod';
import { InputError } from '../kube/errors.ts';
import { isJsonObject } from '../kube/json.ts';
import { type Manifest, referenceOf } from './manifest.ts';

/** In Helm's values a null means something, so they stay as they are. */
const OPAQUE = new Set(['values', 'valuesObject', 'template', 'elements']);

function withoutNullFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNullFields);
  if (!isJsonObject(value)) return value;
  const present = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(present.map(([key, item]) => [key, OPAQUE.has(key) ? item : withoutNullFields(item)]));
}

/** The fields of a Flux or Argo CD object that we read, or an error on the line of the one that is wrong. */
export function specOf<T>(manifest: Manifest, schema: z.ZodType<T>): T {
  const result = schema.safeParse(withoutNullFields(manifest.value.spec));
  if (result.success) return result.data;
  throw new InputError(
    result.error.issues.map(({ path, message }) => {
      const field = ['spec', ...path.filter((step) => typeof step !== 'symbol')];
      return {
        message: `${referenceOf(manifest.value)}: ${field.join('.')}: ${message}`,
        source: manifest.locate(field),
      };
    }),
  );
}
