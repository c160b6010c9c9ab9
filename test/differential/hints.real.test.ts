import { expect, test } from 'vitest';
import { admitPod } from '../../src/control/admission/index.ts';
import { Cluster } from '../../src/scheduler/cluster.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { eventually } from '../control-plane/processes.ts';
import { node, pod } from '../support/builders.ts';
import { Dice } from './generator/dice.ts';
import { randomCluster } from './generator/index.ts';
import { randomNode, randomTaint } from './generator/nodes.ts';
import { randomPod } from './generator/pods.ts';
import { APPS, type Themes, ZONE, ZONES } from './generator/vocabulary.ts';
import { Judge } from './judge.ts';

const SEED = Number(process.env.STOWAGE_TEST_SEED ?? 1);
const CLUSTERS = Number(process.env.STOWAGE_TEST_CLUSTERS ?? 6);
const MARKERS = {
  Node: node('marker', {}, { spec: { unschedulable: true } }),
  Pod: pod('marker', { nodeName: 'marker' }),
};

/** Makes one random change to a node or a bound pod, in the real cluster and in ours. */
function disturb({ plane: { api } }: Judge, cluster: Cluster, dice: Dice, themes: Themes, name: string) {
  const any = (kind: 'Node' | 'Pod'): any =>
    dice.pick(...cluster.view.list(kind).filter(({ metadata }) => metadata.name !== 'marker'));
  const [someNode, somePod] = [any('Node'), any('Pod')];
  const put = async (reply: Promise<any>) => cluster.put(await reply);
  const remove = (object: any) => api.delete(object, 0).then(() => cluster.remove(object));
  const addNode = () => put(api.create(randomNode(dice, themes, name)));
  if (!someNode || !somePod) return addNode();
  const newPod = randomPod(dice, themes, name, false);
  const addPod = () => put(api.create({ ...newPod, spec: { ...newPod.spec, nodeName: someNode.metadata.name } }));
  return dice.pick(
    addNode,
    addPod,
    addPod,
    () => remove(somePod),
    () => remove(somePod),
    () => remove(someNode),
    () => put(api.patch(somePod, { metadata: { labels: { app: dice.pick(...APPS) } } })),
    () =>
      put(
        api.patch(someNode, {
          metadata: { labels: { [dice.pick(ZONE, 'rack', 'disk')]: dice.pick(...ZONES, 'ssd', null) } },
        }),
      ),
    () => put(api.patch(someNode, { spec: { taints: dice.list(0, 1, () => randomTaint(dice)) } })),
    () => put(api.patch(someNode, { spec: { unschedulable: !someNode.spec.unschedulable } })),
    () => put(api.patch(someNode, { status: { allocatable: { cpu: dice.pick('1', '16') } } }, 'status')),
  )();
}

/** The scheduler handles the changes of one kind in order, so it has seen ours once it has seen the marker's. */
async function logThroughMarker(judge: Judge, kind: 'Node' | 'Pod', from: number, value: string) {
  await judge.plane.api.patch(MARKERS[kind], { metadata: { annotations: { mark: value } } });
  const seen = /"Update event for (node|scheduled pod)" \w+="(default\/)?marker"/;
  await eventually('the marker', () => seen.test(judge.log().slice(from)));
  return judge.log().slice(from);
}

describeReal('queueing hints, beside the real kube-scheduler', () => {
  test('the same changes to nodes and pods requeue a refused pod', { timeout: 1_200_000 }, async () => {
    const judge = await Judge.start();
    const answers = new Set<boolean>();
    try {
      for (let index = 0; index < CLUSTERS; index++) {
        const random = randomCluster(SEED, index, 30);
        const dice = new Dice(SEED, `hints ${index}`);
        const objects = [
          ...random.objects.filter(({ kind, spec }) => kind !== 'Pod' || spec.nodeName),
          ...Object.values(MARKERS),
        ];
        const cluster = Cluster.of(
          await judge.load({ ...random, objects, configuration: undefined, probes: random.probes.map(plainProbe) }),
        );
        for (const [i, probe] of random.probes.map(plainProbe).entries()) {
          const real = await judge.ask(probe);
          const { object: admitted } = admitPod(probe, cluster.view) as any;
          const decision = cluster.decide(admitted);
          if (!decision.fits && decision.message === real.message && !real.preemption) {
            const from = judge.log().length;
            const change = await disturb(judge, cluster, dice, new Set(random.themes) as Themes, `new${i}`);
            const log = await logThroughMarker(judge, change.kind as 'Node' | 'Pod', from, `${i}`);
            const requeued = new RegExp(`"Pod moved to an internal scheduling queue" pod="\\w+/probe${i}"`).test(log);
            const story = JSON.stringify({ index, refusedBy: decision.refusedBy, change, probe });
            expect.soft(cluster.queueingHint(admitted, decision.refusedBy, change), story).toBe(requeued);
            answers.add(requeued);
          }
          await judge.dismiss(probe);
        }
      }
    } finally {
      await judge.stop();
    }
    expect(answers.size).toBe(2);
  });
});

function plainProbe({ status: _, ...probe }: any) {
  return { ...probe, spec: { ...probe.spec, schedulerName: undefined } };
}
