import * as z from 'zod';
import { isJsonObject, type JsonObject } from '../../kube/json.ts';
import { groupOf, KINDS, STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import { headroomSchema, placementPolicySchema } from '../../policies/schema.ts';

/** Deleting a CRD deletes every object of its kind, so neither Helm nor Argo CD is to do that on its own. */
const KEEP = { 'helm.sh/resource-policy': 'keep', 'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false' };

interface Column {
  readonly name: string;
  readonly type: 'string' | 'integer' | 'date';
  readonly jsonPath: string;
  /** 1 shows only with `-o wide`. */
  readonly priority?: 1;
}

function condition(type: string, field: 'status' | 'reason' | 'message'): Pick<Column, 'type' | 'jsonPath'> {
  return { type: 'string', jsonPath: `.status.conditions[?(@.type=="${type}")].${field}` };
}

function columnsAround(own: readonly Column[]): Column[] {
  return [
    { name: 'Mode', type: 'string', jsonPath: '.spec.mode' },
    { name: 'Ready', ...condition('Ready', 'status') },
    ...own,
    { name: 'Operator seen', type: 'date', jsonPath: '.status.operatorSeenAt' },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    { name: 'Message', ...condition('Ready', 'message'), priority: 1 },
  ];
}

function mapValues(object: JsonObject, change: (value: JsonObject) => JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value as JsonObject)]));
}

/** The subset of OpenAPI that the API server calls structural. It prunes or refuses unknown fields by itself. */
function structural(schema: JsonObject): JsonObject {
  const { properties, items, additionalProperties, propertyNames: _, anyOf, ...rest } = schema;
  // zod's bounds for "any integer" say nothing to a reader.
  if (rest.maximum === Number.MAX_SAFE_INTEGER) rest.maximum = undefined;
  if (rest.minimum === Number.MIN_SAFE_INTEGER) rest.minimum = undefined;
  return {
    ...rest,
    ...(anyOf !== undefined && { 'x-kubernetes-int-or-string': true }),
    ...(isJsonObject(items) && { items: structural(items) }),
    ...(isJsonObject(properties)
      ? { properties: mapValues(properties, structural) }
      : isJsonObject(additionalProperties) && { additionalProperties: structural(additionalProperties) }),
  };
}

function definition(kind: string, schema: z.ZodType, shortNames: string[], columns: readonly Column[]): JsonObject {
  const group = groupOf(STOWAGE_API_VERSION);
  const plural = KINDS[kind]?.resource;
  const root = structural(z.toJSONSchema(schema, { target: 'openapi-3.0' }));
  const header = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } };
  const version = {
    name: STOWAGE_API_VERSION.slice(group.length + 1),
    served: true,
    storage: true,
    subresources: { status: {} },
    additionalPrinterColumns: columnsAround(columns),
    schema: {
      openAPIV3Schema: { ...root, required: ['spec'], properties: { ...(root.properties as JsonObject), ...header } },
    },
  };
  const names = { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), categories: ['stowage'] };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: KEEP },
    spec: { group, scope: 'Cluster', names: { ...names, shortNames }, versions: [version] },
  };
}

export function customResourceDefinitions(): JsonObject[] {
  return [
    definition(
      'PlacementPolicy',
      placementPolicySchema,
      ['ppol'],
      [
        { name: 'Matched', type: 'integer', jsonPath: '.status.matchedPods' },
        { name: 'Stranded', type: 'integer', jsonPath: '.status.stranded' },
        { name: 'Declined', type: 'integer', jsonPath: '.status.declined' },
        { name: 'Conflict', ...condition('Conflict', 'status') },
      ],
    ),
    definition(
      'Headroom',
      headroomSchema,
      ['hroom'],
      [
        { name: 'Wanted', type: 'integer', jsonPath: '.status.wanted' },
        { name: 'Spare', type: 'integer', jsonPath: '.status.spare' },
      ],
    ),
  ];
}
