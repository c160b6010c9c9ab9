import type { CustomResource, Shape } from '../../workloads/custom-resource.ts';
import { CUSTOM_RESOURCES } from '../../workloads/kinds.ts';
import api from './api.generated.json';

export const KUBERNETES_VERSION = api.version.replace(/^v(\d+\.\d+).*/, '$1');

/** For each apiVersion that Kubernetes serves, its kinds and their types. */
export const SERVED: Readonly<Record<string, Readonly<Record<string, string>>>> = api.served;

const ENVELOPE = { apiVersion: 'string', kind: 'string', metadata: 'meta.v1.ObjectMeta' };

/** The API server's types, and of other projects' kinds the fields that Stowage reads. */
const STRUCTS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  ...api.types,
  Envelope: ENVELOPE,
  KnativeService: { ...ENVELOPE, spec: 'KnativeServiceSpec' },
  KnativeServiceSpec: { template: 'core.v1.PodTemplateSpec' },
  NodePool: { ...ENVELOPE, spec: 'NodePoolSpec' },
  NodePoolSpec: {
    weight: 'int32',
    replicas: 'int64',
    limits: '{}quantity',
    template: 'NodeClaimTemplate',
    disruption: 'Disruption',
  },
  NodeClaimTemplate: { metadata: 'meta.v1.ObjectMeta', spec: 'NodeClaimSpec' },
  NodeClaimSpec: {
    requirements: '[]NodeRequirement',
    taints: '[]core.v1.Taint',
    startupTaints: '[]core.v1.Taint',
    expireAfter: 'string',
    terminationGracePeriod: 'string',
  },
  NodeRequirement: { key: 'string', operator: 'string', values: '[]string', minValues: 'int32' },
  Disruption: { consolidationPolicy: 'string', consolidateAfter: 'string', budgets: '[]DisruptionBudget' },
  DisruptionBudget: { nodes: 'string', reasons: '[]string', schedule: 'string', duration: 'string' },
};

export type Scalar = 'string' | 'boolean' | 'int32' | 'int64' | 'quantity' | 'intOrString' | 'time' | 'any';

export interface Struct {
  readonly shape: 'struct';
  readonly name: string;
  readonly fields: ReadonlyMap<string, ApiType>;
}

export type ApiType = { readonly shape: Scalar } | { readonly shape: 'list' | 'map'; readonly of: ApiType } | Struct;

const compiled = new Map<string, ApiType>();

/** A type by its name in api.generated.json: `[]T` is a list, `{}T` a map. */
export function apiType(name: string): ApiType {
  const known = compiled.get(name);
  if (known) return known;
  if (name.startsWith('[]')) return { shape: 'list', of: apiType(name.slice(2)) };
  if (name.startsWith('{}')) return { shape: 'map', of: apiType(name.slice(2)) };
  const resource = CUSTOM_RESOURCES.get(name);
  if (resource) return compiled.set(name, customType(resource)).get(name) as ApiType;
  const struct = STRUCTS[name];
  if (!struct) return { shape: name as Scalar };
  const fields = new Map<string, ApiType>();
  const type: Struct = { shape: 'struct', name, fields };
  compiled.set(name, type);
  for (const [field, fieldType] of Object.entries(struct)) fields.set(field, apiType(fieldType));
  return type;
}

function typeOfShape(shape: Shape, name = ''): ApiType {
  if (typeof shape === 'string') return apiType(shape);
  if (Array.isArray(shape)) return { shape: 'list', of: typeOfShape(shape[0]) };
  return {
    shape: 'struct',
    name,
    fields: new Map(Object.entries(shape).map(([field, inner]) => [field, typeOfShape(inner)])),
  };
}

export function customType({ kind, fields }: CustomResource): ApiType {
  return typeOfShape({ ...ENVELOPE, ...fields }, kind);
}
