import type { Dice } from './dice.ts';
import { object, ZONE, ZONES } from './vocabulary.ts';

const API = 'resource.k8s.io/v1';
const [GPUS, LINKS] = ['gpu.example.com', 'net.example.com'];
const WAITING = 10;
const HELD = 2;

/** None fails on any device of its driver, since the real scheduler answers a failure with an error. */
const EXPRESSIONS = [
  `device.attributes['${GPUS}'].model == 'a100'`,
  `device.attributes["${GPUS}"].model in ['t4', 'l4'] && device.attributes["${GPUS}"].cores >= 4`,
  `device.capacity['${GPUS}'].memory.compareTo(quantity('24Gi')) >= 0`,
  `device.capacity['${GPUS}'].memory.isLessThan(quantity('40G'))`,
  `has(device.attributes['${GPUS}'].ecc) && device.attributes['${GPUS}'].ecc`,
  `cel.bind(gpu, device.attributes['${GPUS}'], gpu.driverVersion.isGreaterThan(semver('1.9.0')))`,
  `device.attributes['topology.example.com'].?numa.orValue(0) == 1`,
  `!('x' in device.attributes['other.example.com']) && device.attributes['${GPUS}'].model.matches('^[al]')`,
];

const selector = (expression: string) => ({ cel: { expression } });

function randomDevice(dice: Dice, name: string) {
  const attributes = {
    model: { string: dice.pick('a100', 't4', 'l4') },
    cores: { int: dice.pick(2, 4, 8) },
    driverVersion: { version: dice.pick('1.2.3', '1.10.0') },
    ecc: dice.maybe(0.6, () => ({ bool: dice.odds(0.7) })),
    'topology.example.com/numa': dice.maybe(0.8, () => ({ int: dice.between(0, 1) })),
  };
  return { name, attributes, capacity: { memory: { value: dice.pick('16Gi', '24Gi', '80Gi') } } };
}

function slice(dice: Dice, driver: string, pool: string, generation: number, reach: object) {
  const devices = dice.list(1, 4, (i) => randomDevice(dice, `d${i}`));
  const spec = { driver, pool: { name: pool, generation, resourceSliceCount: 1 }, devices, ...reach };
  return object(API, 'ResourceSlice', { name: `${pool}-${generation}` }, { spec });
}

function randomDemand(dice: Dice) {
  const deviceClassName = dice.odds(0.03) ? 'unknown' : dice.pick('gpu', 'gpu', 'gpu', 'link', 'any');
  const amount = dice.odds(0.12) ? { allocationMode: 'All' } : { count: dice.pick(1, 1, 1, 2, 3) };
  const selectors = dice.maybe(deviceClassName === 'gpu' ? 0.5 : 0, () => [selector(dice.pick(...EXPRESSIONS))]);
  return { deviceClassName, selectors, ...amount };
}

function randomClaim(dice: Dice, name: string) {
  const requests = dice.list(1, dice.pick(1, 1, 2), (i) => ({
    name: `r${i}`,
    ...(dice.odds(0.25)
      ? { firstAvailable: dice.list(2, 2, (k) => ({ name: `s${k}`, ...randomDemand(dice) })) }
      : { exactly: randomDemand(dice) }),
  }));
  const constraints = dice.maybe(0.3, () => [
    {
      matchAttribute: dice.pick('topology.example.com/numa', `${GPUS}/model`),
      requests: dice.maybe(0.3, () => ['r0']),
    },
  ]);
  return object(API, 'ResourceClaim', { name, namespace: 'default' }, { spec: { devices: { requests, constraints } } });
}

/** A claim that another pod holds, with the first device of a node. */
function heldClaim(name: string, node: string) {
  const allocation = {
    devices: { results: [{ request: 'r0', driver: GPUS, pool: node, device: 'd0' }] },
    nodeSelector: { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }] },
  };
  return object(
    API,
    'ResourceClaim',
    { name, namespace: 'default' },
    {
      spec: { devices: { requests: [{ name: 'r0', exactly: { deviceClassName: 'gpu' } }] } },
      status: { allocation, reservedFor: [{ resource: 'pods', name: 'holder', uid: 'holder' }] },
    },
  );
}

export function randomDevices(dice: Dice, nodes: string[]) {
  const deviceClass = (name: string, driver?: string) =>
    object(API, 'DeviceClass', { name }, { spec: { selectors: driver && [selector(`device.driver == '${driver}'`)] } });
  const inZone = {
    nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: dice.some(...ZONES) }] }],
  };
  return [
    deviceClass('gpu', GPUS),
    deviceClass('link', LINKS),
    deviceClass('any'),
    slice(dice, LINKS, 'fabric', 1, dice.odds(0.5) ? { allNodes: true } : { nodeSelector: inZone }),
    ...nodes
      .filter(() => dice.odds(0.8))
      .flatMap((nodeName) => dice.list(1, dice.pick(1, 1, 2), (i) => slice(dice, GPUS, nodeName, i + 1, { nodeName }))),
    ...dice.list(WAITING, WAITING, (i) => randomClaim(dice, `waiting${i}`)),
    ...dice.list(HELD, HELD, (i) => heldClaim(`held${i}`, nodes[i] as string)),
  ];
}

/** Only claims that exist: a pod whose claim is missing never reaches the real scheduler's queue. */
export function randomClaimSources(dice: Dice) {
  const name = () => (dice.odds(0.15) ? `held${dice.between(0, HELD - 1)}` : `waiting${dice.between(0, WAITING - 1)}`);
  const names = new Set(dice.list(1, dice.pick(1, 1, 2), name));
  return [...names].map((resourceClaimName, i) => ({ name: `c${i}`, resourceClaimName }));
}
