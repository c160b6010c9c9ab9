import { expect, test } from 'vitest';
import { readText } from '../../../test/inputs/read.ts';
import { asList, HOST, pod } from '../../../test/support/builders.ts';

const named = (name: string, spec = {}, labels = {}) => pod('web', spec, { metadata: { name, labels } });

test('like pods share their spec, and lose nothing', async () => {
  const pods = [named('a'), named('b'), named('c', { cpu: '1' })];
  const objects: any[] = (await readText(asList(pods))).objects;
  expect(objects).toEqual(pods);
  expect(objects[1].spec).toBe(objects[0].spec);
});

test('a fault is told for each of the pods that repeat it', async () => {
  const errors = await readText(asList(['a', 'b'].map((name) => named(name, { restartPolicy: 'Sometimes' }))));
  expect(errors.problems.map(({ message }) => message.split(':')[0])).toEqual(['pod/a', 'pod/b']);
});

test('a spec that was faultless is checked again under other labels', async () => {
  const term = { labelSelector: { matchLabels: { tier: 'x' } }, matchLabelKeys: ['tier'], topologyKey: HOST };
  const spec = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
  const { problems } = await readText(asList([named('a', spec), named('b', spec, { tier: 'x' })]));
  expect(problems.map(({ message }) => message.split(':')[0])).toEqual(['pod/b']);
});
