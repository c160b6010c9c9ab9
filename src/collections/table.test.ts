import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MultiTable } from './multi-table.ts';
import { Table } from './table.ts';

const operations = fc.array(
  fc.record({
    verb: fc.constantFrom('set', 'set', 'delete', 'fork'),
    target: fc.nat(),
    key: fc.constantFrom(...'abcde'),
    value: fc.nat(3),
  }),
  { minLength: 50, maxLength: 200 },
);

test('a table and all its forks each behave as a copied Map would, order included', () => {
  // Only a table with many rows that stay as they are keeps its layers.
  const property = fc.property(operations, fc.constantFrom(0, 300), (steps, resting) => {
    const first = { table: new Table(), map: new Map() };
    for (let i = 0; i < resting; i++) for (const each of [first.table, first.map]) each.set(`resting ${i}`, i);
    const pairs = [first];
    for (const { verb, target, key, value } of steps) {
      const { table, map } = pairs.at(-1 - (target % Math.min(2, pairs.length)));
      if (verb === 'fork') pairs.push({ table: table.fork(), map: new Map(map) });
      else for (const each of [table, map]) each[verb](key, value);
    }
    for (const { table, map } of pairs) {
      expect([table.size, table.keys(), table.values()]).toEqual([map.size, [...map.keys()], [...map.values()]]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('writes to a multi-table reach neither its parent nor its forks', () => {
  const parent = new MultiTable();
  parent.add('n1', 'a');
  const fork = parent.fork();
  parent.add('n1', 'b');
  fork.add('n1', 'c');
  fork.remove('n1', 'a');
  expect([parent.members('n1'), fork.members('n1')]).toEqual([['a', 'b'], ['c']]);
});

test.each([0, 254, 300])(
  'a group of %i and a few behaves as a copied Set would, as a list and as a table',
  (resting) => {
    const property = fc.property(operations, (steps) => {
      const first = {
        table: new MultiTable(),
        set: new Set(Array.from({ length: resting }, (_, i) => `resting ${i}`)),
      };
      for (const member of first.set) first.table.add('group', member);
      const pairs = [first];
      for (const { verb, target, key } of steps) {
        const { table, set } = pairs.at(-1 - (target % Math.min(2, pairs.length)));
        if (verb === 'fork') pairs.push({ table: table.fork(), set: new Set(set) });
        else {
          table[verb === 'set' ? 'add' : 'remove']('group', key);
          set[verb === 'set' ? 'add' : 'delete'](key);
        }
      }
      for (const { table, set } of pairs)
        expect([table.count('group'), table.members('group').join()]).toEqual([set.size, [...set].join()]);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  },
);
