import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { identityOf } from '../../src/kube/objects.ts';
import { editFiles } from '../../src/manifests/writing/edit.ts';
import { fixDiff, objectDiff, unifiedDiff } from '../../src/report/fix-diff.ts';
import { folderWith, readText } from '../inputs/read.ts';
import { asList, budget, deployment, scenario } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { run, stowage } from '../support/run.ts';

const SECRET = 'made-up-password';
const withMain = (fields: object) => deployment('web', 2, { containers: [{ name: 'c', image: 'web:1', ...fields }] });
const WITH_ENV = withMain({ env: [{ name: 'KEY', value: SECRET }] });
const object = identityOf(WITH_ENV);
const TOLERATE = { action: 'set', object, path: ['spec', 'template', 'spec', 'tolerations'], value: [{ key: 'a' }] };
const EDITS: any[] = [
  {
    action: 'set',
    object,
    path: ['spec', 'template', 'spec', 'containers', 0, 'resources'],
    value: { requests: { cpu: 1 } },
  },
  { action: 'set', object, path: ['metadata', 'labels'], value: { a: 'b' } },
  { action: 'add', added: budget('web', { maxUnavailable: 1 }), beside: object },
  TOLERATE,
];

describe.each([
  ['an env value', dump(WITH_ENV)],
  ['an argument', dump(withMain({ args: [`--key=${SECRET}`] }))],
  ['a script', dump(withMain({ command: ['sh', `login\n${SECRET}\nserve\n`] }))],
  [
    'a probe header',
    dump(withMain({ readinessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'A', value: SECRET }] } } })),
  ],
  ['an annotation', dump(deployment('web', 2, {}, { metadata: { annotations: { 'example.com/key': SECRET } } }))],
  [
    'the next document',
    `${dump(withMain({}))}---\ndata: { a: ${SECRET} }\napiVersion: v1\nkind: Secret\nmetadata: { name: a }\n`,
  ],
  ['an old setting', `${dump(withMain({}))}# value: ${SECRET}\n`],
])('%s beside a fix', (_, text) => {
  test('is in no report, and the patch still applies to a name with a space', async () => {
    const files = await readText(text);
    const inputs = inputsOf(files.objects);
    expect([...fixDiff(EDITS, inputs, files), ...objectDiff(EDITS, inputs)].join('\n')).not.toContain(SECRET);
    const [change] = editFiles(files, EDITS).changed;
    const patch = unifiedDiff({ ...change, file: 'my app/web.yaml' });
    expect(patch).not.toContain(SECRET);
    const cwd = folderWith({ 'my app/web.yaml': text });
    expect(await run('patch', ['-p0', '--fuzz=0', '--batch'], { cwd, input: patch })).toMatchObject({ code: 0 });
    expect(readFileSync(join(cwd, 'my app/web.yaml'), 'utf8')).toBe(change.after);
  });
});

test('a line that both changes and holds a secret is shown as an object, and gets no patch', async () => {
  const files = await readText(dump(WITH_ENV, { flowLevel: 3 }));
  const shown = fixDiff([TOLERATE] as any, inputsOf(files.objects), files).join('\n');
  expect(shown).toContain('tolerations');
  expect(shown).not.toContain(SECRET);
  expect(unifiedDiff(editFiles(files, [TOLERATE] as any).changed[0])).toBeUndefined();
});

test("the diff of a cluster's object shows no managedFields", () => {
  const managedFields = [{ manager: 'kubectl', operation: 'Apply', fieldsV1: { 'f:spec': { 'f:replicas': {} } } }];
  const live = deployment('web', 2, {}, { metadata: { managedFields } });
  const shown = objectDiff([{ action: 'set', object, path: ['spec', 'replicas'], value: 3 }], inputsOf([], [live]));
  expect(shown.join('\n')).toMatch(/namespace: default\n +spec:\n- +replicas: 2/);
});

test("a simulation's final objects hold no env value", async () => {
  const { stdout } = await stowage(['simulate', '-f', '-', '-o', 'json'], { input: asList([WITH_ENV, scenario({})]) });
  expect(stdout).toContain('"KEY"');
  expect(stdout).not.toContain(SECRET);
});
