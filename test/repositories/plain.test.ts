// What needs neither helm nor kustomize.
import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../inputs/read.ts';
import { budget, ours } from '../support/builders.ts';
import { hpa } from '../support/played.ts';
import { ROOT, stowage } from '../support/run.ts';
import {
  application,
  chart,
  fluxKustomization,
  guarded,
  HERE,
  helmRelease,
  plain,
  repository,
  yaml,
} from './support.ts';

const NAMESPACE = yaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } });

describe.concurrent('a folder', () => {
  test('does not pass for the workloads of a subfolder that was not read', async () => {
    const repo = repository({
      'deploy/ns.yaml': NAMESPACE,
      'deploy/apps/web.yaml': guarded('web', 2),
      'deploy/docs/a.yaml': 'a: 1',
    });
    expect(await repo.json('check -f deploy')).toMatchObject({ code: 3, notJudged: [{ workload: 'deploy/apps/' }] });
    expect(await repo.json('check -f deploy -f deploy/apps --fixes none')).toMatchObject({ code: 1, notJudged: [] });
  });

  test('whose subfolders define the same objects has an environment for each', async () => {
    const repo = repository({ 'envs/prod/web.yaml': guarded('web', 2), 'envs/staging/web.yaml': guarded('web', 4) });
    expect((await repo.json('check -f envs -R --fixes none')).errors).toEqual([
      'envs/prod drain-blocked deployment/web',
    ]);
    expect((await stowage(['place', '-f', 'envs', '-R'], { cwd: repo.cwd })).stderr).toContain(
      'Choose one with --environment',
    );
  });

  test.each([
    ['helm.sh/docs/intro/install', chart('a')],
    ['kubernetes.io/docs/tasks/tools', { 'a/kustomization.yaml': 'resources: []\n' }],
  ])('says how to get a missing program: %s', async (address, files) => {
    const { code, stderr } = await stowage(['check', '-f', '.'], {
      cwd: folderWith(files),
      env: { PATH: '/no/such/folder' },
    });
    expect([code, stderr]).toEqual([2, expect.stringContaining(address)]);
  });
});

describe.concurrent('a pull request', () => {
  test('fails only on what it brings, counts what it cures, and leaves the work tree alone', async () => {
    const repo = repository({
      'deploy/old.yaml': guarded('old', 2),
      'deploy/web.yaml': guarded('web', 3),
      'deploy/api.yaml': guarded('api', 2),
    });
    repo.write({ 'deploy/web.yaml': guarded('web', 2), 'deploy/api.yaml': guarded('api', 3) });
    const { code, errors, findings, cured } = await repo.json('check -f deploy --base main --fixes none');
    expect([code, errors, cured]).toMatchObject([
      1,
      ['drain-blocked deployment/web'],
      [{ workload: 'deployment/api' }],
    ]);
    expect(findings).toContainEqual(expect.objectContaining({ workload: 'deployment/old', status: 'existing' }));
    expect(repo.changed()).toEqual(['deploy/api.yaml', 'deploy/web.yaml']);
  });

  test('is refused a change of a selector, unless Flux is told to force it', async () => {
    for (const [force, errors] of [
      [false, ['clusters/a apply-refused deployment/web']],
      [true, []],
    ]) {
      const repo = repository({
        'clusters/a/apps.yaml': yaml(fluxKustomization('apps', './apps', { force })),
        'apps/web.yaml': yaml(plain('web')),
      });
      repo.write({ 'apps/web.yaml': yaml(plain('web')).replaceAll('app: web', 'app: shop') });
      expect((await repo.json('check -f . --base main --fixes none --rule apply-refused')).errors).toEqual(errors);
    }
  });

  test('has only the environments drilled that it changes, and all of a new one is new', async () => {
    const repo = repository({ 'envs/a/web.yaml': guarded('web', 2), 'envs/b/web.yaml': guarded('web', 2) });
    repo.write({ 'envs/b/web.yaml': `# A comment.\n${guarded('web', 2)}`, 'envs/c/web.yaml': guarded('web', 2) });
    expect(await repo.json('check -f envs -R --base main --fixes none')).toMatchObject({
      errors: ['envs/c drain-blocked deployment/web'],
      checked: { environments: ['envs/c'], unchanged: ['envs/a', 'envs/b'] },
    });
    expect(await repo.run('check -f envs -R --base no-such-branch')).toMatchObject({ code: 2 });
  });
});

describe.concurrent('.stowage.yaml', () => {
  const config = {
    environments: ['prod', 'lab'].map((name) => ({ name, inputs: [`${name}.yaml`] })),
    failOn: ['never'],
    ignore: [
      { rule: 'drain-*', workload: 'deployment/w*', environment: 'lab', reason: 'Nobody drains the lab.' },
      { workload: 'deployment/gone', reason: 'It was old.' },
    ],
  };
  const files = { '.stowage.yaml': yaml(config), 'prod.yaml': guarded('web', 2), 'lab.yaml': guarded('web', 2) };

  test('names the environments and the ignores, and a flag wins', async () => {
    const repo = repository(files);
    const { code, stdout, stderr } = await stowage(['check', '--runs=1', '--fixes=none', '-o', 'json'], {
      cwd: repo.cwd,
    });
    const { findings, ignored } = JSON.parse(stdout);
    expect([code, ignored, stderr]).toEqual([0, 1, 'warning: .stowage.yaml:15: this ignore matches no finding\n']);
    expect(findings.filter(({ severity }: any) => severity === 'error')).toMatchObject([{ environment: 'prod' }]);
    expect((await repo.json('check --fail-on error --fixes none')).code).toBe(1);
  });

  test('keeps `fix` from what it ignores', async () => {
    const repo = repository(files);
    await repo.json('fix --write --unsafe');
    expect(repo.changed()).toEqual(['prod.yaml']);
  });

  test.each([
    ['failon: error', /:1: there is no setting failon.*\n.*failOn/],
    ['ignore:\n  - rule: drain-blocked', /:2: ignore.0.reason: is required/],
    ['inputs: [../..]', /outside the repository/],
  ])('is refused with %j', async (text, told) => {
    expect(await repository({ '.stowage.yaml': text }).run('check')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(told),
    });
  });

  test('brings its WorkloadDefinitions into the check', async () => {
    const { spec } = plain('web');
    const definition = ours('WorkloadDefinition', 'servers', {
      group: 'example.com',
      kind: 'Server',
      pods: [{ actsLike: 'Deployment', template: 'spec.template', replicas: 'spec.replicas' }],
    });
    const server = { apiVersion: 'example.com/v1', kind: 'Server', metadata: { name: 'web' }, spec };
    const repo = repository({
      '.stowage.yaml': 'workloadDefinitions: kinds.yaml',
      'kinds.yaml': yaml(definition),
      'web.yaml': yaml(server),
    });
    expect(await repo.json('check -f web.yaml')).toMatchObject({
      code: 0,
      checked: { workloads: [{ workload: 'deployment/web' }] },
    });
  });

  test('has a schema', () => {
    const isValid = new Ajv({ strict: false }).compile(
      JSON.parse(readFileSync(join(ROOT, 'schemas/config.json'), 'utf8')),
    );
    expect([isValid(config), isValid({ ignore: [{ rule: 'a' }] })]).toEqual([true, false]);
  });
});

describe.concurrent('a repository', () => {
  const set = (generator: object, path: string) => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'all' },
    spec: {
      generators: [generator],
      template: {
        metadata: { name: '{{path.basename}}' },
        spec: application('', { path }, { namespace: '{{path[1]}}' }).spec,
      },
    },
  });

  test.each([
    [{ directories: [{ path: 'apps/*' }, { path: 'apps/lab', exclude: true }] }, '{{path}}'],
    [{ files: [{ path: 'apps/**/config.json' }] }, '{{app.folder}}'],
  ])("is searched by an ApplicationSet's git generator: %j", async (git, path) => {
    const repo = repository({
      'set.yaml': yaml(set({ git: { repoURL: HERE, ...git } }, path)),
      'apps/web/web.yaml': guarded('web', 2),
      'apps/web/config.json': '{ "app": { "folder": "apps/web" } }',
      'apps/lab/web.yaml': guarded('lab', 2),
    });
    expect((await repo.json('check -f set.yaml --fixes none')).findings).toMatchObject([
      { namespace: 'web', source: { file: 'apps/web/web.yaml' } },
    ]);
  });

  test('is taken to run the version that its objects need, unless one is stated', async () => {
    const metrics = [
      { type: 'External', external: { metric: { name: 'queue' }, target: { type: 'Value', value: '1' } } },
    ];
    const repo = repository({
      'a.yaml': yaml(fluxKustomization('a', './b')),
      'b/b.yaml': yaml(plain('web'), hpa('web', 0, 2, { metrics })),
    });
    expect(await repo.run('check -f a.yaml')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('needs Kubernetes 1.37'),
    });
    repo.write({ '.stowage.yaml': 'kubernetesVersion: "1.33"' });
    expect(await repo.run('check -f a.yaml')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('in Kubernetes 1.33'),
    });
  });

  test('has no budget blamed whose pods may be in what was not rendered', async () => {
    const repo = repository({
      'a.yaml': yaml(application('a', { path: 'absent' }), plain('api'), budget('web', { minAvailable: 1 })),
    });
    const rules = 'check -f a.yaml --rule ineffective-constraint';
    expect((await repo.json(rules)).findings).toEqual([]);
    repo.write({ 'absent/ns.yaml': NAMESPACE });
    expect((await repo.json(rules)).findings).toMatchObject([{ workload: 'poddisruptionbudget/web' }]);
  });

  test('does not pass for a Flux object whose kind is mistyped', async () => {
    const files = {
      'a.yaml': yaml(fluxKustomization('a', './b')),
      'b/b.yaml': yaml({ ...helmRelease('web'), kind: 'Helmrelease' }),
    };
    expect((await repository(files).run('check -f a.yaml')).code).toBe(3);
  });

  test('has all that is not in it named, and the rest judged', async () => {
    const repo = repository({
      'apps.yaml': yaml(
        application('here', { path: 'web' }),
        application('other', { repoURL: 'https://user:made-up-token@git.example.com/other.git', path: 'web' }),
        application('plugin', { path: 'web', plugin: { name: 'make' } }),
        set({ clusters: {} }, 'web'),
      ),
      'web/web.yaml': yaml(plain('web')),
    });
    repo.git('remote', 'add', 'origin', 'git@git.example.com:fork/gitops.git');
    const { code, notJudged, checked } = await repo.json('check -f apps.yaml');
    expect([code, checked.workloads.length]).toEqual([0, 1]);
    expect(notJudged.map(({ workload }: any) => workload)).toEqual([
      'application/other',
      'application/plugin',
      'applicationset/all',
    ]);
    expect(JSON.stringify(notJudged)).not.toContain('made-up-token');
  });

  test.each([
    [
      'deploy each other',
      { 'a/b.yaml': yaml(fluxKustomization('b', './b')), 'b/a.yaml': yaml(fluxKustomization('a', './a')) },
    ],
    [
      'wait for each other',
      {
        'a/a.yaml': yaml(
          ...['ab', 'ba'].map(([name, other]) => fluxKustomization(name, './c', { dependsOn: [{ name: other }] })),
        ),
        'c/ns.yaml': NAMESPACE,
      },
    ],
    [
      'include each other',
      { 'a/kustomization.yaml': 'resources: [../b]', 'b/kustomization.yaml': 'resources: [../a]' },
    ],
    ['depend on each other', { ...chart('a', {}, { dependencies: [{ name: 'b', repository: 'file://../a' }] }) }],
  ])('is refused where things %s in a circle', async (words, files) => {
    expect(await repository(files).run('check -f a')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`${words} in a circle`),
    });
  });

  test.each<[string, Record<string, string>]>([
    ['a Flux path', { 'a/a.yaml': yaml(fluxKustomization('a', '../outside')) }],
    ['a resource', { 'a/kustomization.yaml': 'resources: [../../outside/web.yaml]' }],
    [
      'a path that looks like a patch',
      { 'a/kustomization.yaml': 'patchesStrategicMerge: ["kind: a\\n#/../../../outside/web.yaml"]' },
    ],
    ['a miscased field', { 'a/kustomization.yaml': 'Patches: [{ PATH: ../../outside/web.yaml }]' }],
    [
      "a generator's file",
      { 'a/kustomization.yaml': 'configMapGenerator: [{ name: a, files: [key=../.git/config] }]' },
    ],
    [
      'a values file',
      {
        ...chart('web'),
        'a/a.yaml': yaml(application('a', { path: 'web', helm: { valueFiles: ['../../outside/web.yaml'] } })),
      },
    ],
    ['a link', { 'a/ns.yaml': NAMESPACE }],
  ])('is not left by %s', async (way, files) => {
    const repo = repository(files);
    const outside = folderWith({ 'outside/web.yaml': guarded('web', 2) }, dirname(repo.cwd));
    if (way === 'a link') symlinkSync(join(outside, 'outside/web.yaml'), join(repo.cwd, 'a/web.yaml'));
    expect(await repo.run('check -f a')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('outside the repository'),
    });
  });
});
