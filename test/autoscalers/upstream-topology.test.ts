// Situations and outcomes of topology_test.go in kubernetes-sigs/karpenter (Apache-2.0), restated.
// A case under `test.fails` is one in which Stowage is known to differ. docs/fidelity.md counts them.
import { describe, expect, test } from 'vitest';
import { apart, HOST, ZONE } from '../support/builders.ts';
import {
  ARCH,
  CAPACITY,
  instanceType,
  nodePool,
  OS,
  oneOf,
  plain,
  preferring,
  priceOf,
  provisioner,
  requiring,
  TYPE,
  times,
  ZONES,
} from './support.ts';

// The third zone has no spot, and a node holds five pods.
const machine = (name: string, cpu: number, memory: number, pods = 5, arch = 'amd64') =>
  instanceType(
    name,
    { cpu: `${cpu * 1000 - 100}m`, memory: `${memory}Gi`, pods },
    [...ZONES.map((zone) => ({ zone })), ...['z1', 'z2'].map((zone) => ({ zone, capacityType: 'spot' }))].map(
      (place) => ({ ...place, hourlyCost: priceOf(cpu, memory) }),
    ),
    { [ARCH]: arch },
  );
const MACHINES = [
  machine('default', 4, 4),
  machine('small', 2, 2),
  machine('arm', 16, 128, 5, 'arm64'),
  machine('single', 4, 4, 1),
];
const cluster = (...pools: object[]) => provisioner([...MACHINES, ...(pools.length > 0 ? pools : [nodePool()])]);

describe('spreading', () => {
  const spread = (topologyKey: string, more = {}, spec = {}) =>
    plain({
      topologySpreadConstraints: [
        {
          topologyKey,
          maxSkew: 1,
          whenUnsatisfiable: 'DoNotSchedule',
          labelSelector: { matchLabels: { app: 'web' } },
          ...more,
        },
      ],
      ...spec,
    });
  const zones = (...names: string[]) => nodePool([oneOf(ZONE, ...names)]);
  const labelled = (zone: string, requirements: object[] = [], name = 'pool') =>
    nodePool(requirements, { template: { metadata: { labels: { [ZONE]: zone } } } }, name);
  const only = (key: string, value: string) => ({ nodeSelector: { [key]: value } });
  const SHARE = 'example.com/share';
  const SOFT = { whenUnsatisfiable: 'ScheduleAnyway' };

  test.each([
    ['over zones', [], ZONE, times(4, spread(ZONE)), [1, 1, 2]],
    ['over the zones that the pool names', [zones(...ZONES)], ZONE, times(4, spread(ZONE)), [1, 1, 2]],
    ['over two that it names', [zones('z1', 'z2')], ZONE, times(4, spread(ZONE)), [2, 2]],
    ['over the one in its labels', [labelled('z1')], ZONE, times(4, spread(ZONE)), [4]],
    [
      'over the one in both its labels and its requirements',
      [labelled('z1', [oneOf(ZONE, 'z1', 'z2')])],
      ZONE,
      times(4, spread(ZONE)),
      [4],
    ],
    [
      'over the labels of two pools',
      [labelled('z1'), labelled('z2', [], 'other')],
      ZONE,
      times(4, spread(ZONE)),
      [2, 2],
    ],
    ['over fewer zones than minDomains', [zones('z1', 'z2')], ZONE, times(3, spread(ZONE, { minDomains: 3 })), [1, 1]],
    ['over just minDomains zones', [zones(...ZONES)], ZONE, times(11, spread(ZONE, { minDomains: 3 })), [3, 4, 4]],
    ['over more zones than minDomains', [zones(...ZONES)], ZONE, times(11, spread(ZONE, { minDomains: 2 })), [3, 4, 4]],
    ['over hosts', [], HOST, times(4, spread(HOST)), [1, 1, 1, 1]],
    ['over hosts, up to maxSkew on each', [], HOST, times(4, spread(HOST, { maxSkew: 4 })), [4]],
    ['over capacity types', [], CAPACITY, times(4, spread(CAPACITY)), [2, 2]],
    [
      'over those that the pool names',
      [nodePool([oneOf(CAPACITY, 'spot', 'on-demand')])],
      CAPACITY,
      times(4, spread(CAPACITY)),
      [2, 2],
    ],
    [
      'over a label to which two pools give values',
      [
        nodePool([oneOf(CAPACITY, 'spot'), oneOf(SHARE, '2', '3', '4', '5')]),
        nodePool([oneOf(CAPACITY, 'on-demand'), oneOf(SHARE, '1')], {}, 'other'),
      ],
      CAPACITY,
      times(20, spread(SHARE)),
      [4, 16],
    ],
    [
      'within a node selector',
      [],
      ZONE,
      [...times(5, spread(ZONE, {}, only(ZONE, 'z1'))), ...times(10, spread(ZONE, {}, only(ZONE, 'z2')))],
      [5, 10],
    ],
    ['within required affinity', [], ZONE, times(10, spread(ZONE, {}, requiring(oneOf(ZONE, 'z1', 'z2')))), [5, 5]],
    ['beyond preferred affinity', [], ZONE, times(6, spread(ZONE, {}, preferring(oneOf(ZONE, 'z1', 'z2')))), [2, 2, 2]],
    [
      'softly, within a selector of capacity type',
      [],
      CAPACITY,
      ['spot', 'on-demand'].flatMap((type) => times(5, spread(CAPACITY, SOFT, only(CAPACITY, type)))),
      [5, 5],
    ],
    ['over a label that nothing has', [], ZONE, [spread('unknown'), plain()], [1]],
  ])('%s', (_, pools, key, pods, counts) => {
    const { provision, counts: countsBy } = cluster(...pools);
    provision(pods);
    expect(countsBy(key)).toEqual(counts);
  });

  const BIG = { cpu: '1100m' };
  const capacity = (type: string) => nodePool([oneOf(CAPACITY, type)]);
  const wide = spread(ZONE, { maxSkew: 5 }, BIG);
  test.each<[string, string, [object, object[]][], number[]]>([
    [
      'a pod in a zone that the pool no longer has',
      ZONE,
      [
        [nodePool(), [plain({ ...BIG, ...only(ZONE, 'z3') })]],
        [zones('z1', 'z2'), times(6, spread(ZONE, {}, BIG))],
      ],
      [1, 2, 2],
    ],
    [
      'only a fuller zone is left',
      ZONE,
      [
        [zones('z1'), [wide]],
        [zones('z2'), [wide]],
        [zones('z3'), times(10, wide)],
      ],
      [1, 1, 6],
    ],
    [
      'the emptiest zone is gone from the pool',
      ZONE,
      [
        [zones('z1'), [spread(ZONE, {}, BIG)]],
        [zones('z2', 'z3'), times(10, spread(ZONE, {}, BIG))],
      ],
      [1, 2, 2],
    ],
    [
      'that zone is known only from a node',
      ZONE,
      [
        [zones('z1'), [plain(BIG)]],
        [zones('z2', 'z3'), times(10, spread(ZONE, {}, BIG))],
      ],
      [1, 2, 2],
    ],
    [
      'spot is gone from the pool',
      CAPACITY,
      [
        [capacity('spot'), [spread(CAPACITY, {}, BIG)]],
        [capacity('on-demand'), times(5, spread(CAPACITY, {}, BIG))],
      ],
      [1, 2],
    ],
    [
      'spot is gone, and the spread is soft',
      CAPACITY,
      [
        [capacity('spot'), [spread(CAPACITY, SOFT, BIG)]],
        [capacity('on-demand'), times(5, spread(CAPACITY, SOFT, BIG))],
      ],
      [1, 5],
    ],
    [
      'an architecture is gone from the pool',
      ARCH,
      [
        [nodePool(), [plain(only(TYPE, 'single'))]],
        [nodePool([oneOf(ARCH, 'arm64')]), times(5, spread(ARCH, {}, { cpu: '2' }))],
      ],
      [1, 2],
    ],
    [
      'later pods may use more zones',
      ZONE,
      [
        times(6, spread(ZONE, {}, requiring(oneOf(ZONE, 'z1', 'z2')))),
        [spread(ZONE, {}, requiring(oneOf(ZONE, 'z2', 'z3')))],
        times(5, spread(ZONE)),
      ].map((pods) => [nodePool(), pods]),
      [4, 4, 4],
    ],
    [
      'later pods may use more capacity types',
      CAPACITY,
      [
        times(3, spread(CAPACITY, {}, requiring(oneOf(CAPACITY, 'spot')))),
        [spread(CAPACITY, {}, requiring(oneOf(CAPACITY, 'spot', 'on-demand')))],
        times(5, spread(CAPACITY)),
      ].map((pods) => [nodePool(), pods]),
      [4, 5],
    ],
  ])('in several batches: %s', (_, key, batches, counts) => {
    const { world, provision, counts: countsBy } = cluster();
    for (const [pool, pods] of batches) {
      world.put(pool as any);
      provision(pods);
    }
    expect(countsBy(key)).toEqual(counts);
  });
});

describe('affinity between pods', () => {
  const term = (app: string, topologyKey: string) => ({ labelSelector: { matchLabels: { app } }, topologyKey });
  const near = (app: string, key: string) => ({
    affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term(app, key)] } },
  });
  const softly = (side: string, app: string, key: string) => ({
    affinity: {
      [side]: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 50, podAffinityTerm: term(app, key) }] },
    },
  });
  const inZone = (zone: string, app: string, spec = {}) => plain({ nodeSelector: { [ZONE]: zone }, ...spec }, app);

  test.each([
    ['a pod joins the host of another', [plain(near('db', HOST)), plain({}, 'db')], HOST, [2]],
    [
      'a pod takes the architecture of another',
      [
        plain({ cpu: '2', nodeSelector: { [ARCH]: 'arm64' } }, 'db'),
        plain({ cpu: '1', affinity: { ...near('db', ARCH).affinity, ...apart('db').affinity } }),
      ],
      ARCH,
      [2],
    ],
    ['pods that want their own kind share a host', times(3, plain(near('web', HOST))), HOST, [3]],
    ['pods that want their own zone share a host too', times(3, plain(near('web', ZONE))), HOST, [3]],
    ['so they do in a given zone', times(3, inZone('z3', 'web', near('web', ZONE))), HOST, [3]],
    ['pods follow one that has a given zone', [...times(10, plain(near('db', ZONE))), inZone('z1', 'db')], ZONE, [11]],
    [
      'a chain of pods shares a host',
      [plain(near('cache', HOST), 'ui'), plain(near('web', HOST), 'cache'), plain(near('db', HOST)), plain({}, 'db')],
      HOST,
      [4],
    ],
    ['none is placed near a pod that does not exist', times(10, plain(near('db', ZONE))), ZONE, []],
    ['nor on its host', [plain(near('db', HOST))], HOST, []],
    ['a preference for such a pod is dropped', [plain(softly('podAffinity', 'db', HOST))], HOST, [1]],
    [
      'a preference against every zone is dropped',
      [
        ...ZONES.map((zone) => inZone(zone, 'db', { cpu: '1' })),
        ...times(10, plain(softly('podAntiAffinity', 'db', ZONE))),
      ],
      OS,
      [13],
    ],
    ['anti-affinity takes a second host', [plain(apart('db')), plain({}, 'db')], HOST, [1, 1]],
    [
      'anti-affinity to every zone is not broken',
      [...ZONES.map((zone) => inZone(zone, 'db', { cpu: '2' })), plain(apart('db', ZONE))],
      ZONE,
      [1, 1, 1],
    ],
  ])('%s', (_, pods, key, counts) => {
    const { provision, counts: countsBy } = cluster();
    provision(pods);
    expect(countsBy(key)).toEqual(counts);
  });

  // Karpenter learns the zone of an unconstrained node only when it has launched, so these pods wait for its next batch.
  test.fails('pods that follow a pod of no given zone are left for the next batch', () => {
    expect(
      cluster()
        .provision([plain({}, 'db'), ...times(10, plain(near('db', ZONE)))])
        .filter(Boolean),
    ).toHaveLength(1);
  });

  test.fails('so is a pod that one of no given zone wants to keep out of its zone', () => {
    expect(
      cluster()
        .provision([plain({ cpu: '2', ...apart('db', ZONE) }), plain({}, 'db')])
        .filter(Boolean),
    ).toHaveLength(1);
  });
});
