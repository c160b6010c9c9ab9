import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { application, chart, fluxKustomization, guarded, HERE, helmRelease, repository, yaml } from './support.ts';

const ONE_MAY_STOP = { rollingUpdate: { maxUnavailable: 1 } };
const settings = (kind: string, name: string, namespace: string, fields: object) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace },
  ...fields,
});

describeReal('Flux', () => {
  test("leads from each cluster's folder to its releases, and the fix goes into the HelmRelease", async () => {
    const cluster = (count: string) =>
      yaml(
        settings('ConfigMap', 'sizes', 'flux-system', { data: { count } }),
        fluxKustomization('apps', './apps', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'sizes' }] } }),
      );
    const release = `# The shop.\n${yaml(helmRelease('web', { values: { replicaCount: `\${count:=1}` } }))}`;
    const repo = repository({
      ...chart('charts/web'),
      'clusters/prod/apps.yaml': cluster('3'),
      'clusters/staging/apps.yaml': cluster('2'),
      'apps/kustomization.yaml': 'resources: [web.yaml]\n',
      'apps/web.yaml': release,
    });
    expect(await repo.json('check -f . --fixes none')).toMatchObject({
      errors: ['clusters/prod rollout-stuck deployment/web'],
      notJudged: [],
      checked: { environments: ['clusters/prod', 'clusters/staging'] },
    });
    const { code, fixed } = await repo.json('fix --write -f .');
    expect([code, repo.changed()]).toEqual([0, ['apps/web.yaml']]);
    expect(fixed[0].fix.steps.join()).toContain('also changes clusters/staging');
    expect(repo.read('apps/web.yaml')).toBe(
      `${release}    updateStrategy:\n      rollingUpdate:\n        maxUnavailable: 1\n`,
    );
  });

  test('takes values from a ConfigMap, passes over an encrypted Secret, and patches a release from a base', async () => {
    const valuesFrom = [
      { kind: 'ConfigMap', name: 'sizes' },
      { kind: 'Secret', name: 'keys' },
    ];
    const encrypted = {
      stringData: { 'values.yaml': 'ENC[AES256_GCM,data:AAAA,type:str]' },
      sops: { version: '3.9.0' },
    };
    const repo = repository({
      ...chart('charts/web'),
      'clusters/prod/flux-system/kustomization.yaml': 'resources: [gotk-sync.yaml]\n',
      'clusters/prod/flux-system/gotk-sync.yaml': yaml(fluxKustomization('flux-system', './clusters/prod')),
      'clusters/prod/apps.yaml': yaml(fluxKustomization('apps', './apps/prod', { targetNamespace: 'prod' })),
      'apps/base/kustomization.yaml': 'resources: [web.yaml]\n',
      'apps/base/web.yaml': yaml(
        helmRelease('web', { valuesFrom }),
        settings('ConfigMap', 'sizes', 'shop', { data: { 'values.yaml': 'replicaCount: 3' } }),
        settings('Secret', 'keys', 'shop', encrypted),
      ),
      'apps/prod/kustomization.yaml': 'resources: [../base]\n',
    });
    const { fixed, notModelled, stderr } = await repo.json('fix --write -f .');
    expect([stderr, repo.changed()]).toEqual(['', ['apps/prod/kustomization.yaml']]);
    expect(fixed).toMatchObject([{ cures: [{ environment: 'clusters/prod', namespace: 'prod' }] }]);
    expect(notModelled).toMatchObject([{ message: expect.stringContaining('encrypted') }]);
  });

  test("applies a release's patches", async () => {
    const patches = [
      { target: { kind: 'Deployment' }, patch: '[{ "op": "replace", "path": "/spec/replicas", "value": 3 }]' },
    ];
    const repo = repository({
      ...chart('charts/web'),
      'web.yaml': yaml(helmRelease('web', { postRenderers: [{ kustomize: { patches } }] })),
    });
    expect((await repo.json('check -f web.yaml --fixes none')).errors).toEqual(['rollout-stuck deployment/web']);
  });
});

describeReal('Argo CD', () => {
  test('leads through an app of apps to each destination, and the fix goes where the values are', async () => {
    const child = (name: string, helm: object) =>
      application(name, { path: 'charts/web', helm }, { server: undefined, name });
    const sources = [
      { repoURL: HERE, path: 'charts/web', helm: { valueFiles: ['$values/values/west.yaml'] } },
      { repoURL: HERE, ref: 'values' },
    ];
    const repo = repository({
      ...chart('charts/web'),
      'root.yaml': yaml(application('root', { path: 'apps' })),
      'apps/east.yaml': yaml(child('east', { values: '# Busy\nreplicaCount: 3\n' })),
      'apps/north.yaml': yaml(child('north', { parameters: [{ name: 'replicaCount', value: '2' }] })),
      'apps/west.yaml': yaml(application('west', sources, { server: 'https://west.example.com' })),
      'values/west.yaml': 'replicaCount: 3\n',
    });
    const { errors, checked } = await repo.json('check -f . --fixes none');
    expect(checked.environments).toEqual(['east', 'north', 'west.example.com']);
    expect(errors).toEqual(['east rollout-stuck deployment/web', 'west.example.com rollout-stuck deployment/web']);
    expect((await repo.json('fix --write -f root.yaml')).code).toBe(0);
    expect(repo.changed()).toEqual(['apps/east.yaml', 'values/west.yaml']);
    expect(repo.read('apps/east.yaml')).toContain(
      'values: |\n        # Busy\n        replicaCount: 3\n        updateStrategy:\n',
    );
    expect(load(repo.read('values/west.yaml'))).toEqual({ replicaCount: 3, updateStrategy: ONE_MAY_STOP });
  });

  test('fills in Go templates, and builds a kustomization with the settings of its Application', async () => {
    const kustomize = { namePrefix: '{{ .env | lower }}-', replicas: [{ name: 'web', count: '{{ .count }}' }] };
    const { spec } = application('', { path: 'base', kustomize }, { server: undefined, name: '{{ .env }}' });
    const elements = [
      { env: 'EU', count: '2' },
      { env: 'US', count: '3' },
    ];
    const set = {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'ApplicationSet',
      metadata: { name: 'web' },
      spec: {
        goTemplate: true,
        generators: [{ list: { elements } }],
        template: { metadata: { name: 'web-{{ .env }}' }, spec },
      },
    };
    const repo = repository({
      'set.yaml': yaml(set),
      'base/kustomization.yaml': 'resources: [web.yaml]\n',
      'base/web.yaml': guarded('web', 4),
    });
    expect((await repo.json('check -f . --fixes none')).errors).toEqual(['EU drain-blocked deployment/eu-web']);
  });
});
