import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, load } from 'js-yaml';
import { expect, test } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { binary } from '../control-plane/install.ts';
import { folderWith } from '../inputs/read.ts';
import { ROOT, run, stowage } from '../support/run.ts';
import { chart, guarded, repository } from './support.ts';

const TEXT = readFileSync(join(ROOT, 'action.yml'), 'utf8');
const action = load(TEXT) as any;
const FILES = {
  ...chart('charts/web'),
  'base/kustomization.yaml': 'resources: [web.yaml]\n',
  'base/web.yaml': guarded('web', 3),
  'prod/kustomization.yaml': 'resources: [../base]\n',
};
const TWO = { 'prod/kustomization.yaml': 'resources: [../base]\nreplicas: [{ name: web, count: 2 }]\n' };

describeReal('action.yml', () => {
  test('passes actionlint, as an action and step by step', async () => {
    // actionlint reads only workflows. It checks an action that one uses, but not the steps within it.
    const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]));
    const job = (steps: object[]) => ({ 'runs-on': 'ubuntu-latest', steps });
    const jobs = { uses: job([{ uses: './', with: { path: 'deploy' } }]), steps: job(action.runs.steps) };
    const { cwd } = repository({
      'action.yml': TEXT,
      '.github/workflows/a.yml': dump({ on: { workflow_call: { inputs } }, jobs }),
    });
    expect(await run(binary('actionlint'), [], { cwd })).toEqual({ code: 0, stdout: '', stderr: '' });
  });

  test('fetches the base, and writes the summary, the SARIF and the verdict', async () => {
    const repo = repository(FILES);
    const base = repo.git('rev-parse', 'HEAD').trim();
    repo.write(TWO);
    repo.git('commit', '-qam', 'fewer');
    const temp = folderWith({ summary: '', output: '' });
    repo.git('clone', '-q', '--depth=1', `file://${repo.cwd}`, join(temp, 'checkout'));
    const env = {
      ...repo.env,
      STOWAGE_PATH: '.',
      STOWAGE_BASE: base,
      STOWAGE_ARGS: '--runs=1\n--rule=drain-blocked\n',
      GITHUB_ACTION_PATH: ROOT,
      GITHUB_STEP_SUMMARY: join(temp, 'summary'),
      GITHUB_OUTPUT: join(temp, 'output'),
      RUNNER_TEMP: temp,
    };
    const script = action.runs.steps.find(({ id }: any) => id === 'check').run;
    expect(await run('bash', ['-eo', 'pipefail', '-c', script], { cwd: join(temp, 'checkout'), env })).toMatchObject({
      code: 0,
    });
    const outputs = Object.fromEntries(
      readFileSync(env.GITHUB_OUTPUT, 'utf8')
        .split('\n')
        .map((line) => line.split('=')),
    );
    expect(outputs.code).toBe('1');
    expect(readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8')).toContain('1 new error');
    const [{ baselineState, locations }] = JSON.parse(readFileSync(outputs.sarif, 'utf8')).runs[0].results;
    expect([baselineState, locations[0].physicalLocation.artifactLocation.uri]).toEqual([
      'new',
      'prod/kustomization.yaml',
    ]);
  });
});

describeReal('the pre-commit hook', () => {
  test('works on a repository of charts and overlays', async () => {
    const [hook] = load(readFileSync(join(ROOT, '.pre-commit-hooks.yaml'), 'utf8')) as any[];
    const { cwd, env } = repository({ ...FILES, ...TWO });
    const { code, stdout, stderr } = await stowage([...hook.entry.split(' ').slice(1), ...hook.args, '--runs=1'], {
      cwd,
      env,
    });
    expect([code, stderr, new RegExp(hook.files).test('charts/web/templates/_helpers.tpl')]).toEqual([1, '', true]);
    expect(stdout).toContain('prod/kustomization.yaml:2 in prod');
  });
});
