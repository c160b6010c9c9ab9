import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { load, loadAll } from 'js-yaml';
import { beforeAll, describe, expect, test } from 'vitest';
import { version } from '../../package.json';
import { describeReal } from '../control-plane/describe-real.ts';
import { binary } from '../control-plane/install.ts';
import { folderWith, HEALTHY, yamlOf } from '../reports/check.ts';
import { apart, budget, deployment, ZONE } from '../support/builders.ts';
import { ROOT, run, scratchFolder } from '../support/run.ts';
import { gitRepository, must, NPM_ENV, projectWith, tarball } from './package.ts';

/** With one pod in each of three zones, no number of nodes gives it room to surge. */
const STUCK = deployment('web', 3, apart('web', ZONE));
const INSTALL_TIMEOUT = 900_000;
const WORKFLOW = join(ROOT, 'examples/github-actions/stowage.yml');
const TSC = join(ROOT, 'node_modules/typescript/bin/tsc');

const CONSUMER = `
import { check, explain, type Finding, InputError, place, simulate } from 'stowage';
const findings: readonly Finding[] = check([], { rules: ['rollout-stuck'], nodes: 4 }).findings;
const node: string | null | undefined = place([]).pods[0]?.node;
const totals: number[] = explain([], 'deploy/web').nodes.map((verdict) => (verdict.feasible ? verdict.total : 0));
const downtime: number | undefined = simulate(findings.map(({ scenario }) => scenario)).workloads[0]?.downtimeSeconds;
export const used = [node, totals, downtime, new InputError('').problems[0]?.suggestion];
// @ts-expect-error
check([], { rules: ['no-such-rule'] });
`;

function withBinsOf(project: string) {
  return { PATH: join(project, 'node_modules/.bin') + delimiter + process.env.PATH };
}

function worksOnceInstalled(project: () => string) {
  const input = yamlOf([STUCK]);
  const shell = (program: string, args: string[]) =>
    run(program, args, { cwd: project(), input, env: withBinsOf(project()) });

  test('brings no other package, and the notices of those that it bundles', () => {
    const modules = join(project(), 'node_modules');
    expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['stowage']);
    const notices = readFileSync(join(modules, 'stowage/dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
    for (const name of ['js-yaml', 'preact', '@kubernetes/client-node']) expect(notices).toContain(`\n${name} `);
    expect(notices).toContain('Permission is hereby granted');
  });

  test('stowage check and kubectl stowage check give the same answer', async () => {
    const direct = await shell('stowage', ['check', '-f', '-']);
    expect(direct).toEqual({ code: 1, stdout: expect.stringContaining('never finishes a rollout'), stderr: '' });
    expect(await shell(binary('kubectl'), ['stowage', 'check', '-f', '-'])).toEqual(direct);
  });

  test('stowage manifests prints the operator', async () => {
    const objects = loadAll((await shell('stowage', ['manifests'])).stdout) as { kind: string }[];
    expect(objects.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['CustomResourceDefinition', 'Deployment']));
  });

  test.each([
    ['module', "import { check } from 'stowage';"],
    ['commonjs', "const { check } = require('stowage');"],
  ])('the library loads from a %s script', async (type, load) => {
    const script = `${load} console.log(check([${JSON.stringify(STUCK)}]).findings[0].rule)`;
    expect(await shell(process.execPath, [`--input-type=${type}`, '-e', script])).toEqual({
      code: 0,
      stdout: 'rollout-stuck\n',
      stderr: '',
    });
  });

  test('its types hold for a strict consumer, in both module systems', async () => {
    const files = ['consumer.mts', 'consumer.cts'];
    const compilerOptions = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, noEmit: true };
    const config = { compilerOptions: { ...compilerOptions, module: 'node16', lib: ['es2020'], types: [] }, files };
    for (const file of files) writeFileSync(join(project(), file), CONSUMER);
    writeFileSync(join(project(), 'tsconfig.json'), JSON.stringify(config));
    expect(await shell(process.execPath, [TSC])).toMatchObject({ code: 0, stdout: '' });
  });
}

describeReal('from the tarball of npm pack', () => {
  let packed: string;
  let project: string;
  beforeAll(async () => {
    packed = await tarball();
    project = await projectWith(packed);
  }, INSTALL_TIMEOUT);

  worksOnceInstalled(() => project);

  test('the pre-commit hook checks files together', async () => {
    const [hook] = load(readFileSync(join(ROOT, '.pre-commit-hooks.yaml'), 'utf8')) as any[];
    const [program, ...args] = [...hook.entry.split(' '), ...hook.args];
    const cwd = folderWith({ 'deploy/api.yaml': yamlOf([HEALTHY[0]]), '.github/ci.yml': 'on: push' });
    expect((await run(program, args, { cwd, env: withBinsOf(project) })).code).toBe(0);
    writeFileSync(join(cwd, 'deploy/budget.yaml'), yamlOf([budget('api', { maxUnavailable: 0 })]));
    const { code, stdout } = await run(program, args, { cwd, env: withBinsOf(project) });
    expect([code, stdout]).toEqual([1, expect.stringContaining('drain-blocked')]);
    expect([hook.pass_filenames, 'deploy/budget.yaml']).toEqual([false, expect.stringMatching(new RegExp(hook.files))]);
  });

  describe('the GitHub Actions example', () => {
    test('passes actionlint', async () => {
      expect(await run(binary('actionlint'), [WORKFLOW])).toEqual({ code: 0, stdout: '', stderr: '' });
    });

    test('installs, writes SARIF for the upload, and only then fails', async () => {
      const { steps } = (load(readFileSync(WORKFLOW, 'utf8')) as any).jobs.check;
      const cwd = folderWith({ 'deploy/web/app.yaml': yamlOf([STUCK]) });
      const runner = folderWith({ path: '', summary: '' });
      const [path, summary] = [join(runner, 'path'), join(runner, 'summary')];
      const codes = [];
      for (const step of steps.filter((step) => step.run)) {
        const PATH = readFileSync(path, 'utf8').replaceAll('\n', delimiter) + process.env.PATH;
        const env = {
          PATH,
          RUNNER_TEMP: runner,
          GITHUB_PATH: path,
          GITHUB_STEP_SUMMARY: summary,
          STOWAGE_PACKAGE: packed,
        };
        codes.push((await run('bash', ['-e', '-c', step.run], { cwd, env: { ...NPM_ENV, ...env } })).code);
      }
      expect(codes).toEqual([0, 0, 1]);
      const upload = steps.find(({ uses }) => uses?.includes('upload-sarif'));
      expect(readFileSync(join(cwd, upload.with.sarif_file), 'utf8')).toContain('"uri": "deploy/web/app.yaml"');
      expect(readFileSync(summary, 'utf8')).toContain('never finishes a rollout');
    });
  });
});

describeReal('from git', () => {
  let repository: string;
  let project: string;
  beforeAll(async () => {
    repository = await gitRepository();
    project = await projectWith(`git+${repository}`);
  }, INSTALL_TIMEOUT);

  worksOnceInstalled(() => project);

  test('a global install, as pre-commit makes, needs --install-links', { timeout: INSTALL_TIMEOUT }, async () => {
    const install = (prefix: string) => ['install', '--global', '--prefix', prefix, `git+${repository}`];
    const [refused, prefix] = [scratchFolder(), scratchFolder()];
    await expect(must('npm', install(refused), { cwd: refused })).rejects.toThrow('add --install-links');
    await must('npm', [...install(prefix), '--install-links'], { cwd: prefix });
    expect(await must(join(prefix, 'bin/stowage'), ['--version'], { cwd: prefix })).toBe(`${version}\n`);
  });

  test('in a fresh clone, npx stowage runs what npm ci built', { timeout: INSTALL_TIMEOUT }, async () => {
    const cwd = scratchFolder();
    await must('git', ['clone', '-q', repository, '.'], { cwd });
    await must('npm', ['ci'], { cwd });
    const builtAt = () => statSync(join(cwd, 'dist/stowage.js')).mtimeMs;
    const before = builtAt();
    // Offline, so that it cannot be some other package of that name.
    const env = { npm_config_offline: 'true', npm_config_cache: scratchFolder() };
    expect(await must('npx', ['stowage', '--version'], { cwd, env })).toBe(`${version}\n`);
    expect(builtAt()).toBe(before);
  });
});
