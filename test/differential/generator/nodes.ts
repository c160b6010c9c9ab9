import type { Dice } from './dice.ts';
import { GPU, HOST, IMAGES, object, type Themes, ZONE, ZONES } from './vocabulary.ts';

export function randomTaint(dice: Dice, key = dice.pick('dedicated', 'spot')) {
  return {
    key,
    value: dice.pick('x', 'y', undefined),
    effect: dice.pick('NoSchedule', 'PreferNoSchedule', 'NoExecute'),
  };
}

export function randomNode(dice: Dice, themes: Themes, name: string) {
  const labels = {
    [HOST]: dice.maybe(0.96, () => name),
    [ZONE]: dice.maybe(0.9, () => dice.pick(...ZONES)),
    rack: dice.maybe(0.8, () => dice.pick('r1', 'r2', 'r3', 'r4')),
    disk: dice.maybe(0.7, () => dice.pick('ssd', 'hdd')),
    generation: dice.maybe(0.7, () => dice.pick('1', '5', '12', 'new')),
  };
  const allocatable = {
    cpu: dice.pick('2', '3920m', '4', '8'),
    memory: dice.pick('4Gi', '7901232Ki', '16G', '32Gi'),
    pods: dice.odds(0.1) ? dice.pick('2', '4') : '110',
    'ephemeral-storage': dice.maybe(0.8, () => dice.pick('10Gi', '100G')),
    'hugepages-2Mi': dice.maybe(0.4, () => '512Mi'),
    [GPU]: dice.maybe(0.5, () => dice.pick('1', '4')),
  };
  const spec = {
    taints: dice.maybe(themes.has('taints') ? 0.5 : 0.05, () =>
      dice.some('dedicated', 'spot').map((key) => randomTaint(dice, key)),
    ),
    unschedulable: dice.maybe(themes.has('taints') ? 0.15 : 0.02, () => true),
  };
  const images = dice.maybe(themes.has('images') ? 0.7 : 0, () =>
    dice.some(...Object.entries(IMAGES)).map(([image, sizeBytes]) => ({ names: [image], sizeBytes })),
  );
  return object('v1', 'Node', { name, labels }, { spec, status: { capacity: allocatable, allocatable, images } });
}
