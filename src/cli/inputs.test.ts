import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, WEB } from '../../test/inputs/read.ts';
import { asList, deployment, node } from '../../test/support/builders.ts';
import { InputError } from '../kube/errors.ts';
import { referenceTo } from '../kube/objects.ts';
import { type InputOptions, readInputs, withSources } from './inputs.ts';

const labelled = (name: string) => deployment(name, 1, {}, { metadata: { labels: { app: name } } });
const folder = folderWith({
  'web.yaml': WEB,
  'two.json': asList([labelled('a'), labelled('b'), node('n1')]),
  'newer.yaml': `${WEB}      workloadRef: { name: a }\n`,
  'huge.yaml': WEB.replace('replicas: 3', 'replicas: 2000000000'),
  'empty.json': asList([]),
  'cluster.json': asList([
    { apiVersion: 'stowage.dev/v1alpha1', kind: 'Snapshot', version: 1, serverVersion: 'v1.34.3', salt: 's' },
    node('n1'),
  ]),
});
const at = (name: string) => [join(folder, name)];
const appliedWith = async (options: InputOptions) => (await readInputs(options)).inputs.applied.map(referenceTo);

test('-n is the namespace of objects that name none, and narrows nothing in files', async () => {
  const { inputs, scope, namespace } = await readInputs({
    filename: [...at('web.yaml'), ...at('two.json')],
    namespace: 'shop',
    nodes: 4,
  });
  expect(inputs.applied.map(({ metadata }) => metadata.namespace)).toEqual(['shop', 'default', 'default', undefined]);
  expect([scope, namespace, inputs.builtInNodes]).toEqual([{}, 'shop', 4]);
});

test('on a snapshot -n and -l narrow the report and leave every object in, and -A widens it again', async () => {
  const options = { snapshot: at('cluster.json'), filename: at('two.json'), namespace: 'shop', selector: 'app=a' };
  const { inputs, scope } = await readInputs(options);
  expect(scope).toMatchObject({ namespace: 'shop', selector: { matchExpressions: [{ key: 'app' }] } });
  expect(inputs).toMatchObject({ existing: [node('n1')], applied: { length: 3 }, serverVersion: 'v1.34.3', salt: 's' });
  expect((await readInputs({ ...options, allNamespaces: true })).scope.namespace).toBeUndefined();
});

test('in files, and with --prune, -l picks what is applied as it does for kubectl', async () => {
  const options = { filename: at('two.json'), selector: 'app=a' };
  expect(await appliedWith(options)).toEqual(['deployment/a', 'node/n1']);
  const { inputs, scope } = await readInputs({ ...options, snapshot: at('cluster.json'), prune: true });
  expect([inputs.applied.length, inputs.prune?.matchExpressions?.length, scope.selector]).toEqual([2, 1, undefined]);
});

test('an empty List is a snapshot of nothing', async () => {
  expect((await readInputs({ snapshot: at('empty.json') })).inputs.existing).toEqual([]);
});

test('--validate=warn lets an unknown field pass', async () => {
  await expect(readInputs({ filename: at('newer.yaml') })).rejects.toThrow('workloadRef is an unknown field');
  expect(await appliedWith({ filename: at('newer.yaml'), validate: 'warn' })).toEqual(['deployment/web']);
});

test('too many pods are refused at their field', async () => {
  const { problems } = await readInputs({ filename: at('huge.yaml') }).catch((error) => error);
  expect(problems).toMatchObject([{ message: expect.stringContaining('the limit is 1000000'), source: { line: 7 } }]);
});

test.each<[InputOptions, string]>([
  [{ filename: ['-'], snapshot: ['-'] }, 'only once'],
  [{ filename: at('web.yaml'), prune: true }, '--prune needs -l'],
  [{ snapshot: at('cluster.json'), prune: true, selector: 'a' }, '--prune needs manifests'],
  [{ filename: at('two.json'), selector: 'app=c' }, 'no object in the manifests has the labels app=c'],
  [{ filename: at('absent.yaml') }, 'no such file'],
  [{ filename: [...at('web.yaml'), ...at('empty.json')] }, 'empty.json holds no Kubernetes object'],
  [{ kustomize: at('web.yaml') }, 'is no folder'],
])('bad usage %#', async (options, message) => {
  await expect(readInputs(options)).rejects.toThrow(message);
});

test('a problem that the core throws gets its file and line', async () => {
  const { inputs } = await readInputs({ filename: at('web.yaml') });
  const problem = { message: 'no', object: 'Deployment:default/web', path: ['spec', 'selector'] };
  const answer = () => {
    throw new InputError(problem);
  };
  expect(() => withSources(inputs, answer)).toThrow(
    expect.objectContaining({ problems: [{ ...problem, source: { file: at('web.yaml')[0], line: 8 } }] }),
  );
});
