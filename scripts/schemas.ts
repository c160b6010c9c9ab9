// Writes the JSON Schemas of Stowage's own kinds, for editors: npx tsx scripts/schemas.ts [FOLDER]
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { OWN_SCHEMAS } from '../src/manifests/validating/own-schemas.ts';
import { CONFIG_SCHEMA } from '../src/sources/config.ts';

const folder = process.argv[2] ?? 'schemas';

/** Only the API server can run CEL. */
function withoutRules(key: string, value: unknown): unknown {
  return key === 'x-kubernetes-validations' ? undefined : value;
}

await mkdir(folder, { recursive: true });
for (const [kind, schema] of [...OWN_SCHEMAS, ['Config', CONFIG_SCHEMA] as const]) {
  const document = { title: kind, ...z.toJSONSchema(schema, { target: 'draft-7', io: 'input' }) };
  await writeFile(join(folder, `${kind.toLowerCase()}.json`), `${JSON.stringify(document, withoutRules, 2)}\n`);
}
