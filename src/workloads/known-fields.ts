import { isJsonObject, type JsonObject } from '../kube/json.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { CustomResource, Shape } from './custom-resource.ts';

function within(value: unknown, shape: Shape): unknown {
  if (typeof shape === 'string') return value;
  if (Array.isArray(shape)) return Array.isArray(value) ? value.map((item) => within(item, shape[0])) : value;
  if (!isJsonObject(value)) return value;
  const known = Object.entries(shape).filter(([field]) => value[field] !== undefined);
  return Object.fromEntries(known.map(([field, inner]) => [field, within(value[field], inner)]));
}

/** A custom resource with only the fields that Stowage reads. It always has a spec. */
export function withKnownFields(object: KubeObject, { fields }: CustomResource): KubeObject & JsonObject {
  const { apiVersion, kind, metadata } = object;
  return { apiVersion, kind, metadata, spec: {}, ...(within(object, fields) as JsonObject) };
}
