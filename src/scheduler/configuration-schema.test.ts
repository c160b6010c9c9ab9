import { expect, test } from 'vitest';
import { randomConfiguration } from '../../test/differential/generator/configuration.ts';
import { Dice } from '../../test/differential/generator/dice.ts';
import { prepareObjects } from '../manifests/reading/objects.ts';

const header = { apiVersion: 'kubescheduler.config.k8s.io/v1', kind: 'KubeSchedulerConfiguration' };
const fit = (scoringStrategy: object) => [{ pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy } }] }];

test('takes the configurations that the real scheduler is run with', () => {
  const dice = new Dice(1, 'configurations');
  for (let i = 0; i < 100; i++) expect(prepareObjects([randomConfiguration(dice)], 'default').objects).toHaveLength(1);
});

test.for<[unknown, RegExp]>([
  ['packer', /profiles must be a list/],
  [fit({ type: 'MostAlocated' }), /scoringStrategy\.type cannot be "?MostAlocated/],
  [fit({ type: 'RequestedToCapacityRatio' }), /needs requestedToCapacityRatio\.shape/],
  [[{ plugins: { score: { enable: [] } } }], /score\.enable is an unknown field/],
])('refuses the profiles %j', ([profiles, message]) => {
  expect(() => prepareObjects([{ ...header, profiles }], 'default')).toThrow(message);
});
