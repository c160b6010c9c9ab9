import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Pages } from './pages.ts';

const operations = fc.array(
  fc.record({ verb: fc.constantFrom('add', 'add', 'set', 'delete', 'fork'), target: fc.nat(), choice: fc.nat() }),
  { minLength: 50, maxLength: 200 },
);

test.each([0, 120, 380])(
  '%i rows and all their forks each keep their own values, and no row is given twice',
  (count) => {
    const property = fc.property(operations, (steps) => {
      const pages = new Pages();
      const pairs = [{ pages, map: new Map(Array.from({ length: count }, (_, i) => [pages.add(-i), -i])) }];
      for (const [value, { verb, target, choice }] of steps.entries()) {
        const { pages, map } = pairs.at(-1 - (target % Math.min(3, pairs.length)));
        const row = [...map.keys()][choice % map.size];
        if (verb === 'fork') pairs.push({ pages: pages.fork(), map: new Map(map) });
        else if (verb === 'add') {
          const added = pages.add(value);
          expect(map.has(added)).toBe(false);
          map.set(added, value);
        } else if (row !== undefined) for (const each of [pages, map]) each[verb](row, value);
      }
      for (const { pages, map } of pairs)
        expect([...map.keys()].map((row) => pages.get(row)).join()).toBe([...map.values()].join());
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  },
);
