import { expect, test } from 'vitest';
import recorded from '../../../test/fixtures/recorded/kubectl-yaml.json';
import { parseYaml } from './yaml-dialect.ts';

test.each(recorded.map((entry) => [entry.yaml.split('spec:\n')[1], entry] as const))(
  'reads %j as kubectl does',
  (_, entry) => {
    if (entry.refused) expect(() => parseYaml(entry.yaml)).toThrow('tab characters');
    else expect((parseYaml(entry.yaml) as any).spec).toEqual(entry.spec);
  },
);

test('<< is a merge only as a bare key', () => {
  expect(parseYaml('a: <<\n"<<": b\nc: cat <<EOF')).toEqual({ a: '<<', '<<': 'b', c: 'cat <<EOF' });
});

test('an alias is a copy, so that a change to one object cannot reach another', () => {
  const { a, b } = parseYaml('a: &x {k: 1}\nb: *x') as any;
  expect(a).toEqual(b);
  expect(a).not.toBe(b);
});

test('__proto__ is a key like any other', () => {
  const value = parseYaml('a: &x {__proto__: {polluted: 1}}\nb: {<<: *x}') as any;
  expect(Object.keys(value.b)).toEqual(['__proto__']);
  expect(value.b.polluted).toBeUndefined();
});
