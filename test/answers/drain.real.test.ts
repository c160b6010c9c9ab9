import { afterAll, beforeAll, expect, test } from 'vitest';
import { chance, pick } from '../../src/collections/random.ts';
import { isReady } from '../../src/kube/pods.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { eventually } from '../control-plane/processes.ts';
import { type StandIns, startStandIns } from '../control-plane/stand-ins.ts';
import { apart, budget, daemonSet, deployment, node, patched, pod, statefulSet } from '../support/builders.ts';
import { stowage } from '../support/run.ts';
import { fileOf } from './ask.ts';

/** `npm run differential:drain` plays 60: the same 30 clusters, with one node drained and with two. */
const CASES = Number(process.env.STOWAGE_TEST_DRAINS ?? 4);
/** kubectl asks again every 5 s, so this is time for a budget to let four pods go in turn. */
const PATIENCE = '35s';
const BUDGETS = [{ maxUnavailable: 1 }, { maxUnavailable: '50%' }, { minAvailable: 1 }, { minAvailable: 2 }];
const KINDS = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'ControllerRevision', 'PodDisruptionBudget'];

/** The cases share a control plane. Each has a namespace, and nodes that only its pods select. */
function randomCluster(seed: number, namespace: string) {
  const one = (choices, occasion) => pick(choices, seed, occasion) as any;
  const nodeSelector = { case: namespace };
  const names = ['a', 'b', 'c', 'd'].slice(0, one([3, 3, 4], 'nodes')).map((letter) => `${namespace}-${letter}`);
  const workloads = ['web', 'api', 'db'].flatMap((app) => {
    const has = (what, share) => chance(seed, `${app} ${what}`) < share;
    const spec = {
      nodeSelector,
      cpu: one(['100m', '500m', '1200m'], `${app} cpu`),
      ...(has('apart', 0.35) && apart(app)),
      ...(has('emptyDir', 0.15) && { volumes: [{ name: 'scratch', emptyDir: {} }] }),
    };
    const workload = (app === 'db' ? statefulSet : deployment)(app, one([1, 2, 3, 3], `${app} replicas`), spec);
    return has('budget', 0.5) ? [workload, budget(app, one(BUDGETS, `${app} budget of`))] : [workload];
  });
  const bare = chance(seed, 'bare') < 0.25 ? [pod('bare', { nodeSelector })] : [];
  return {
    nodes: names.map((name) => node(name, { labels: nodeSelector })),
    objects: [...workloads, ...bare, daemonSet('agent', { nodeSelector })].map((object) =>
      patched(object, { metadata: { namespace } }),
    ),
    flags: ['--force', '--delete-emptydir-data'].filter((flag) => chance(seed, flag) < 0.6),
  };
}

describeReal('simulate drain', () => {
  let plane: ControlPlane;
  let standIns: StandIns;

  beforeAll(async () => {
    plane = await ControlPlane.start({ scheduler: true, controllers: true });
    // A StatefulSet's pod that is back under its name before the budget's controller has seen it go stays in
    // `disruptedPods`, and holds the next eviction for longer than kubectl waits here. So pods take a moment to stop.
    standIns = await startStandIns(plane, { pods: [{ startup: '0s', shutdown: '2s' }] });
  });

  afterAll(async () => {
    standIns?.stop();
    await plane?.stop();
  });

  /** What is in the namespace, once every pod serves or is unschedulable, and two looks have shown the same. */
  function atRest(namespace: string) {
    let last = '';
    const look = async () => {
      await new Promise((resolve) => setTimeout(resolve, 2000));
      const [pods = [], ...others] = await Promise.all(
        ['Pod', ...KINDS].map((kind) => plane.api.list(kind, namespace)),
      );
      const objects = [...pods, ...others.flat()];
      const before = last;
      last = objects.map(({ metadata }) => metadata.resourceVersion).join();
      const waits = (each) => each.status.conditions?.some(({ reason }) => reason === 'Unschedulable');
      const isMade = others
        .flat()
        .every((each) => each.kind === 'ControllerRevision' || each.status?.observedGeneration);
      return isMade && before === last && pods.every((each) => isReady(each) || waits(each)) && objects;
    };
    return eventually(`${namespace} to come to rest`, look, 120_000);
  }

  const cases = Array.from({ length: CASES }, (_, i) => ({ seed: 1 + (i >> 1), count: 1 + (i % 2) }));
  test.concurrent.for(cases)(
    'agrees with kubectl on cluster $seed, for $count of its nodes',

    async ({ seed, count }) => {
      const namespace = `c${seed}-${count}`;
      const { nodes, objects, flags } = randomCluster(seed, namespace);
      await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
      for (const each of nodes) await plane.api.create(each);
      for (const each of objects) await plane.api.create(each);
      const existing = await atRest(namespace);
      const stored = await Promise.all(nodes.map(({ metadata }) => plane.api.get('Node', metadata.name)));
      const args = [...nodes.slice(0, count).map(({ metadata }) => metadata.name), '--ignore-daemonsets', ...flags];

      const snapshot = fileOf([...stored, ...existing]);
      const said = await stowage(['simulate', 'drain', ...args, '--snapshot', snapshot, '--fixes=none', '-o', 'json']);
      const { verdict, seconds } = JSON.parse(said.stdout);
      const real = await plane.kubectl(['drain', ...args, `--timeout=${PATIENCE}`]);

      // A drain that hangs in some orders only is blocked, and has a duration too.
      const possible = verdict !== 'blocked' ? [true] : seconds === null ? [false] : [true, false];
      expect(possible, `${said.stdout}\n${real.stderr}`).toContain(real.code === 0);
    },
  );
});
