import { expect, test } from 'vitest';
import { substitute } from './substitute.ts';

const VARIABLES: Record<string, string | undefined> = { zone: 'eu-west-1a', locked: undefined };
const lookup = (name: string) => (name in VARIABLES ? VARIABLES[name] : '');

// Each is written with @ for the dollar sign, which the linter would take for a template that lacks its backticks.
test.each([
  ['@{zone}', 'eu-west-1a'],
  ['@zone', '@zone'],
  ['@@{zone}', '@{zone}'],
  ['a@{unset}b', 'ab'],
  ['@{unset:=2}', '2'],
  ['@{unset:-@{zone}}', 'eu-west-1a'],
  ['@{zone:=2}', 'eu-west-1a'],
  ['@{zone:3:4}', 'west'],
  ['@{zone/-/_}', 'eu_west-1a'],
  ['@{zone//-/_}', 'eu_west_1a'],
  ['@{zone#*-}', 'west-1a'],
  ['@{zone##*-}', '1a'],
  ['@{zone%-*}', 'eu-west'],
  ['@{zone%%-*}', 'eu'],
  ['@{zone^^}', 'EU-WEST-1A'],
  ['@{locked:=2}', '@{locked:=2}'],
])('%s becomes %s', (text, result) => {
  expect(substitute(text.replaceAll('@', '$'), lookup)).toBe(result.replaceAll('@', '$'));
});
