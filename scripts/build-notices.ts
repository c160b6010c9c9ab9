import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';
import { unique } from '../src/collections/lists.ts';
import ec2 from '../src/simulator/node-groups/ec2.generated.json' with { type: 'json' };

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(?:licen[cs]e|copying|notice)/i;

async function noticeOf(folder: string): Promise<string> {
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const files = (await readdir(folder)).filter((file) => NOTICE_FILE.test(file)).sort();
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  const text = texts.join('\n').trim() || `By ${author?.name ?? author}. The package holds no licence file.`;
  return `${name} ${version} (${license})\n\n${text}\n`;
}

/** The licences of the packages whose code is in the bundles ask to be passed on with it. */
export async function writeNotices(file: string, metafiles: readonly Metafile[]): Promise<void> {
  const bundled = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .flatMap(([path, { bytesInOutput }]) => (bytesInOutput > 0 && PACKAGE_FOLDER.exec(path)?.[0]) || []);
  const notices = unique(await Promise.all(unique(bundled).map(noticeOf))).sort();
  await writeFile(
    file,
    [
      'Stowage bundles these packages.\n',
      ...notices,
      `EC2's instance types, from ${ec2.source}\n\n${ec2.notice}\n`,
    ].join(`\n${'-'.repeat(80)}\n`),
  );
}
