// biome-ignore-all lint/suspicious/noTemplateCurlyInString: unexpanded variables are among the inputs under test
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { readText, WEB } from '../../../test/inputs/read.ts';
import { CASES } from '../../../test/inputs/refusals.ts';
import { asList, deployment, ours, pod } from '../../../test/support/builders.ts';
import { InputError } from '../../kube/errors.ts';
import { withValueAt } from '../../kube/json.ts';
import { prepareObjects } from './objects.ts';
import { textOf } from './spans.ts';
import { splitJson } from './split-json.ts';

const JSON_LIST = JSON.stringify(
  { apiVersion: 'v1', items: [deployment('a'), deployment('b')], kind: 'List' },
  null,
  2,
);
const web = (from: string | RegExp, to: string) => WEB.replace(from, () => to);
const stepping = (step: object) => dump(ours('Scenario', 'a', { steps: [{ at: '1m', ...step }] }));
const laughs = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`).join('\n');

const nodePool = (spec: string) =>
  `apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: a}\nspec:\n  template:\n    spec: {${spec}}\n`;

test.each<[name: string, content: string | Buffer, line: number | undefined, message: string, suggestion: string]>([
  ['a Helm value', web('name: web', 'name: {{ .Values.name }}'), 5, 'unrendered Helm template', 'helm template'],
  ['a Helm condition', `{{- if .Values.on }}\n${WEB}{{- end }}`, 1, 'unrendered Helm template', 'helm template'],
  [
    'a Helm include',
    web('name: web', 'name: {{ include "a.name" . }}-web'),
    5,
    'unrendered Helm template',
    'helm template',
  ],
  ['a quoted Helm value', web('512Mi', '"{{ .Values.memory }}"'), 19, 'unrendered Helm template', 'helm template'],
  [
    'a variable for a number',
    web('3 #', '${REPLICAS} #'),
    7,
    'spec.replicas holds the unexpanded variable ${REPLICAS}',
    'envsubst',
  ],
  ['a variable for a quantity', web('512Mi', '${MEMORY}Mi'), 19, 'unexpanded variable ${MEMORY}', 'envsubst'],
  ['a variable in a name', web('name: web', 'name: web-$STAGE'), 5, 'unexpanded variable $STAGE', 'envsubst'],
  [
    'a variable in a label',
    web('name: web', 'name: web\n  labels:\n    stage: ${STAGE}'),
    7,
    'unexpanded variable',
    'envsubst',
  ],
  [
    'a variable in a flow map',
    web(' labels: { app: web }', ' labels: { app: ${APP} }'),
    12,
    'unexpanded variable ${APP}',
    'envsubst',
  ],
  ['a bad quantity', web('512Mi', '512MB'), 19, 'memory must be a quantity, not "512MB"', 'Did you mean 512Mi?'],
  [
    'a mistyped field',
    `${WEB}      affinity:\n        podAntiaffinity: {}`,
    21,
    'podAntiaffinity is an unknown field',
    'podAntiAffinity?',
  ],
  [
    'a mistyped field that is empty',
    `${WEB}      nodeSelecter: {}`,
    20,
    'nodeSelecter is an unknown field',
    'nodeSelector?',
  ],
  [
    'a field too deep',
    `${WEB}          tolerations: []`,
    20,
    'unknown field',
    'one level up, under spec.template.spec.',
  ],
  [
    'a field too shallow',
    `${WEB}    tolerations: []`,
    20,
    'unknown field',
    'one level down, under spec.template.spec.',
  ],
  ['a map for a list', `${WEB}      tolerations:\n        key: a`, 20, 'must be a list, not a map', 'dash'],
  ['a removed apiVersion', web('apps/v1', 'extensions/v1beta1'), 2, 'removed in Kubernetes 1.16', 'apps/v1'],
  [
    'a removed budget',
    '{apiVersion: policy/v1beta1, kind: PodDisruptionBudget}',
    1,
    'removed in Kubernetes 1.25',
    'policy/v1.',
  ],
  ['a wrong apiVersion', web('apps/v1', 'app/v1'), 2, 'no Deployment in app/v1', 'apps/v1'],
  ['a mistyped kind', web('Deployment', 'Deploymnet'), 3, 'no kind "Deploymnet"', 'Deployment?'],
  ['a kind in lower case', web('Deployment', 'deployment'), 3, 'no kind "deployment"', 'Deployment?'],
  ['an unknown kind of ours', dump(ours('Placement', 'a', {})), 2, 'no kind "Placement"', 'PlacementPolicy'],
  [
    'a mistyped field of ours',
    dump(ours('Headroom', 'a', { nodes: 1, nodeSelecter: {} })),
    7,
    'spec.nodeSelecter is an unknown',
    'nodeSelector?',
  ],
  [
    'a bad size in a NodeGroup',
    dump(ours('NodeGroup', 'a', { allocatable: { memory: '32GB' } })),
    7,
    'spec.allocatable.memory',
    '32Gi',
  ],
  [
    'a NodeGroup with a word for a number',
    dump(ours('NodeGroup', 'a', { size: 'two' })),
    6,
    'spec.size must be a number, not "two"',
    '',
  ],
  [
    'a mistyped effect in a NodeGroup',
    dump(ours('NodeGroup', 'a', { taints: [{ key: 'a', effect: 'NoSchedul' }] })),
    8,
    'cannot be',
    'NoSchedule?',
  ],
  ['a mistyped step', stepping({ drian: 'n1' }), 8, 'steps[0].drian is an unknown field', 'drain?'],
  [
    'a typo in an applied object',
    stepping({ apply: pod('a', { nodeSelecter: {} }) }),
    24,
    'apply: spec.nodeSelecter',
    'nodeSelector?',
  ],
  [
    'a typo in a patch',
    stepping({ patch: { target: 'deploy/a', merge: { spec: { pause: true } } } }),
    12,
    'merge: spec.pause',
    'paused?',
  ],
  [
    'a patch to too many pods',
    stepping({ patch: { target: 'deploy/a', merge: { spec: { replicas: 2e9 } } } }),
    12,
    'above the limit',
    'Lower',
  ],
  ['a kind that is far from any', web('Deployment', 'Deploy'), 3, 'no kind "Deploy"', 'DaemonSet, Deployment'],
  ['a Markdown fence', `\`\`\`yaml\n${WEB}\`\`\``, 1, 'Markdown fence', 'Remove'],
  ['a no-break space', web('kind: ', 'kind:\u00a0'), 3, 'no-break space', 'plain space'],
  ['a comment in JSON', `// web\n${JSON_LIST}`, 1, 'comments of this form', 'Remove'],
  ['no apiVersion', web(/apiV.*\n/, ''), 2, 'has no apiVersion', 'apiVersion: apps/v1'],
  ['a Service with no metadata', 'apiVersion: v1\nkind: Service\n', 1, 'metadata.name is required', 'Add it'],
  ['no name', web('name: web', 'labels: {}'), 4, 'metadata.name is required', 'Add it'],
  [
    'a selector that misses',
    web('Labels: { app: web', 'Labels: { app: api'),
    8,
    'asks for app=api, and the template has app=web',
    'labels',
  ],
  ['a requirement with no operator', nodePool('requirements: [{key: a}]'), 6, 'operator is required', 'Add it'],
  ['a miscased operator', nodePool('requirements: [{key: a, operator: in, values: [b]}]'), 6, 'cannot be "in"', 'In?'],
  ['a bound with no number', nodePool('requirements: [{key: a, operator: Gte}]'), 6, 'must hold one value', 'number'],
  ['an expiry in days', nodePool('expireAfter: 30d'), 6, 'must be a duration, not "30d"', '720h'],
  ['a tab', web('  replicas', '\treplicas'), 7, 'tab characters', 'spaces'],
  ['bad indentation', web('  selector', '   selector'), 8, 'not valid YAML', 'indentation'],
  [
    'a merge conflict',
    web('  replicas', '<<<<<<< HEAD\n  replicas: 2\n=======\n  replicas'),
    7,
    'merge conflict',
    'Resolve',
  ],
  ['a values file', 'replicaCount: 2\nimage: web', 1, 'no Kubernetes object', 'rendered'],
  ["Helm's error text", 'Error: chart not found', 1, 'no Kubernetes object', 'rendered'],
  ['nothing', '# Source: a.yaml\n---\n', undefined, 'holds no Kubernetes object', 'may have failed'],
  ['an empty List', asList([]), undefined, 'holds no Kubernetes object', 'may have failed'],
  ['YAML cut in a quote', WEB.slice(0, WEB.indexOf(':1')), 16, 'truncated', 'again'],
  ['YAML cut between lines', WEB.slice(0, WEB.indexOf('  template')), 6, 'spec.template is required', 'complete'],
  ["kubectl's YAML cut before its kind", dump({ apiVersion: 'v1', items: [pod('a')] }), 1, 'truncated', 'again'],
  ['cut JSON', JSON_LIST.split('\n').slice(0, 50).join('\n'), 50, 'truncated', 'again'],
  ['JSON cut in a string', JSON_LIST.slice(0, JSON_LIST.indexOf('ployment')), 6, 'truncated', 'again'],
  ['JSON without a comma', JSON_LIST.replace('"Deployment",', '"Deployment"'), 7, 'not valid JSON', 'commas'],
  ['JSON without a quote', JSON_LIST.replace('"Deployment"', '"Deployment'), 6, 'not valid JSON', 'quotes'],
  ['cut gzip', gzipSync(WEB).subarray(0, 99), undefined, 'truncated', 'again'],
  ['a gzip bomb', gzipSync(Buffer.alloc(70 * 2 ** 20, ' ')), undefined, 'unpacks to more than 64 MiB', 'unpack it'],
  ['an alias bomb', `a0: &a0 [x]\n${laughs}`, 1, 'aliases expand to more than 2000000 values', 'Write'],
  ['a bomb of text', `a: &a ${'x'.repeat(1e6)}\nb: [${Array(100).fill('*a')}]`, 1, 'aliases expand', 'Write'],
  ['an alias that holds itself', 'a: &a [*a]', 1, 'alias holds itself', 'Write'],
  ['deep YAML', `a: ${'['.repeat(100_000)}`, 1, 'nested more than 200 deep', 'manifest'],
  [
    'deep JSON',
    JSON.stringify(ours('Scenario', 'a', { a: 0 })).replace('0', '['.repeat(50_000) + ']'.repeat(50_000)),
    1,
    'nested more than 200 deep',
    'manifest',
  ],
  ['a binary file', Buffer.from([0x7f, 0x45, 0x4c, 0x46, 2, 1, 0, 0]), 1, 'null byte', 'text file'],
])('%s is refused with its line, its cause and a suggestion', async (_, content, line, message, suggestion) => {
  const { problems } = await readText(content);
  expect(problems).toEqual([
    expect.objectContaining({
      message: expect.stringContaining(message),
      suggestion: expect.stringContaining(suggestion),
    }),
  ]);
  expect(problems[0].source?.line).toBe(line);
});

test('every problem is reported at once, across documents and within one', async () => {
  const first = web('512Mi', '512MB').replace('Labels: { app: web', 'Labels: { app: api');
  const { problems } = await readText(
    [`${first}      hostNetwrk: true\n`, 'a: [\n', web('apps/v1', 'apps/v1beta2')].join('---\n'),
  );
  expect(problems.map(({ source }) => source?.line)).toEqual([8, 19, 20, 22, 25]);
});

test.each(CASES)('as with the API server: $name', ({ object, field }) => {
  if (field) expect(() => prepareObjects([object], 'default')).toThrow(field);
  else expect(prepareObjects([object], 'default').objects).toHaveLength(1);
});

test('plain objects are checked without being changed', () => {
  const plain = [deployment('web', 1, {}, { metadata: { namespace: null } })];
  expect(prepareObjects(plain, 'shop').objects[0].metadata.namespace).toBe('shop');
  expect(plain[0].metadata).toEqual({ name: 'web' });
  expect(() => prepareObjects([deployment('web', 2e9)], 'shop')).toThrow('the limit is 1000000');
});

describe('by seed', () => {
  const options = { seed: 1, numRuns: 1500 };

  test('damaged text is read or refused, and never crashes the reader', async () => {
    const piece = fc.constantFrom(
      '',
      '\n',
      '\r',
      '"',
      "'",
      '{',
      '}',
      '[',
      ']',
      ',',
      ': ',
      '- ',
      '---\n',
      '&a ',
      '*a',
      '<<: ',
      '\\',
      '\0',
      '{{',
      '!',
      '|',
      'é',
      '%',
      '? ',
    );
    const damage = fc.array(fc.tuple(fc.nat(2000), fc.nat(20), piece), { minLength: 1, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(WEB, JSON_LIST), damage, async (clean, cuts) => {
        const text = cuts.reduce(
          (t, [at, length, put]) => t.slice(0, at % clean.length) + put + t.slice((at % clean.length) + length),
          clean,
        );
        const { problems } = await readText(text);
        for (const { source } of problems)
          expect(source?.line ?? 1).toBeLessThanOrEqual(text.split(/\r\n|\r|\n/).length);
      }),
      options,
    );
  });

  test('any value in any field is taken or refused, and never crashes a rule', () => {
    const pathsIn = (value: unknown, path: (string | number)[]): (string | number)[][] =>
      typeof value === 'object' && value !== null
        ? Object.entries(value).flatMap(([key, item]) => {
            const inner = [...path, Array.isArray(value) ? Number(key) : key];
            return [inner, ...pathsIn(item, inner)];
          })
        : [];
    const odd = fc.oneof(
      fc.constantFrom(undefined, null, {}, [], [null], [{}], '', 'constructor', -1, 1e30),
      fc.jsonValue({ maxDepth: 2 }),
    );
    fc.assert(
      fc.property(fc.constantFrom(...CASES), fc.nat(), odd, ({ object }, pick, value) => {
        const paths = pathsIn(object, []);
        try {
          prepareObjects([withValueAt(object, paths[pick % paths.length], value)], 'default');
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
        }
      }),
      { ...options, numRuns: 20_000 },
    );
  });

  test("the JSON splitter finds exactly a List's items", () => {
    const item = fc.dictionary(fc.constantFrom('items', 'a', '"', '\\', ']'), fc.jsonValue({ stringUnit: 'grapheme' }));
    fc.assert(
      fc.property(fc.array(item, { minLength: 1 }), item, fc.nat(2), (items, metadata, indent) => {
        const bytes = Buffer.from(JSON.stringify({ metadata, items, kind: 'List' }, null, indent).repeat(2));
        const found = (splitJson(bytes) as any[]).map((list) =>
          list.items.map((span: any) => JSON.parse(textOf(bytes, span))),
        );
        expect(found).toEqual(JSON.parse(JSON.stringify([items, items])));
      }),
      { ...options, numRuns: 300 },
    );
  });
});
