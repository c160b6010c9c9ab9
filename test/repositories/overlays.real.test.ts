import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readInputs } from '../../src/cli/inputs.ts';
import { writeFiles } from '../../src/manifests/writing/changed-file.ts';
import { DISK } from '../../src/sources/files/store.ts';
import { placeEdits } from '../../src/sources/place-fix.ts';
import { changedFiles } from '../../src/sources/write-back.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { folderWith } from '../inputs/read.ts';
import { budget } from '../support/builders.ts';
import { chart, guarded, onePerNode, plain, repository, yaml } from './support.ts';

const base = (text: string) => ({ 'base/kustomization.yaml': 'resources: [web.yaml]\n', 'base/web.yaml': text });
const overlay = (count: number, more = '') =>
  `${more}resources: [../base]\nreplicas: [{ name: web, count: ${count} }]\n`;

describeReal('overlays', () => {
  test('are checked each alone, and a base is no environment', async () => {
    const repo = repository({
      ...base(guarded('web', 1)),
      'prod/kustomization.yaml': overlay(2),
      'staging/kustomization.yaml': overlay(4),
    });
    for (const flags of ['-f .', '-k prod -k staging']) {
      expect(await repo.json(`check ${flags} --fixes none`)).toMatchObject({
        errors: ['prod drain-blocked deployment/web'],
        findings: [{ source: { file: 'prod/kustomization.yaml', line: 2 } }],
        checked: { environments: ['prod', 'staging'] },
      });
    }
    expect((await repo.json('check -f . --environment staging')).code).toBe(0);
  });

  test('show a finding that they share once', async () => {
    const kustomizations = ['a', 'b'].map((name) => [
      `${name}/kustomization.yaml`,
      `namespace: ${name}\nresources: [../base]\n`,
    ]);
    const repo = repository({ ...base(guarded('web', 2)), ...Object.fromEntries(kustomizations) });
    const { stdout } = await repo.run('check -f . --fixes none');
    expect(stdout.match(/base\/web.yaml:\d+ in .*drain-blocked/g)).toEqual([expect.stringContaining('in a and b')]);
    expect((await repo.run('check -f . --fixes none -o junit')).stdout.match(/<failure/g)).toHaveLength(2);
  });

  test('take a fix as a patch that holds under a prefix, and the base stays', async () => {
    const written = overlay(3, '# Production\nnamePrefix: prod-\nnamespace: shop\n');
    const repo = repository({ ...base(yaml(onePerNode('web', 1))), 'prod/kustomization.yaml': written });
    expect((await repo.json('fix --write -k prod')).code).toBe(0);
    expect(repo.changed()).toEqual(['prod/kustomization.yaml']);
    expect(repo.read('prod/kustomization.yaml')).toContain(
      `${written}patches:\n  - target:\n      kind: Deployment\n      name: web\n    patch: |\n`,
    );
    expect(await repo.json('check -k prod')).toMatchObject({ code: 0, findings: [] });
  });

  test('take a fix into the patch file that they have', async () => {
    const patch = 'apiVersion: apps/v1\nkind: Deployment\nmetadata: { name: web }\nspec:\n  replicas: 3 # busy\n';
    const repo = repository({
      ...base(yaml(onePerNode('web', 1))),
      'prod/kustomization.yaml': 'resources: [../base]\npatches: [{ path: web.yaml }]\n',
      'prod/web.yaml': patch,
    });
    await repo.json('fix --write -f prod');
    expect([repo.changed(), repo.read('prod/web.yaml')]).toEqual([
      ['prod/web.yaml'],
      `${patch}  strategy:\n    rollingUpdate:\n      maxUnavailable: 1\n`,
    ]);
  });

  test('take a new object as a file among their resources', async () => {
    const repo = repository({
      ...base(yaml(plain('web'))),
      'prod/kustomization.yaml': overlay(2, 'namePrefix: prod-\n'),
    });
    vi.stubEnv('PATH', repo.env.PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { environment } = (await readInputs({ filename: [join(repo.cwd, 'prod')] })).rendered as any;
    const added = { ...budget('web', { maxUnavailable: 1 }), metadata: { name: 'prod-web', namespace: 'default' } };
    const around = {
      store: DISK,
      others: [],
      pending: [],
      guesses: undefined,
      passes: () => true,
      isNoWorse: () => true,
    };
    const placed: any = await placeEdits(
      { environment, texts: new Map() },
      [{ action: 'add', added, beside: 'Deployment:default/prod-web' }],
      around,
    );
    await writeFiles(changedFiles(placed.texts));
    expect(repo.changed()).toEqual(['prod/kustomization.yaml', 'prod/web-poddisruptionbudget.yaml']);
    const { inputs } = await readInputs({ filename: [join(repo.cwd, 'prod')] });
    expect(inputs.applied).toContainEqual(added);
  });

  test('render their helmCharts', async () => {
    const helmCharts = [{ name: 'web', releaseName: 'a', valuesInline: { replicaCount: 3 } }];
    const repo = repository({ ...chart('prod/charts/web'), 'prod/kustomization.yaml': yaml({ helmCharts }) });
    expect(await repo.json('fix --write -f .')).toMatchObject({ code: 0, fixed: { length: 1 } });
    expect((load(repo.read('prod/kustomization.yaml')) as any).patches).toHaveLength(1);
  });

  test('have a remote base fetched with -k alone', async () => {
    const server = createServer((_, response) => response.end(guarded('web', 2))).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const repo = repository({
      'prod/kustomization.yaml': `resources: ["http://127.0.0.1:${(server.address() as any).port}/web.yaml"]`,
    });
    expect((await repo.json('check -k prod --fixes none')).errors).toEqual(['prod drain-blocked deployment/web']);
    expect((await repo.json('check -k prod --offline')).code).toBe(3);
  });

  test('run no plugin, fetch no base, and are judged without them', async () => {
    const annotations = { 'config.kubernetes.io/function': 'exec: { path: ./run.sh }' };
    const repo = repository({
      ...base(guarded('web', 2)),
      'prod/kustomization.yaml': 'resources: [../base, "http://127.0.0.1:1/remote.yaml"]\ngenerators: [plugin.yaml]\n',
      'prod/plugin.yaml': yaml({ apiVersion: 'example.com/v1', kind: 'Maker', metadata: { name: 'a', annotations } }),
    });
    folderWith({ 'prod/run.sh': `#!/bin/sh\ntouch ${repo.cwd}/ran\n` }, repo.cwd);
    const { errors, notJudged } = await repo.json('check -f prod --fixes none');
    expect(errors).toEqual(['prod drain-blocked deployment/web']);
    expect(notJudged.map(({ reason }: any) => reason).join()).toMatch(/is not fetched.*no plugin is run/);
    expect(existsSync(join(repo.cwd, 'ran'))).toBe(false);
  });
});
