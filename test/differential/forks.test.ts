import { expect, test } from 'vitest';
import { admitPod } from '../../src/control/admission/index.ts';
import { Cluster } from '../../src/scheduler/cluster.ts';
import { apart, node as plainNode, pod as plainPod, ZONE } from '../support/builders.ts';
import { Dice } from './generator/dice.ts';
import { randomCluster } from './generator/index.ts';
import { randomNode } from './generator/nodes.ts';
import { randomBoundPod } from './generator/pods.ts';
import { FIXTURES, HOST, object, type Themes } from './generator/vocabulary.ts';

function admitted(cluster: Cluster, pod: any) {
  const reply = admitPod(JSON.parse(JSON.stringify(pod)), cluster.view);
  if (!reply.ok) throw new Error(reply.message);
  return reply.object;
}

function disturb(dice: Dice, themes: Themes, cluster: Cluster, serial: number, nodeCount: number) {
  const name = `n${dice.between(1, nodeCount)}`;
  const node = () => {
    const made = JSON.parse(JSON.stringify(randomNode(dice, themes, name)));
    if (nodeCount > 10) made.metadata.labels[HOST] = name;
    return made;
  };
  const pod: any = dice.pick(...cluster.view.list('Pod'));
  const onPod = (change: object) => () => pod && cluster.put({ ...pod, ...change });
  const add = () => cluster.put(admitted(cluster, randomBoundPod(dice, themes, 100 + serial, name)));
  dice.pick<() => unknown>(
    add,
    add,
    add,
    () => cluster.put(node()),
    () => cluster.put(node()),
    () => cluster.put(node()),
    () => cluster.remove(node()),
    () => pod && cluster.remove(pod),
    onPod({ status: { ...pod?.status, phase: dice.pick('Running', 'Succeeded') } }),
    onPod({ metadata: { ...pod?.metadata, labels: { app: dice.pick('web', 'db') } } }),
    onPod({ metadata: { ...pod?.metadata, deletionTimestamp: '2025-01-02T00:00:00Z' } }),
    () => cluster.put(object('v1', 'Namespace', { name: 'shop', labels: { env: dice.pick('prod', 'test') } })),
  )();
}

/** The fast path, on a cluster with a history, against the slow one on a cluster built from scratch. */
function expectFastEqualsSlow(cluster: Cluster, pod: any) {
  const decision = cluster.decide(pod);
  const { nodes, decision: fresh } = Cluster.of(cluster.view.all()).explain(pod);
  const feasible = nodes.filter((node) => node.feasible);
  expect(cluster.feasibleNodes(pod).sort()).toEqual(feasible.map(({ name }) => name).sort());
  expect(decision.fits).toBe(feasible.length > 0);
  if (!decision.fits) {
    expect(decision.message).toBe(fresh.fits ? undefined : fresh.message);
    const firsts = new Set(nodes.map(({ obstacles }) => obstacles[0]?.plugin));
    expect(decision.refusedBy.toSorted()).toEqual([...firsts].sort());
    for (const { obstacles } of nodes) expect(decision.message).toContain(obstacles[0]?.reason);
  } else if (decision.best.join() !== pod.status?.nominatedNodeName) {
    const top = Math.max(...feasible.map(({ total }) => total));
    expect(decision.best.toSorted()).toEqual(feasible.flatMap(({ name, total }) => (total === top ? name : [])).sort());
  }
  return decision;
}

function spreadOver(topologyKey: string, whenUnsatisfiable: string) {
  return { maxSkew: 1, topologyKey, whenUnsatisfiable, labelSelector: { matchLabels: { app: 'web' } } };
}

test.for([
  { nodeCount: 10, clusters: 22, steps: 25, burst: 3 },
  { nodeCount: 90, clusters: 11, steps: 25, burst: 60 },
])('deciding equals explaining from scratch, through forks and writes on up to $nodeCount nodes', (size) => {
  for (let index = 0; index < size.clusters; index++) {
    const { objects, probes, configuration, themes } = randomCluster(7, index, 4);
    const dice = new Dice(7, `writes ${index}`);
    const forks = [Cluster.of([...FIXTURES, ...objects, ...(configuration ? [configuration] : [])])];
    let serial = 0;
    for (let step = 0; step < size.steps; step++) {
      if (dice.odds(0.3)) forks.push(dice.pick(...forks).fork());
      const cluster = dice.pick(...forks);
      dice.list(1, size.burst, () => disturb(dice, new Set(themes) as Themes, cluster, serial++, size.nodeCount));
      expectFastEqualsSlow(cluster, admitted(cluster, dice.pick(...probes)));
    }
  }
});

test.for([
  { nodeCount: 10, clusters: 22 },
  { nodeCount: 60, clusters: 11 },
])(
  'so it does for each of a run of siblings that are bound in turn, on up to $nodeCount nodes',
  ({ nodeCount, clusters }) => {
    for (let index = 0; index < clusters; index++) {
      const { objects, probes, configuration, themes } = randomCluster(9, index, 3);
      const dice = new Dice(9, `siblings ${index}`);
      const cluster = Cluster.of([...FIXTURES, ...objects, ...(configuration ? [configuration] : [])]);
      let serial = 0;
      const shake = () => disturb(dice, new Set(themes) as Themes, cluster, serial++, nodeCount);
      dice.list(nodeCount * 3, nodeCount * 3, shake);
      for (const probe of probes) {
        const first = admitted(cluster, probe);
        for (let i = 0; i < 12; i++) {
          const sibling = { ...first, metadata: { ...first.metadata, name: `sibling-${serial++}` }, status: undefined };
          const decision = expectFastEqualsSlow(cluster, sibling);
          if (decision.fits) cluster.bind(sibling, dice.pick(...decision.best));
          if (!decision.fits || dice.odds(0.15)) shake();
        }
      }
    }
  },
);

test.each<[string, object]>([
  ['no rule', {}],
  ['anti-affinity', apart('web')],
  [
    'a soft spread over hosts and zones',
    { topologySpreadConstraints: [HOST, ZONE].map((key) => spreadOver(key, 'ScheduleAnyway')) },
  ],
  ['a hard spread over zones', { topologySpreadConstraints: [spreadOver(ZONE, 'DoNotSchedule')] }],
])('and while siblings with %s fill many nodes that tie', (_, rules) => {
  for (const type of ['LeastAllocated', 'MostAllocated']) {
    const pluginConfig = [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type } } }];
    const packing = {
      ...object('kubescheduler.config.k8s.io/v1', 'KubeSchedulerConfiguration', { name: 'main' }),
      profiles: [{ pluginConfig }],
    };
    const nodes = Array.from({ length: 24 }, (_, i) =>
      plainNode(`n${i}`, { cpu: `${1 + (i % 4)}`, zone: 'abc'[i % 3] }),
    );
    const cluster = Cluster.of([...nodes, packing]);
    const dice = new Dice(9, type);
    const first = admitted(cluster, plainPod('web', { cpu: '900m', ...rules }));
    for (let i = 0; i < 64; i++) {
      const sibling = { ...first, metadata: { ...first.metadata, name: `web-${i}` } };
      const decision = expectFastEqualsSlow(cluster, sibling);
      if (decision.fits) cluster.bind(sibling, dice.pick(...decision.best));
    }
  }
});

test('the order of ties does not depend on what other forks did', () => {
  for (let index = 0; index < 33; index++) {
    const { objects, probes, themes } = randomCluster(8, index, 6);
    const play = (withSiblings: boolean) => {
      const [own, other] = [new Dice(8, `own ${index}`), new Dice(8, `other ${index}`)];
      const cluster = Cluster.of([...FIXTURES, ...objects]);
      return probes.map((probe, step) => {
        const pod = admitted(cluster, { ...probe, spec: { ...probe.spec, containers: [{ name: 'c', image: 'c' }] } });
        const sibling = cluster.fork();
        other.list(20, 20, (i) => withSiblings && disturb(other, new Set(themes) as Themes, sibling, 1000 + i, 30));
        if (withSiblings) sibling.decide(pod);
        own.list(8, 8, (i) => disturb(own, new Set(themes) as Themes, cluster, step * 8 + i, 30));
        return cluster.decide(pod);
      });
    };
    expect(play(true)).toEqual(play(false));
  }
});
