// Reduces an API server's OpenAPI document to the names and types of the fields that Stowage checks:
//   kubectl get --raw /openapi/v2 | npx tsx scripts/openapi.ts > src/manifests/validating/api.generated.json
import { json } from 'node:stream/consumers';
import { kindInfo, kindOf } from '../src/kube/kinds.ts';

interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  items?: Schema;
  additionalProperties?: Schema;
  properties?: Record<string, Schema>;
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[];
}

const { info, definitions } = (await json(process.stdin)) as {
  info: { version: string };
  definitions: Record<string, Schema>;
};

const SCALARS: Readonly<Record<string, string>> = {
  Quantity: 'quantity',
  IntOrString: 'intOrString',
  Time: 'time',
  MicroTime: 'time',
};
const types: Record<string, Record<string, string>> = {};

/** `io.k8s.api.apps.v1.Deployment` is `apps.v1.Deployment`. */
function namedType(definition: string): string {
  const parts = definition.split('.');
  const properties = definitions[definition]?.properties;
  if (!properties) return SCALARS[parts.at(-1) ?? ''] ?? 'any';
  const name = parts.slice(-3).join('.');
  if (!types[name]) {
    const fields: Record<string, string> = {};
    types[name] = fields;
    for (const [field, schema] of Object.entries(properties)) fields[field] = typeOf(schema);
  }
  return name;
}

function typeOf({ $ref, type, format, items, additionalProperties }: Schema): string {
  if ($ref) return namedType($ref.replace('#/definitions/', ''));
  if (items) return `[]${typeOf(items)}`;
  if (additionalProperties) return `{}${typeOf(additionalProperties)}`;
  if (type === 'integer') return format ?? 'int64';
  return type === 'string' || type === 'boolean' ? type : 'any';
}

const served: Record<string, Record<string, string>> = {};
for (const [definition, schema] of Object.entries(definitions)) {
  if (!schema.properties?.metadata?.$ref?.endsWith('.ObjectMeta')) continue;
  for (const { group, version, kind } of schema['x-kubernetes-group-version-kind'] ?? []) {
    const apiVersion = group ? `${group}/${version}` : version;
    const type = kindInfo(kindOf({ apiVersion, kind })) ? namedType(definition) : 'any';
    served[apiVersion] = { ...served[apiVersion], [kind]: type };
  }
}

function oneEntryALine(table: object): string {
  return Object.entries(table)
    .map(([name, entry]) => `${JSON.stringify(name)}:${JSON.stringify(entry)}`)
    .sort()
    .join(',\n');
}

console.log(
  `{"version":"${info.version}",\n"served":{\n${oneEntryALine(served)}\n},\n"types":{\n${oneEntryALine(types)}\n}}`,
);
