import { expect, test } from 'vitest';
import { Dice } from '../../../test/differential/generator/dice.ts';
import { ABSENT } from './columns.ts';
import { Leaders } from './leaders.ts';
import { NodeList } from './node-list.ts';

const NODES = 24;

test('leaders that are followed from change to change are those that a fresh search finds', () => {
  const dice = new Dice(1, 'leaders');
  const slots = Array.from({ length: NODES }, (_, slot) => slot);
  const groups = [0, 1].map((side) => new Int32Array(slots.filter((slot) => slot % 2 === side)));
  const column = { values: new Int32Array(NODES), position: 0, lastChanged: 0 };
  const [few, others] = [new Map([[0, 1]]), new Map([[1, 1]])];
  const followed = new Leaders();
  let hidden = [few];
  for (let step = 0; step < 2000; step++) {
    column.lastChanged = dice.pick(...slots);
    column.values[column.lastChanged] = dice.pick(ABSENT, 1, 2, 2, 2, 2);
    column.position++;
    if (dice.odds(0.2)) hidden = dice.pick([], [few], [others], [few, others]);
    const { values } = column;
    column.values = values.map((total, slot) => (hidden.some((pods) => pods.has(slot)) ? ABSENT : total));
    const [actual, expected] = [followed, new Leaders()].map((leaders) => {
      const nodes = new NodeList(NODES);
      leaders.appendTo(nodes, leaders === followed ? groups : [...groups], column, hidden);
      return [nodes.lookUp(slots), nodes.population()];
    });
    expect(actual).toEqual(expected);
    column.values = values;
  }
});
