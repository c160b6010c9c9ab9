import fc from 'fast-check';
import { expect, test } from 'vitest';
import { node, pod } from '../../test/support/builders.ts';
import { derivedFrom } from './derived.ts';
import { Store } from './store.ts';

const namesIn = (view: any) => view.list('Node').map(({ metadata }: any) => metadata.name);

test('forks share a result until one of them writes a kind that it rests on', () => {
  const names = derivedFrom(['Node'], namesIn);
  const store = Store.of([node('a')]);
  const [busy, grown] = [store.fork(), store.fork()];
  busy.put(pod('p'));
  grown.put(node('b'));
  expect(names(busy)).toBe(names(store));
  expect(names(grown)).toEqual(['a', 'b']);
  expect(names(store)).toEqual(['a']);
});

test('it sees no kind that it has not named', () => {
  const pods = derivedFrom(['Node'], (view) => view.count('Pod'));
  expect(pods(Store.of([node('a'), pod('p')]))).toBe(0);
});

test('whatever is written and forked, each store has its own objects and the result that follows from them', () => {
  const step = fc.tuple(fc.constantFrom('put', 'remove', 'fork'), fc.nat(), fc.constantFrom('a', 'b', 'c'));
  const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
    const names = derivedFrom(['Node'], namesIn);
    const stores = [{ store: new Store(), expected: new Set<string>() }];
    for (const [verb, which, name] of steps) {
      const { store, expected } = stores[which % stores.length];
      if (verb === 'fork') stores.push({ store: store.fork(), expected: new Set(expected) });
      else {
        store[verb](node(name));
        expected[verb === 'put' ? 'add' : 'delete'](name);
      }
      for (const each of stores) expect(names(each.store)).toEqual([...each.expected]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
