import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { binary } from '../control-plane/install.ts';
import { readPage } from '../docs/markdown.ts';
import { commandsOf, missingFrom } from '../docs/shown.ts';
import { folderWith } from '../inputs/read.ts';
import { job as batchJob } from '../support/builders.ts';
import { stowage } from '../support/run.ts';
import { application, chart, deploymentTemplate, helmRelease, repository, STRATEGY, yaml } from './support.ts';

const ONE_MAY_STOP = { rollingUpdate: { maxUnavailable: 1 } };
const THREE = '# Production\nreplicaCount: 3 # one a node\n';

function packed(files: Record<string, string>) {
  const cwd = folderWith(files);
  execFileSync(binary('helm'), ['package', 'web'], { cwd });
  return readFileSync(join(cwd, 'web-1.0.0.tgz'));
}

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `127.0.0.1:${(server.address() as any).port}`;
}

describeReal('a chart', () => {
  test('has its finding in the template, and its fix in the last values file', async () => {
    const repo = repository({ ...chart('chart'), 'common.yaml': 'replicaCount: 2\n', 'prod.yaml': THREE });
    const flags = '-f chart --values common.yaml --values prod.yaml';
    expect((await repo.json(`check ${flags}`)).findings).toMatchObject([
      {
        environment: 'chart',
        source: { file: 'chart/templates/deployment.yaml', line: 2 },
        fixes: expect.arrayContaining([expect.objectContaining({ values: { updateStrategy: ONE_MAY_STOP } })]),
      },
    ]);
    expect(repo.changed()).toEqual([]);
    expect(await repo.json(`fix --write ${flags}`)).toMatchObject({ code: 0, patches: [] });
    expect(repo.changed()).toEqual(['prod.yaml']);
    expect(repo.read('prod.yaml')).toBe(`${THREE}updateStrategy:\n  rollingUpdate:\n    maxUnavailable: 1\n`);
  });

  test.each([
    [
      'an unlike name',
      '  strategy: {{ toJson .Values.rollout.how }}',
      'rollout: { how: {} }',
      { rollout: { how: ONE_MAY_STOP } },
    ],
    ['one scalar', '  strategy:\n    rollingUpdate:\n      maxUnavailable: {{ .Values.away }}', 'away: 0', { away: 1 }],
    ['no declaration', STRATEGY, '', { updateStrategy: ONE_MAY_STOP }],
    [
      'a helper',
      '  {{- include "strategy" . }}',
      'web: { strategy: {} }\njobs: { strategy: {} }',
      { web: { strategy: ONE_MAY_STOP } },
    ],
  ])('gives the value behind %s', async (_, fields, values, wanted) => {
    const repo = repository(
      chart('chart', {
        'values.yaml': `replicaCount: 3\n${values}\n`,
        'templates/deployment.yaml': deploymentTemplate(fields),
        'templates/_helpers.tpl': '{{ define "strategy" }}\n  strategy: {{ toJson .Values.web.strategy }}{{ end }}',
      }),
    );
    expect((await repo.json('check -f chart')).findings[0].fixes[0].values).toEqual(wanted);
  });

  test('gives the value of a packed subchart under its alias, and leaves its twin alone', async () => {
    const dependencies = ['front', 'back'].map((alias) => ({ name: 'web', version: '1.0.0', alias }));
    const repo = repository({
      ...chart('shop', { 'templates/deployment.yaml': '' }, { name: 'shop', dependencies }),
      'shop/charts/web-1.0.0.tgz': packed(chart('web')),
      'prod.yaml': 'back: { replicaCount: 3 }\n',
    });
    expect((await repo.json('fix --write -f shop --values prod.yaml')).code).toBe(0);
    expect(load(repo.read('prod.yaml'))).toEqual({ back: { replicaCount: 3, updateStrategy: ONE_MAY_STOP } });
  });

  test.each([
    [
      'no value makes the fix',
      { 'templates/deployment.yaml': deploymentTemplate('') },
      /No value.*chart\/templates\/deployment.yaml:5/,
    ],
    [
      'the value changes another workload too',
      { 'templates/other.yaml': deploymentTemplate(STRATEGY, 'other').replace('{{ .Values.replicaCount }}', '1') },
      /would change something else/,
    ],
  ])('is left alone where %s', async (_, files, told) => {
    const repo = repository({ ...chart('chart', files), 'prod.yaml': THREE });
    const { code, unfixed, patches } = await repo.json('fix --write -f chart --values prod.yaml');
    expect([code, patches, repo.changed()]).toEqual([1, [], []]);
    expect(unfixed[0].fixes[0].steps[0]).toMatch(told);
  });

  test('has its values found though no two renders are alike', async () => {
    const noisy = deploymentTemplate().replace(
      '      labels:\n',
      '      labels:\n        roll: r{{ randNumeric 9 }}\n',
    );
    const job = yaml({ ...batchJob('migrate'), metadata: { name: 'migrate-RANDOM' } }).replace(
      'RANDOM',
      '{{ randNumeric 9 }}',
    );
    const repo = repository({
      ...chart('chart', { 'templates/deployment.yaml': noisy, 'templates/job.yaml': job }),
      'prod.yaml': THREE,
    });
    expect(noisy).toContain('roll:');
    expect([(await repo.json('fix --write -f chart --values prod.yaml')).code, repo.changed()]).toEqual([
      0,
      ['prod.yaml'],
    ]);
  });

  test('takes one value for two workloads that both need it', async () => {
    const repo = repository({
      ...chart('chart', { 'templates/b.yaml': deploymentTemplate(STRATEGY, 'b') }),
      'prod.yaml': THREE,
    });
    expect(await repo.json('fix --write -f chart --values prod.yaml')).toMatchObject({ code: 0, fixed: { length: 2 } });
  });

  test('is told the API versions that the cluster serves, and no others', async () => {
    const budget = `{{- if .Capabilities.APIVersions.Has "policy/v1beta1" }}{{ fail "too old" }}{{ end }}
{{- if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { maxUnavailable: 0, selector: { matchLabels: { app: web } } }
{{- end }}`;
    const repo = repository(chart('chart', { 'templates/budget.yaml': budget }));
    expect((await repo.json('check -f chart --set replicaCount=2 --fixes none')).errors).toEqual([
      'chart drain-blocked deployment/web',
    ]);
  });

  test('is found from the output of helm template', async () => {
    const repo = repository(chart('charts/web'));
    const input = execFileSync(binary('helm'), ['template', 'charts/web', '--set=replicaCount=3'], {
      cwd: repo.cwd,
    }).toString();
    const { findings } = await repo.json('check -f - --fixes none', input);
    expect(findings[0].source).toEqual({ file: 'charts/web/templates/deployment.yaml', line: 2 });
  });

  test('reads nothing outside the repository, by a link, a dependency or a schema', async () => {
    const schema = '{ "properties": { "replicaCount": { "$ref": "file:///no/such/schema.json" } } }';
    const repo = repository(chart('chart', { 'values.schema.json': schema }));
    expect((await repo.json('check -f chart')).code).toBe(0);
    const outside = folderWith(chart('outside'), join(repo.cwd, '..'));
    symlinkSync(join(outside, 'outside/values.yaml'), join(repo.cwd, 'chart/stolen'));
    const refused = { code: 2, stderr: expect.stringContaining('outside the repository') };
    expect(await repo.run('check -f chart')).toMatchObject(refused);
    rmSync(join(repo.cwd, 'chart/stolen'));
    repo.write(chart('chart', {}, { dependencies: [{ name: 'web', repository: 'file://../../outside' }] }));
    expect(await repo.run('check -f chart')).toMatchObject(refused);
  });

  test('that is remote is pulled once, and without it the rest is still judged', async () => {
    const archive = packed(chart('web'));
    const index = {
      apiVersion: 'v1',
      entries: { web: [{ apiVersion: 'v2', name: 'web', version: '1.0.0', urls: ['web-1.0.0.tgz'] }] },
    };
    let requests = 0;
    const address = await serve(({ url }, response) => {
      requests++;
      response.end(url === '/index.yaml' ? yaml(index) : archive);
    });
    const url = `http://${address}`;
    const source = {
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'HelmRepository',
      metadata: { name: 'charts', namespace: 'shop' },
      spec: { url },
    };
    const remote = { spec: { chart: 'web', version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: 'charts' } } };
    const helm = { valuesObject: { replicaCount: 3 } };
    const repo = repository({
      'flux.yaml': yaml(source, helmRelease('remote', { chart: remote, values: { replicaCount: 3 } })),
      'argo.yaml': yaml(application('remote', { repoURL: url, chart: 'web', targetRevision: '1.0.0', helm })),
      ...chart('shop', {}, { name: 'shop', dependencies: [{ name: 'web', version: '1.0.0', repository: url }] }),
    });
    const notJudged = [{ reason: expect.stringContaining('--offline') }];
    expect(await repo.json('check -f flux.yaml --offline')).toMatchObject({ code: 3, notJudged });
    expect(await repo.json('check -f shop --offline')).toMatchObject({
      code: 0,
      notJudged,
      checked: { workloads: { length: 1 } },
    });
    expect(requests).toBe(0);
    const { findings } = await repo.json('check -f flux.yaml');
    expect(findings).toMatchObject([{ rule: 'rollout-stuck', namespace: 'shop', source: { file: 'flux.yaml' } }]);
    const pulled = requests;
    expect((await repo.json('fix --write -f argo.yaml')).code).toBe(0);
    expect((load(repo.read('argo.yaml')) as any).spec.source.helm.valuesObject.updateStrategy).toEqual(ONE_MAY_STOP);
    expect([requests, repo.changed()]).toEqual([pulled, ['argo.yaml']]);
  });

  test('is pulled from an OCI registry', async () => {
    const blobs = [Buffer.from('{"name":"web","version":"1.0.0","apiVersion":"v2"}'), packed(chart('web'))];
    const digestOf = (blob: Buffer) => `sha256:${createHash('sha256').update(blob).digest('hex')}`;
    const [config, content] = ['config.v1+json', 'chart.content.v1.tar+gzip'].map((type, i) => ({
      mediaType: `application/vnd.cncf.helm.${type}`,
      digest: digestOf(blobs[i]),
      size: blobs[i].length,
    }));
    const mediaType = 'application/vnd.oci.image.manifest.v1+json';
    const manifest = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, config, layers: [content] }));
    const address = await serve(({ url = '' }, response) => {
      const body = blobs.find((blob) => url.endsWith(digestOf(blob))) ?? manifest;
      response
        .writeHead(200, {
          'Content-Type': mediaType,
          'Content-Length': body.length,
          'Docker-Content-Digest': digestOf(body),
        })
        .end(body);
    });
    const spec = { url: `oci://${address}/charts/web`, ref: { tag: '1.0.0' }, insecure: true };
    const source = {
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'OCIRepository',
      metadata: { name: 'web', namespace: 'shop' },
      spec,
    };
    const release = helmRelease('web', {
      chart: undefined,
      chartRef: { kind: 'OCIRepository', name: 'web' },
      values: { replicaCount: 3 },
    });
    const { errors, notJudged } = await repository({ 'web.yaml': yaml(source, release) }).json(
      'check -f web.yaml --fixes none',
    );
    expect([errors, notJudged]).toEqual([['rollout-stuck deployment/web'], []]);
  });

  test('in the README prints what it quotes', async () => {
    const page = readPage('README.md')
      .replaceAll('```sh', '```shell')
      .replaceAll('```console', '```sh')
      .replaceAll('\n$ ', '\n');
    const [shown] = commandsOf(page);
    const { code, stdout } = await stowage(shown.args, { env: repository({ a: '' }).env });
    expect([code, shown.quoted.length > 5, missingFrom(stdout, shown.quoted)]).toEqual([1, true, []]);
  });
});
