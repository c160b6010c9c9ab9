import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asList } from '../support/builders.ts';
import { scratchFolder, stowage } from '../support/run.ts';

const folder = scratchFolder();
let files = 0;

export function fileOf(objects: object[]) {
  const file = join(folder, `${++files}.json`);
  writeFileSync(file, asList(objects));
  return file;
}

export function sources(applied: object[], existing: object[] = []) {
  return [
    ...(applied.length > 0 ? ['-f', fileOf(applied)] : []),
    ...(existing.length > 0 ? ['--snapshot', fileOf(existing)] : []),
  ];
}

/** Runs a command twice: for its JSON, and for its text, which is given with its wrapping undone. */
export async function ask(command: string, applied: object[], existing?: object[]) {
  const args = [...command.split(' '), ...sources(applied, existing)];
  const [data, { code, stdout, stderr }] = await Promise.all([stowage([...args, '-o', 'json']), stowage(args)]);
  if (data.code !== code) throw new Error(`Text exits with ${code}, JSON with ${data.code}: ${stderr}${data.stderr}`);
  const json = data.stdout === '' ? undefined : JSON.parse(data.stdout);
  return { code, stderr, json, lines: stdout.split('\n'), text: stdout.replace(/\s+/g, ' ') };
}
