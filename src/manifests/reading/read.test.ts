// biome-ignore-all lint/suspicious/noTemplateCurlyInString: unexpanded variables are among the inputs under test
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { folderWith, readPaths, readText, WEB } from '../../../test/inputs/read.ts';
import { asList, deployment, job, node, ours, patched, pod } from '../../../test/support/builders.ts';
import { hasPublishedManifests, PUBLISHED_MANIFESTS, ROOT } from '../../../test/support/run.ts';
import { parseYaml } from './yaml-dialect.ts';

const web = parseYaml(WEB) as any;
const api = parseYaml(WEB.replaceAll('web', 'api')) as any;
const both = [web, api].map((object) => patched(object, { metadata: { namespace: 'default' } }));
const YAML = `${WEB}---\n${WEB.replaceAll('web', 'api')}`;
const headless = [web, api].map((object) => patched(object, { apiVersion: null, kind: null }));
const json = (value: unknown) => JSON.stringify(value, null, 2);
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

async function objectsOf(content: string | Buffer, options = {}): Promise<any[]> {
  const { problems, objects } = await readText(content, options);
  expect(problems).toEqual([]);
  return objects;
}

describe('the same objects come from', () => {
  test.each<[string, string | Buffer]>([
    ['plain YAML', YAML],
    ['CRLF', YAML.replaceAll('\n', '\r\n')],
    ['CR', YAML.replaceAll('\n', '\r')],
    ['a byte order mark', `\ufeff${YAML}`],
    ['files with byte order marks, joined', `\ufeff${YAML.replace('---\n', '\ufeff---\n\ufeff')}`],
    ["PowerShell's UTF-16", utf16(`\ufeff${YAML.replaceAll('\n', '\r\n')}`)],
    ['big-endian UTF-16', utf16(`\ufeff${YAML}`).swap16()],
    ['Latin-1 in a comment', Buffer.from(`# café\n${YAML}`, 'latin1')],
    ['gzip', gzipSync(YAML)],
    ['gzip of UTF-16 JSON', gzipSync(utf16(`\ufeff${asList([web, api])}`))],
    ['empty and comment-only documents', `---\n---\n# Source: a.yaml\n\n--- # b\n${YAML}---\nnull\n---\n{}\n---`],
    ['directives and end markers', `%YAML 1.1\n---\n${YAML.replace('---', '...\n---')}...\n`],
    [
      'null fields',
      YAML.replaceAll('      containers:', '      affinity:\n      tolerations: null\n      containers:'),
    ],
    ['a List', dump({ apiVersion: 'v1', kind: 'List', items: [web, api] })],
    ['a List in a List', asList([JSON.parse(asList([web])), api])],
    ['a typed list', json({ kind: 'DeploymentList', apiVersion: 'apps/v1', items: headless })],
    ['a typed list with its kind last', json({ apiVersion: 'apps/v1', items: headless, kind: 'DeploymentList' })],
    ['a typed list in YAML', dump({ apiVersion: 'apps/v1', items: headless, kind: 'DeploymentList' })],
    ['concatenated JSON', json(web) + json(api)],
    ['JSON lines', `${JSON.stringify(web)}\n${JSON.stringify(api)}\n`],
    ['JSON between YAML separators', `${json(web)}\n---\n${json(api)}`],
    ['JSON with a trailing comma', asList([web, api]).replace(/]}$/, ',]}')],
    ['JSON indented with tabs', JSON.stringify(JSON.parse(asList([web, api])), null, '\t')],
    ['a JSON array', json([web, api])],
    ['flow YAML', [web, api].map((object) => dump(object, { flowLevel: 0 })).join('---\n')],
    [
      'kinds with no bearing on placement',
      `${YAML}---\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\nanything: 1`,
    ],
  ])('%s', async (_, content) => {
    expect(await objectsOf(content)).toEqual(both);
  });

  test('a large List whose items share an anchor', async () => {
    const many = Array.from({ length: 1500 }, (_, i) => ({
      ...both[0],
      metadata: { name: `a${i}`, namespace: 'a', annotations: { a: 'x'.repeat(200) } },
    }));
    expect(await objectsOf(dump({ apiVersion: 'v1', kind: 'List', items: many }))).toEqual(many);
  });

  test('anchors and merge keys', async () => {
    const text = WEB.replace('matchLabels: {', 'matchLabels: &labels {').replace(
      ' labels: { app: web }',
      ' labels: { <<: *labels }',
    );
    expect(await objectsOf(text)).toEqual([both[0]]);
  });
});

describe('lines', () => {
  const lineOf = (text: string, part: string) => text.slice(0, text.lastIndexOf(part)).split('\n').length;
  const many = Array.from({ length: 900 }, (_, i) => deployment(`app${i}`));
  const last = deployment('api', 77);

  test.each<[string, string]>([
    ['documents', [web, last].map((object) => `# a comment\n${dump(object)}`).join('---\n')],
    ['a small YAML List', dump({ apiVersion: 'v1', items: [web, last], kind: 'List' })],
    [
      'a large YAML List',
      dump({ apiVersion: 'v1', items: [...many, last], kind: 'List' }, { noRefs: true, noArrayIndent: true }),
    ],
    ['a JSON List', json({ apiVersion: 'v1', items: [web, last], kind: 'List' })],
  ])('of an object and of a field are found in %s', async (_, text) => {
    const files = await readText(text.replaceAll('\n', '\r\n'));
    const start = lineOf(text, 'apps/v1') - (text.startsWith('{') ? 1 : 0);
    expect(files.locate('Deployment:default/api')?.line).toBe(start);
    expect(files.locate('Deployment:default/api', ['spec', 'replicas'])?.line).toBe(lineOf(text, ': 77'));
    expect(files.locate('Deployment:default/api', ['spec', 'replicas', 'absent'])?.line).toBe(lineOf(text, ': 77'));
  });
});

describe('objects', () => {
  test('cluster-scoped ones lose their namespace, and a Node needs only a name', async () => {
    const [bare] = await objectsOf('{apiVersion: v1, kind: Node, metadata: {name: n1, namespace: x}}');
    expect(bare).toEqual({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'n1' } });
  });

  test('each generateName gives its own name', async () => {
    const nameless = patched(job('a'), { metadata: { name: null, generateName: 'load-' } });
    const names = (await objectsOf(asList([nameless, nameless]))).map(({ metadata }) => metadata.name);
    expect(names).toEqual(['load-00001', 'load-00002']);
  });

  test('of the same one twice the last counts, with a warning', async () => {
    const { objects, warnings } = await readText(`${YAML}---\n${WEB.replace('replicas: 3', 'replicas: 5')}`);
    expect(objects.map((object: any) => object.spec.replicas)).toEqual([5, 3]);
    expect(warnings).toMatchObject([
      { message: expect.stringMatching(/web: is given twice \(first at .*:2\)/), source: { line: 42 } },
    ]);
  });

  test.each([
    ['a lost separator', YAML.replace('---\n', ''), 'second kind'],
    ['a name that Kubernetes refuses', WEB.replace('name: web', 'name: My_Web'), 'not a valid name'],
    ['a container without an image', WEB.replace(/ +image.*\n/, ''), 'image is missing'],
    [
      'a removed kind with no bearing on placement',
      `${WEB}---\n{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: a}}`,
      'does not serve',
    ],
    ['a snapshot given as manifests', asList([ours('Snapshot', 'cluster', {}), web]), 'this is a snapshot'],
  ])('%s is read, with a warning', async (_, text, message) => {
    const { objects, problems, warnings } = await readText(text);
    expect([objects.length, problems, warnings]).toMatchObject([
      1,
      [],
      [{ message: expect.stringContaining(message) }],
    ]);
  });

  test('custom resources keep only their identity, and ConfigMaps data only where it matters', async () => {
    const configMap = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { a: 'b' } });
    const custom = {
      apiVersion: 'example.com/v1',
      kind: 'Deployment',
      metadata: { name: 'a' },
      spec: { replicas: 'many' },
    };
    const objects = await objectsOf(asList([custom, configMap('settings'), configMap('config-autoscaler')]));
    expect(objects[0]).toEqual({ ...patched(custom, { spec: null }), metadata: { name: 'a', namespace: 'default' } });
    expect(objects.map(({ data }) => data)).toEqual([undefined, undefined, { a: 'b' }]);
  });

  test('input with nothing that bears on placement is no error', async () => {
    expect(await objectsOf('{apiVersion: v1, kind: Secret, metadata: {name: a}}')).toEqual([]);
  });

  test('a variable or a template is plain text where any text will do', async () => {
    const env = [{ name: 'A', value: '${HOME} {{ .Values.a }}' }];
    const object = deployment('web', 1, { containers: [{ name: 'main', image: 'web:${TAG}', env }] });
    expect(await objectsOf(dump(object))).toEqual([object]);
  });

  test("a patch's nulls stay in a Scenario", async () => {
    const scenario = ours('Scenario', 'a', {
      steps: [{ at: '1m', patch: { target: 'deploy/web', merge: { spec: { paused: null } } } }],
    });
    expect(await objectsOf(dump({ ...scenario, spec: { ...scenario.spec, pods: null } }))).toEqual([scenario]);
  });

  test('Helm tests are left out, and other hooks are kept', async () => {
    const hook = (object: object, events: string, more = {}) =>
      patched(object, { metadata: { annotations: { 'helm.sh/hook': events, ...more } } });
    const priorityClass = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'high' },
      value: 1,
    };
    const { objects, notModelled } = await readText(
      asList([
        hook(pod('connection'), 'test'),
        hook(job('migrate'), 'pre-install,pre-upgrade'),
        hook(deployment('helper'), 'pre-install', { 'helm.sh/hook-delete-policy': 'hook-succeeded' }),
        hook(deployment('db'), 'pre-install'),
        hook(priorityClass, 'pre-install'),
      ]),
    );
    expect(objects.map(({ metadata }) => metadata.name)).toEqual(['migrate', 'helper', 'db', 'high']);
    expect(notModelled.map(({ object }) => object)).toEqual(['pod/connection']);
  });
});

describe('in a snapshot', () => {
  test('a newer cluster may have fields and values that we do not know', async () => {
    const newer = pod('web', { workloadRef: { name: 'a' }, tolerations: [{ key: 'sla', operator: 'Gt', value: '9' }] });
    const { objects, problems, warnings } = await readText(asList([newer]), { existing: true });
    expect([objects, problems, warnings]).toEqual([[newer], [], []]);
  });

  test('what looks like a typo is a warning', async () => {
    const { warnings } = await readText(dump(node('n1', {}, { spec: { taint: [] } })), { existing: true });
    expect(warnings).toMatchObject([{ suggestion: 'Did you mean taints?' }]);
  });

  test('replicas share their containers, and workloads keep all that applying over them needs', async () => {
    const managedFields = [{ manager: 'kubectl', fieldsV1: { 'f:spec': {} } }];
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: 'u', controller: true }];
    const containers = [
      { name: 'main', image: 'web:1', env: [{ name: 'A', value: 'b' }], ports: [{ containerPort: 80, hostPort: 80 }] },
    ];
    const volumes = [
      { name: 'a', emptyDir: {} },
      { name: 'b', secret: {} },
    ];
    const replica = (name: string) =>
      pod(name, { nodeName: 'n1', containers, volumes }, { metadata: { managedFields, ownerReferences } });
    const workload = deployment('web', 2, { containers }, { metadata: { managedFields } });
    const [first, second, kept] = await objectsOf(asList([replica('a'), replica('b'), workload]), { existing: true });
    expect(first.spec).toEqual({
      nodeName: 'n1',
      containers: [patched(containers[0], { env: null })],
      volumes: [volumes[0]],
    });
    expect(first.metadata.managedFields).toBeUndefined();
    expect(second.spec.containers).toBe(first.spec.containers);
    expect(kept).toEqual(workload);
  });
});

describe('a folder', () => {
  const files = {
    'web.yaml': WEB,
    'values.yaml': 'replicaCount: 2\n',
    'Chart.yaml': 'apiVersion: v2\nname: shop\n',
    'kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [web.yaml]\n',
    'tsconfig.json': '{ // comment\n "a": 1 "b" }',
    'README.md': '# Shop',
    'more/api.json': json(api),
    '.github/workflows/ci.yml': 'on: push\njobs:\n  a:\n    name: ${{ matrix.a }}\n',
    'node_modules/a/broken.yaml': 'kind: [',
  };

  test('may hold other YAML, and says what it skipped', async () => {
    const { objects, problems, warnings } = await readPaths([folderWith(files)]);
    expect([objects, problems]).toEqual([[both[0]], []]);
    expect(warnings[0].message).toMatch(
      /skipped .*Chart.yaml, .*kustomization.yaml, .*tsconfig.json and .*values.yaml/,
    );
  });

  test('is read in depth with -R, and a file that is named again is read once', async () => {
    const folder = folderWith(files);
    const { objects, problems, warnings } = await readPaths([folder, join(folder, 'web.yaml')], { recursive: true });
    expect([objects, problems, warnings.length]).toEqual([both.toReversed(), [], 1]);
  });

  test('does not hide a broken manifest', async () => {
    const { problems } = await readPaths([
      folderWith({ ...files, 'api.yaml': WEB.replace('  name', '\tname'), 'db.yaml': WEB.replace(/apiV.*\n/, '') }),
    ]);
    expect(problems.map(({ message }) => message)).toEqual([
      expect.stringContaining('tab'),
      expect.stringContaining('has no apiVersion'),
    ]);
  });

  test.each([
    ['apiversion', WEB.replace('apiVersion', 'apiversion')],
    ['apiversion and Kind', WEB.replace('apiVersion', 'apiversion').replace('kind', 'Kind')],
    [
      'apiversion and a tab',
      WEB.replace('apiVersion', 'apiversion').replace('kind', 'Kind').replace('  name', '\tname'),
    ],
    ['no header', WEB.replace(/apiV.*\nkind.*\n/, '')],
  ])('does not take a manifest with %s for other YAML', async (_, text) => {
    expect((await readPaths([folderWith({ ...files, 'db.yaml': text })])).problems).toHaveLength(1);
  });

  test('can be named beside a file, with a comma', async () => {
    const folder = folderWith(files);
    expect((await readPaths([`${folder}/web.yaml,${folder}/more`])).objects).toEqual(both);
  });

  test('with manifests only further down suggests -R', async () => {
    const { problems } = await readPaths([folderWith({ 'base/web.yaml': WEB })]);
    expect(problems).toMatchObject([{ suggestion: 'Add -R to read its subfolders.' }]);
  });
});

describe('real inputs are read without a problem or a warning', () => {
  const fixtures = join(ROOT, 'test/fixtures');
  const filesIn = (folder: string, extension: string) =>
    readdirSync(folder).flatMap((name) => (name.endsWith(extension) ? readFileSync(join(folder, name), 'utf8') : []));

  async function expectClean(texts: string[], existing = false) {
    expect(texts.length).toBeGreaterThan(5);
    for (const text of texts) {
      const { problems, warnings } = await readText(text, { existing });
      expect([...problems, ...warnings]).toEqual([]);
    }
  }

  test.each([false, true])('the recorded decisions (existing: %s)', async (existing) => {
    const lines = gunzipSync(readFileSync(join(fixtures, 'recorded/decisions.jsonl.gz')))
      .toString()
      .trim()
      .split('\n');
    const decisions = lines.map((line) => JSON.parse(line));
    await expectClean(
      decisions.map(({ objects, pod }) => asList([...objects, pod])),
      existing,
    );
  });

  test('the recorded scenarios', () =>
    expectClean(
      filesIn(join(fixtures, 'recorded/scenarios'), '.json').map((text) => JSON.stringify(JSON.parse(text).input)),
    ));

  test('the incidents', () => expectClean(filesIn(join(fixtures, 'incidents'), '.yaml')));

  test.skipIf(!hasPublishedManifests)('published manifests', () => expectClean(filesIn(PUBLISHED_MANIFESTS, '.yaml')));
});
