import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { apart, budget, deployment } from '../support/builders.ts';
import { scratchFolder, stowage } from '../support/run.ts';

/** On three nodes: `rollout-stuck` is an error, and `drain-stranded` a warning. */
export const STUCK = deployment('web', 3, apart('web'));
export const HEALTHY = [deployment('api', 3), budget('api', { maxUnavailable: 1 })];
/** Only warnings: it may stop its only pod in a rollout. */
export const SINGLE = deployment('cache', 1, {}, { spec: { strategy: { rollingUpdate: { maxUnavailable: 1 } } } });
export const NOT_MODELLED = deployment('batch', 1, { schedulerName: 'volcano' });
export const TWO_RULES = ['--rule', 'rollout-stuck,drain-stranded', '--runs', '1', '--nodes', '3'];

export const HOSTILE_NAMES = [
  '<img src=x onerror=alert(1)>',
  '"><script>alert(1)<script>',
  ']]>&amp;<!--',
  '[link](www.example.com) ![](x) www.example.com a@example.com',
  '@octocat #1 GH-2 :smile: **bold** _it_ ~~gone~~ | \\',
  '` `` ```\n```\n# heading',
  'bell\u0007 \u001b[31m \u202e \ufffe \ud800 {0}',
];

/** A Deployment of that name whose rollout is stuck. */
export function stuck(name: string, app: string) {
  return deployment(app, 3, apart(app), { metadata: { name } });
}

export const HOSTILE = HOSTILE_NAMES.map((name, i) => stuck(name, `app-${i}`));

export function yamlOf(objects: object[]) {
  return objects.map((object) => dump(object)).join('---\n');
}

export function folderWith(files: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Checks the objects as a file of the working folder. */
export function check(objects: object[], args: string[] = [], file = 'app.yaml') {
  return stowage(['check', '-f', file, ...args], { cwd: folderWith({ [file]: yamlOf(objects) }) });
}

export function many(count: number) {
  return Array.from({ length: count }, (_, i) =>
    deployment(
      `a-workload-with-a-long-name-${i}`,
      1,
      { cpu: '1m' },
      { spec: { strategy: { rollingUpdate: { maxUnavailable: 1 } } } },
    ),
  );
}
