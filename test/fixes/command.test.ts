import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch as applyDiff } from 'diff';
import { dump, load } from 'js-yaml';
import { applyPatch } from 'rfc6902';
import { describe, expect, test } from 'vitest';
import { patchesFor } from '../../src/report/fix-patches.ts';
import { folderWith } from '../inputs/read.ts';
import { apart, asList, budget, deployment, nodes } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hasPublishedManifests, PUBLISHED_MANIFESTS, run, stowage } from '../support/run.ts';
import { INCIDENTS, incidents, scratchCopy } from './support.ts';

const WEB = deployment('web', 3, apart('web'));
const THREE = ['--nodes', '3'];
const textOf = (file: string) => readFileSync(file, 'utf8');

async function json(args: string[], options = {}) {
  const { code, stdout } = await stowage([...args, '-o', 'json'], options);
  return { code, ...JSON.parse(stdout) };
}

/** Writes the fixes into a copy, and gives what `check` then finds. */
async function afterWrite(original: string, flags: string[] = []) {
  const file = scratchCopy(original);
  expect(await json(['fix', '-f', file, '--write', '--unsafe', ...flags])).toMatchObject({
    code: 0,
    written: true,
    patches: [],
  });
  const once = textOf(file);
  expect(once).not.toBe(textOf(original));
  expect(await json(['fix', '-f', file, '--write', '--unsafe', ...flags])).toMatchObject({ code: 0, files: [] });
  expect(textOf(file)).toBe(once);
  const { code, findings } = await json(['check', '-f', file, '--fixes', 'none', '--nodes', '3']);
  expect(code).toBe(0);
  return findings.map(({ rule, workload }: any) => ({ rule, workload }));
}

describe.concurrent('--write --unsafe clears the errors, and changes nothing the second time', () => {
  const WARNINGS = ['rollout-outage', 'ineffective-constraint', 'placement-leak', 'zone-loss-outage'];

  test.each(incidents.filter(({ fixedFile }) => fixedFile))('$file', async ({ file, finds }) => {
    const left = await afterWrite(join(INCIDENTS, file), WARNINGS.includes(finds[0].rule) ? ['--warnings'] : []);
    for (const found of finds) expect(left).not.toContainEqual(found);
  });

  test.runIf(hasPublishedManifests).each(['argo-cd-ha.yaml', 'knative-serving-core.yaml'])('%s', async (file) => {
    expect(await afterWrite(join(PUBLISHED_MANIFESTS, file), THREE)).not.toContainEqual({
      rule: 'rollout-stuck',
      workload: expect.anything(),
    });
  });
});

test('without --write it prints a diff that applies, leaves the file alone, and exits 1', async () => {
  const before = `# The shop.\n${dump(WEB)}`.replaceAll('\n', '\r\n');
  const cwd = folderWith({ 'web.yaml': before });
  const { code, stdout } = await stowage(['fix', '-f', 'web.yaml', ...THREE], { cwd });
  expect([code, textOf(join(cwd, 'web.yaml'))]).toEqual([1, before]);
  expect(stdout).toContain('Fix, verified: let one old pod stop first. A rollout takes 36s');
  await stowage(['fix', '-f', 'web.yaml', '--write', ...THREE], { cwd });
  const after = before.replace(
    '  template:',
    '  strategy:\r\n    rollingUpdate:\r\n      maxUnavailable: 1\r\n  template:',
  );
  expect(textOf(join(cwd, 'web.yaml'))).toBe(after);
  expect(applyDiff(before, stdout.slice(stdout.indexOf('--- '), stdout.indexOf('\nFound')))).toBe(after);
});

test('findings in several files are fixed in one go, each on its own line', async () => {
  const strict = dump(budget('web', { minAvailable: '100%' })).replace('100%', '100% # keep them all');
  const cwd = folderWith({ 'web.yaml': dump(WEB), 'budget.yaml': strict });
  expect(await json(['fix', '-f', '.', '--write', ...THREE], { cwd })).toMatchObject({ code: 0, unfixed: [] });
  expect(textOf(join(cwd, 'budget.yaml'))).toMatch(/maxUnavailable: \d # keep them all/);
  expect((await stowage(['check', '-f', '.', ...THREE], { cwd })).code).toBe(0);
});

test('warnings are cured only on request', async () => {
  const file = scratchCopy(join(INCIDENTS, 'budget-selects-no-pod.yaml'));
  const { code, stdout } = await stowage(['fix', '-f', file, '--write']);
  expect([code, stdout]).toEqual([0, expect.stringContaining('No errors to fix')]);
});

test('an error without a fix is said to have none, and the exit code is 1', async () => {
  const containers = [{ name: 'main', image: 'train:1', resources: { limits: { 'nvidia.com/gpu': '1' } } }];
  const before = asList([...nodes(2), deployment('train', 1, { containers })]);
  const cwd = folderWith({ 'train.json': before });
  const { code, stdout } = await stowage(['fix', '-f', 'train.json', '--write'], { cwd });
  expect([code, textOf(join(cwd, 'train.json'))]).toEqual([1, before]);
  expect(stdout).toContain('No fix was found');
});

describe('for objects without a file', () => {
  test('stdin gets a patch for kubectl and one for kustomize, and the error stays', async () => {
    const { code, patches } = await json(['fix', '-f', '-', '--write', ...THREE], { input: dump(WEB) });
    const [{ patch, kubectl, kustomize }] = patches;
    const patchedWeb = structuredClone(WEB);
    expect([code, applyPatch(patchedWeb, patch)]).toEqual([1, [null]]);
    expect((await stowage(['check', '-f', '-', ...THREE], { input: dump(patchedWeb) })).code).toBe(0);
    expect(kubectl).toBe(`kubectl patch deployment/web -n default --type=json -p '${JSON.stringify(patch)}'`);
    const [item] = load(kustomize) as any[];
    expect([item.target, load(item.patch)]).toEqual([{ group: 'apps', kind: 'Deployment', name: 'web' }, patch]);
  });

  test('a snapshot is never edited', async () => {
    const snapshot = asList([...nodes(3), WEB]);
    const cwd = folderWith({ 'cluster.json': snapshot });
    const { code, patches } = await json(['fix', '--snapshot', 'cluster.json', '--write'], { cwd });
    expect([code, textOf(join(cwd, 'cluster.json'))]).toEqual([1, snapshot]);
    expect(patches).toEqual([
      expect.objectContaining({ object: 'deployment/web', kubectl: expect.stringContaining('maxUnavailable') }),
    ]);
  });

  test.skipIf(process.platform === 'win32')('a shell hands kubectl the patch as it is', async () => {
    const hostile = `it's $(echo "x") \`id\``;
    const edits: any[] = [
      { action: 'set', object: 'Deployment:default/web', path: ['metadata', 'annotations'], value: { note: hostile } },
    ];
    const [{ kubectl, patch }] = patchesFor(edits, inputsOf([], [WEB]), { context: 'my cluster' }) as any[];
    const { stdout } = await run('sh', ['-c', kubectl.replace(/^kubectl/, "printf '%s\\n'")]);
    const words = stdout.trimEnd().split('\n');
    expect([words[0], JSON.parse(words.at(-1) ?? '')]).toEqual(['--context=my cluster', patch]);
  });
});

test('a change to a cluster is fixed in its file, and what was wrong before is left alone', async () => {
  const cwd = folderWith({
    'cluster.json': asList([...nodes(3), deployment('old', 3, apart('old')), deployment('web', 2, apart('web'))]),
    'web.yaml': dump(WEB),
  });
  const args = ['--snapshot', 'cluster.json', '-f', 'web.yaml'];
  expect(await json(['fix', ...args, '--write'], { cwd })).toMatchObject({
    code: 0,
    files: [{ file: 'web.yaml' }],
    patches: [],
  });
  expect((await stowage(['check', ...args], { cwd })).code).toBe(0);
});

test("check shows the best fix in the user's own lines", async () => {
  const cwd = folderWith({ 'web.yaml': dump(WEB).replace('  template:', '  # Three, for the quorum.\n  template:') });
  const { stdout } = await stowage(['check', '-f', 'web.yaml', ...THREE], { cwd });
  expect(stdout).toMatch(/\+ +maxUnavailable: 1\n +# Three, for the quorum/);
});

test('and as YAML where those are one long line', async () => {
  const cwd = folderWith({ 'web.json': asList([...nodes(3), WEB]) });
  const { stdout } = await stowage(['check', '-f', 'web.json'], { cwd });
  expect(stdout).toMatch(/# deployment\/web\n[^{]*\+ +maxUnavailable: 1\n/);
});
