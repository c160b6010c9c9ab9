import { expect, test } from 'vitest';
import { cache } from './cache.ts';

test('the same question about the same object gets the very same answer, and no other does', () => {
  const known = cache();
  const [one, other] = [{}, {}];
  const answer = known(one, 'a', () => []);
  expect(known(one, 'a', () => [])).toBe(answer);
  expect(known(one, 'b', () => [])).not.toBe(answer);
  expect(known(other, 'a', () => [])).not.toBe(answer);
});

test('a long chain of answers about answers is let go', () => {
  const known = cache();
  const first = {};
  const second = known(first, 'next', () => ({}));
  for (let i = 0, last: any = second; i < 20_000; i++) last = known(last, 'next', () => ({}));
  expect(known(first, 'next', () => ({}))).not.toBe(second);
});
