import { copyFileSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ROOT, scratchFolder } from '../support/run.ts';

export const INCIDENTS = join(ROOT, 'test/fixtures/incidents');
export const incidents: any[] = JSON.parse(readFileSync(join(INCIDENTS, 'expected.json'), 'utf8'));

export function scratchCopy(file: string) {
  const copy = join(scratchFolder(), basename(file));
  copyFileSync(file, copy);
  return copy;
}
