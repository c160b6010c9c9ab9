import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** All that the library's signatures mention. None of them needs another package's types. */
const PUBLIC = ['index', 'library/types', 'kube/errors', 'drills/rules'];
const TSC = 'node_modules/typescript/bin/tsc';
const FLAGS = '--ignoreConfig --declaration --emitDeclarationOnly --noCheck --noResolve --rootDir src'.split(' ');

export async function buildTypes(folder: string): Promise<void> {
  const sources = PUBLIC.map((name) => `src/${name}.ts`);
  const tsc = spawn(process.execPath, [TSC, ...FLAGS, '--outDir', folder, ...sources], { stdio: 'inherit' });
  const [code] = await once(tsc, 'close');
  if (code !== 0) throw new Error("tsc could not write the library's types");
  for (const name of PUBLIC) {
    const file = join(folder, `${name}.d.ts`);
    await writeFile(file, (await readFile(file, 'utf8')).replaceAll(".ts';", ".js';"));
  }
  // They describe index.cjs.
  await writeFile(join(folder, 'package.json'), '{ "type": "commonjs" }\n');
}
