import { chmodSync, chownSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { diffLines } from 'diff';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { folderWith, readPaths, readText, WEB } from '../../../test/inputs/read.ts';
import { apart, budget, deployment } from '../../../test/support/builders.ts';
import { hasPublishedManifests, PUBLISHED_MANIFESTS } from '../../../test/support/run.ts';
import { applyEdits, type Edit } from '../../kube/edits.ts';
import { identityOf } from '../../kube/objects.ts';
import { writeFiles } from './changed-file.ts';
import { editFiles } from './edit.ts';

const POD = 'spec.template.spec';

function set(path: string, value: unknown, name = 'web'): Edit {
  const steps = path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  return { action: 'set', object: `Deployment:default/${name}`, path: steps, value };
}

const addBudget: Edit = {
  action: 'add',
  added: budget('web', { maxUnavailable: 1 }),
  beside: 'Deployment:default/web',
};
const letOneStop = set('spec.strategy.rollingUpdate.maxUnavailable', 1);

async function edited(text: string, ...edits: Edit[]) {
  const { changed, elsewhere } = editFiles(await readText(text), edits);
  expect(elsewhere).toEqual([]);
  return changed[0]?.after ?? text;
}

describe('in YAML', () => {
  test('a field that gives way to another hands on its line and its comment', async () => {
    const after = await edited(WEB, set('spec.replicas', undefined), set('spec.minReadySeconds', 5));
    expect(after).toBe(WEB.replace('replicas: 3 #', 'minReadySeconds: 5 #'));
  });

  test.each<[string, Edit, string, string]>([
    ['a value keeps its comment', set('spec.replicas', 4), '3 # one', '4 # one'],
    ['a string keeps its quotes', set(`${POD}.containers.0.image`, 'web:2'), '"web:1"', '"web:2"'],
    [
      'a new field goes before the template',
      letOneStop,
      '  template:',
      '  strategy:\n    rollingUpdate:\n      maxUnavailable: 1\n  template:',
    ],
    [
      'a flow map stays one',
      set('spec.template.metadata.labels.on', 'yes'),
      ' labels: { app: web }',
      ' labels: { app: web, "on": "yes" }',
    ],
    [
      'a list is indented like the others',
      set(`${POD}.tolerations`, [{ key: 'a', operator: 'Exists' }]),
      '512Mi\n',
      '512Mi\n      tolerations:\n        - key: a\n          operator: Exists\n',
    ],
    ['a removed field takes its line along', set('spec.replicas', undefined), '  replicas: 3 # one a zone\n', ''],
    [
      'an emptied map stays a map',
      set(`${POD}.containers.0.resources.requests.memory`, undefined),
      '\n              memory: 512Mi',
      ' {}',
    ],
    [
      'a whole new value changes only what differs',
      set(`${POD}.containers.0.resources`, { requests: { memory: '1Gi' } }),
      '512Mi',
      '1Gi',
    ],
  ])('%s', async (_, edit, from, to) => {
    expect(await edited(WEB, edit)).toBe(WEB.replace(from, to));
  });

  test.each(['strategy:', 'strategy: {}', 'strategy: null', 'strategy: ~'])('"%s" is filled in', async (empty) => {
    const text = WEB.replace('  selector:', `  ${empty} # to do\n  selector:`);
    const filled = '  strategy: # to do\n    rollingUpdate:\n      maxUnavailable: 1\n  selector:';
    expect(await edited(text, letOneStop)).toBe(WEB.replace('  selector:', filled));
  });

  test('a field goes after a block scalar, before trailing comments, and without a final line end', async () => {
    const text = `${WEB}          args:\n            - |\n              run\n\n# The end`;
    expect(await edited(text, set(`${POD}.hostNetwork`, true))).toBe(
      text.replace('run\n', 'run\n      hostNetwork: true\n'),
    );
  });

  test('a flow list that kubectl takes without indentation does not hide what follows it', async () => {
    const text = WEB.replace('          resources:', '          args: [\n"a",\n"b"\n]\n          resources:');
    expect(await edited(text, set(`${POD}.containers.0.resources.requests.memory`, '1Gi'))).toBe(
      text.replace('512Mi', '1Gi'),
    );
  });

  test('an added object follows its neighbour, and like it names no namespace', async () => {
    const other = WEB.replaceAll('web', 'api');
    const added =
      'apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata:\n  name: web\nspec:\n  selector:\n    matchLabels:\n      app: web\n  maxUnavailable: 1\n';
    expect(await edited(`${WEB}---\n${other}`, addBudget)).toBe(`${WEB}---\n${added}---\n${other}`);
  });

  test('an edit that is already made changes nothing', async () => {
    expect(editFiles(await readText(WEB), [set('spec.replicas', 3)])).toEqual({ changed: [], elsewhere: [] });
  });
});

describe('with anchors', () => {
  const item = (name: string, spec: string) => `- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ${name}}
  spec:${spec}
`;
  const shared = ` &spec
    replicas: &count 2
    selector: {matchLabels: &labels {app: web}}
    template:
      metadata: {labels: *labels}
      spec: {containers: [{name: main, image: web}]}`;
  const list = `apiVersion: v1\nkind: List\nitems:\n${item('web', shared)}${item('alias', ' *spec')}${item('merged', '\n    <<: *spec\n    minReadySeconds: *count')}`;

  test.each(['web', 'alias', 'merged'])('editing %s leaves the other objects as they were', async (name) => {
    const { objects } = await readText(list);
    for (const edit of [
      set('spec.replicas', 5, name),
      set('spec.replicas', undefined, name),
      set('spec.template.metadata.labels.tier', 'a', name),
    ])
      expect((await readText(await edited(list, edit))).objects).toEqual(applyEdits(objects, [edit]));
  });

  test('a merged value is overridden in one line', async () => {
    expect(await edited(list, set('spec.replicas', 5, 'merged'))).toBe(`${list}    replicas: 5\n`);
  });
});

describe('in JSON', () => {
  const web = deployment('web', 3);
  const list = (items: object[]) => ({ apiVersion: 'v1', items, kind: 'List' });

  test.each([undefined, 2, 4, '\t'])('a List indented by %j comes out as if printed again', async (indent) => {
    const edits = [set(`${POD}.affinity`, apart('web').affinity), set('spec.replicas', undefined), addBudget];
    const after = await edited(JSON.stringify(list([web]), null, indent), ...edits);
    expect(JSON.parse(after)).toEqual(list(applyEdits([web], edits)));
    expect(after).toBe(JSON.stringify(JSON.parse(after), null, indent));
  });

  test('a file of one object stays valid JSON when another is added', async () => {
    const before = JSON.stringify(web, null, 2);
    const after = await edited(before, addBudget);
    expect(JSON.parse(after)).toEqual(list(applyEdits([web], [addBudget])));
    expect(after).toContain(before);
  });
});

describe('writing', () => {
  const windows = `\ufeff${WEB.replace('front end', 'façade')}`.replaceAll('\n', '\r\n');

  test.each<[string, (text: string) => Buffer]>([
    ['UTF-8', (text) => Buffer.from(text)],
    ['UTF-16LE', (text) => Buffer.from(text, 'utf16le')],
    ['UTF-16BE', (text) => Buffer.from(text, 'utf16le').swap16()],
    ['Latin-1', (text) => Buffer.from(text.slice(1), 'latin1')],
  ])('keeps %s, line ends, the mode and a symbolic link', async (_, stored) => {
    const folder = folderWith({ 'real.yaml': stored(windows) });
    const [real, link] = [join(folder, 'real.yaml'), join(folder, 'link.yaml')];
    chmodSync(real, 0o640);
    symlinkSync(real, link);
    await editFiles(await readPaths([link]), [set('spec.paused', true)]).changed[0].write();
    expect(readFileSync(real)).toEqual(stored(windows.replace('  template:', '  paused: true\r\n  template:')));
    expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
  });

  test.runIf(process.getuid?.() === 0)("keeps the file's owner", async () => {
    const [changed] = editFiles(await readText(WEB), [letOneStop]).changed;
    chownSync(changed.file, 1234, 4321);
    await changed.write();
    expect(statSync(changed.file)).toMatchObject({ uid: 1234, gid: 4321 });
  });

  test('hands back an edit of a line that holds a byte which is no text', async () => {
    const latin1 = Buffer.from(WEB.replace('one a zone', 'voilà'), 'latin1');
    expect(editFiles(await readText(latin1), [set('spec.replicas', 4)]).elsewhere).toHaveLength(1);
  });

  test('says which files were written when one of several fails', async () => {
    const names = ['a', 'b', 'c'];
    const folder = folderWith(
      Object.fromEntries(names.map((n) => [`${n}.yaml`, WEB.replace('name: web', `name: ${n}`)])),
    );
    const { changed } = editFiles(
      await readPaths([folder]),
      names.map((n) => set('spec.replicas', 4, n)),
    );
    const [a, b, c] = changed.map(({ file }) => file);
    writeFileSync(b, '# newer');
    const suggestion = `Written: ${a}. Not written: ${b} and ${c}.`;
    await expect(writeFiles(changed)).rejects.toMatchObject({ problems: [{ suggestion }] });
    expect([a, c].map((file) => readFileSync(file, 'utf8').includes('replicas: 4'))).toEqual([true, false]);
  });

  test('leaves alone a file that has changed since it was read', async () => {
    const [changed] = editFiles(await readText(WEB), [letOneStop]).changed;
    writeFileSync(changed.file, `${WEB}# newer\n`);
    await expect(changed.write()).rejects.toThrow('has changed since it was read');
    expect(readFileSync(changed.file, 'utf8')).toContain('# newer');
  });

  test('hands back the edits that no file can take', async () => {
    const absent = set('spec.replicas', 1, 'live');
    expect(editFiles(await readText(gzipSync(WEB)), [letOneStop, absent])).toEqual({
      changed: [],
      elsewhere: [letOneStop, absent],
    });
  });

  test('hands back an edit that the text would not mean', async () => {
    const overridden = `${WEB}  <<: { replicas: 9 }\n`;
    expect(editFiles(await readText(overridden), [set('spec.replicas', 4)]).elsewhere).toHaveLength(1);
  });
});

test('any edits, in any style, read back as applyEdits makes them', async () => {
  const tolerations = ['a', 'b', 'c'].map((key) => ({ key, operator: 'Exists' }));
  const web = deployment('web', 3, { ...apart('web'), tolerations, nodeSelector: { pool: 'a' } });
  const text = fc.oneof(fc.string(), fc.constantFrom('no', '1e3', '0644', 'a: b', "it's", '# x', 'a\nb', '~', '25%'));
  const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 3 });
  const edit = fc.oneof(
    fc
      .tuple(fc.constantFrom('a', 'y', 'x-1'), maybe(text))
      .map(([key, value]) => set(`metadata.annotations.${key}`, value)),
    maybe(fc.nat(9)).map((count) => set('spec.replicas', count)),
    maybe(fc.shuffledSubarray([...tolerations, { operator: 'Exists' }])).map((list) => set(`${POD}.tolerations`, list)),
    maybe(fc.constantFrom('b', '1')).map((pool) => set(`${POD}.nodeSelector.pool`, pool)),
    maybe(fc.constantFrom({}, apart('api').affinity)).map((affinity) => set(`${POD}.affinity`, affinity)),
    fc.constant(letOneStop),
  );
  const yaml = fc
    .record({
      indent: fc.constantFrom(2, 4),
      noArrayIndent: fc.boolean(),
      flowLevel: fc.integer({ min: -1, max: 6 }),
      forceQuotes: fc.boolean(),
    })
    .map(
      (options) => (value: object) =>
        dump(value, { ...options, noRefs: true, noArrayIndent: options.noArrayIndent && options.indent === 2 }),
    );
  const json = fc.constantFrom(0, 2).map((indent) => (value: object) => JSON.stringify(value, null, indent));
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(yaml, yaml, json),
      fc.array(edit, { maxLength: 4 }),
      fc.nat(7),
      async (print, sets, bits) => {
        const edits = bits & 1 ? [...sets, addBudget] : sets;
        const before = print(bits & 2 ? { apiVersion: 'v1', kind: 'List', items: [web] } : web);
        const after = await edited(bits & 4 ? before.replaceAll('\n', '\r\n') : before, ...edits);
        expect((await readText(after)).objects).toEqual(applyEdits([web], edits));
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});

test.skipIf(!hasPublishedManifests)('every published Deployment takes edits, which only add lines', async () => {
  const files = await readPaths([PUBLISHED_MANIFESTS]);
  const edits = files.objects
    .filter(({ kind }) => kind === 'Deployment')
    .flatMap((object): Edit[] => [
      { action: 'set', object: identityOf(object), path: ['spec', 'paused'], value: true },
      {
        action: 'set',
        object: identityOf(object),
        path: [...POD.split('.'), 'schedulingGates'],
        value: [{ name: 'a' }],
      },
      {
        action: 'add',
        beside: identityOf(object),
        added: budget(`${object.metadata.name}-added`, { maxUnavailable: 1 }),
      },
    ]);
  const { changed, elsewhere } = editFiles(files, edits);
  expect([changed.length > 5, elsewhere]).toEqual([true, []]);
  for (const { before, after } of changed)
    expect(diffLines(before, after).filter(({ removed }) => removed)).toEqual([]);
});

test('an object whose generated name counts those before it can be edited', async () => {
  const nameless = WEB.replace('  name: web\n', '  generateName: web-\n');
  const after = await edited(`${nameless}---\n${nameless}---\n${nameless}`, set('spec.replicas', 4, 'web-00003'));
  expect(after).toBe(`${nameless}---\n${nameless}---\n${nameless.replace('replicas: 3', 'replicas: 4')}`);
});
