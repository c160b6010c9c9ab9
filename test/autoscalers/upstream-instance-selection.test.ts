// Situations and outcomes of instance_selection_test.go in kubernetes-sigs/karpenter (Apache-2.0), restated.
// A case under `test.fails` is one in which Stowage is known to differ. docs/fidelity.md counts them.
import { describe, expect, test } from 'vitest';
import { ZONE } from '../support/builders.ts';
import {
  ARCH,
  CAPACITY,
  instanceType,
  nodePool,
  OS,
  oneOf,
  plain,
  priceOf,
  provisioner,
  requiring,
  rule,
  TYPE,
  times,
  ZONES,
} from './support.ts';

describe('choosing an instance type', () => {
  // Every size in every zone, capacity type, system and architecture, each a type of its own.
  const assorted = [4, 1, 2].flatMap((cpu) =>
    [2, 1].flatMap((memory) =>
      ZONES.flatMap((zone) =>
        ['on-demand', 'spot'].flatMap((capacityType) =>
          ['windows', 'linux'].flatMap((os) =>
            ['amd64', 'arm64'].map((arch) =>
              instanceType(
                `c${cpu}-m${memory}-${arch}-${os}-${zone}-${capacityType}`,
                { cpu, memory: `${memory}Gi` },
                [{ zone, capacityType, hourlyCost: priceOf(cpu, memory) }],
                { [ARCH]: arch, [OS]: os },
              ),
            ),
          ),
        ),
      ),
    ),
  );
  const rules = (labels: object) => Object.entries(labels).map(([key, value]) => oneOf(key, value));
  const launched = (types: object[], ofPool: object, ofPod: object) =>
    provisioner([...types, nodePool(rules(ofPool))]).provision([
      plain(rules(ofPod).length > 0 ? requiring(...rules(ofPod)) : {}),
    ])[0];

  test.each([
    [{}, {}],
    [{}, { [ARCH]: 'amd64' }],
    [{}, { [ARCH]: 'arm64' }],
    [{ [ARCH]: 'amd64' }, {}],
    [{ [ARCH]: 'arm64' }, {}],
    [{ [OS]: 'windows' }, {}],
    [{}, { [OS]: 'windows' }],
    [{}, { [OS]: 'linux' }],
    [{ [ZONE]: 'z2' }, {}],
    [{}, { [ZONE]: 'z2' }],
    [{ [CAPACITY]: 'spot' }, {}],
    [{}, { [CAPACITY]: 'spot' }],
    [{ [CAPACITY]: 'on-demand', [ZONE]: 'z1' }, {}],
    [{}, { [CAPACITY]: 'spot', [ZONE]: 'z1' }],
    [{ [CAPACITY]: 'spot' }, { [ZONE]: 'z2' }],
    [{ [CAPACITY]: 'on-demand', [ZONE]: 'z1', [ARCH]: 'arm64', [OS]: 'windows' }, {}],
    [
      { [CAPACITY]: 'spot', [ZONE]: 'z2' },
      { [ARCH]: 'amd64', [OS]: 'linux' },
    ],
    [{}, { [CAPACITY]: 'spot', [ZONE]: 'z2', [ARCH]: 'amd64', [OS]: 'linux' }],
  ])('the cheapest that suits a pool of %j and a pod of %j', (ofPool, ofPod) => {
    expect(launched(assorted, ofPool, ofPod).metadata.labels).toMatchObject({
      ...ofPool,
      ...ofPod,
      [TYPE]: expect.stringMatching(/^c1-m1-/),
    });
  });

  test.each([
    ['no ARM at all', /arm64/, {}, { [ARCH]: 'arm64' }],
    ["no ARM in the pod's zone", /arm64.*z2/, {}, { [ARCH]: 'arm64', [ZONE]: 'z2' }],
    ["none in the pod's zone of the pool's ARM", /arm64.*z2/, { [ARCH]: 'arm64' }, { [ZONE]: 'z2' }],
  ])('no node when there is %s', (_, missing, ofPool, ofPod) => {
    expect(
      launched(
        assorted.filter(({ metadata }) => !missing.test(metadata.name)),
        ofPool,
        ofPod,
      ),
    ).toBeUndefined();
  });

  test('an on-demand pool goes by on-demand prices, though spot prices order the types otherwise', () => {
    const priced = (name: string, onDemand: number, spot: number) =>
      instanceType(name, { cpu: 1, memory: '1Gi' }, [
        { hourlyCost: onDemand },
        { capacityType: 'spot', hourlyCost: spot },
      ]);
    expect(
      launched([priced('two', 1.3, 0.1), priced('one', 1, 0.2)], { [CAPACITY]: 'on-demand' }, {}).metadata.labels[TYPE],
    ).toBe('one');
  });

  const GENERATION = 'example.com/generation';
  const sized = (generation: number, cpu: number) =>
    instanceType(`g${generation}`, { cpu, memory: `${cpu}Gi` }, [{ hourlyCost: cpu }], {
      [GENERATION]: String(generation),
    });
  const newer = requiring(rule(GENERATION, 'Gt', '2'));
  test.each([
    [
      'keeps two pods apart, as only one type holds both',
      [sized(2, 1), sized(3, 4)],
      { ...oneOf(TYPE, 'g2', 'g3'), minValues: 2 },
      {},
      2,
    ],
    [
      "is met by the types above a pod's bound",
      [sized(2, 1), sized(3, 1), sized(4, 4)],
      { ...rule(GENERATION, 'Exists'), minValues: 2 },
      newer,
      2,
    ],
    [
      "is not met by the types above a pod's bound",
      [sized(2, 1), sized(3, 4)],
      { ...rule(GENERATION, 'Exists'), minValues: 2 },
      newer,
      0,
    ],
    ['asks for more types than there are', assorted.slice(0, 10), { ...rule(TYPE, 'Exists'), minValues: 11 }, {}, 0],
  ])('minValues %s', (_, types, requirement, spec, nodes) => {
    const places = provisioner([...types, nodePool([requirement])]).provision(
      times(2, plain({ cpu: '900m', ...spec })),
    );
    expect(new Set(places.filter(Boolean)).size).toBe(nodes);
  });
});
