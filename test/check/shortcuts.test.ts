import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { simulate } from '../../src/answers/simulate.ts';
import { groupBy } from '../../src/collections/lists.ts';
import { budgetStatus } from '../../src/control/budgets.ts';
import { DRILLS } from '../../src/drills/index.ts';
import { timelinesOf } from '../../src/drills/observing/timeline.ts';
import { examine, keyOfObservation } from '../../src/drills/staging/examine.ts';
import { Leeway } from '../../src/drills/staging/leeway.ts';
import { Outcomes } from '../../src/drills/staging/outcomes.ts';
import { reachOf } from '../../src/drills/staging/reach.ts';
import { recordOf } from '../../src/drills/staging/record.ts';
import { deployRuns } from '../../src/drills/staging/runs.ts';
import { Stage, scenarioOf } from '../../src/drills/staging/stage.ts';
import { foundOnSmallCluster } from '../../src/drills/weighing/small-cluster.ts';
import { identityOf } from '../../src/kube/objects.ts';
import { budgetWatch } from '../../src/simulator/budget-watch.ts';
import { postWatch } from '../../src/simulator/controllers/daemon-posts.ts';
import { deploy } from '../../src/simulator/deploy.ts';
import { planOf } from '../../src/simulator/loading/plan.ts';
import { apart, budget, daemonSet, deployment, HOST, node, pod, ZONE } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { app, cluster, manifestsOf, spread, upTo } from './random-clusters.ts';

const keysOf = (found: readonly any[]) => found.map(({ observation }) => keyOfObservation(observation)).sort();

const placements = (objects: readonly any[]) =>
  objects.flatMap(({ kind, metadata, spec }) => (kind === 'Pod' ? `${metadata.name} ${spec.nodeName}` : [])).sort();

test('drills that are focused on one workload find for it what the full run finds', () => {
  let compared = 0;
  const property = fc.property(cluster, upTo(99), (objects, seed) => {
    const stage = Stage.deploy(planOf(inputsOf(objects)), { seed });
    // An upgrade stops at its first blocker, so which one it meets depends on the nodes that it covers.
    const keys = (run: Stage, subject: string) =>
      examine([run])
        .flatMap(({ observation }) =>
          observation.subject === subject && observation.rule !== 'upgrade-stuck' ? keyOfObservation(observation) : [],
        )
        .sort();
    const subject = identityOf(objects.find(({ metadata }) => metadata.name === 'app0'));
    const full = keys(stage, subject);
    expect(keys(stage.focusedOn([subject]), subject)).toEqual(full);
    compared += full.length;
  });
  fc.assert(property, { seed: 7, numRuns: 40 });
  expect(compared).toBeGreaterThan(40);
});

test('recalling how a drain or a failure ended gives the report that playing each one gives', () => {
  const recall = Outcomes.prototype.of;
  const spy = vi.spyOn(Outcomes.prototype, 'of');
  onTestFinished(() => spy.mockRestore());
  const played = { all: 0, once: 0 };
  const counted = (way: keyof typeof played, play: () => any) => () => {
    played[way]++;
    return play();
  };
  const property = fc.property(cluster, upTo(99), (objects, seed) => {
    const report = () => JSON.stringify(check(inputsOf(objects), { seed, runs: 1 }));
    spy.mockImplementation((_actions, _options, play) => counted('all', play)());
    const unreduced = report();
    spy.mockImplementation(function (this: Outcomes, actions, options, play) {
      return recall.call(this, actions, options, counted('once', play));
    });
    expect(report()).toBe(unreduced);
  });
  fc.assert(property, { seed: 10, numRuns: 8 });
  expect(played.all - played.once).toBeGreaterThan(50);
});

test('a failure that took longer than a drill will watch is not recalled for that drill', () => {
  const stage = Stage.deploy(planOf(inputsOf([node('n0'), node('n1'), deployment('web', 2)])), { seed: 1 });
  const whole = stage.play([{ fail: 'n0' }]);
  const took = whole.world.now - stage.world.now;
  expect(stage.play([{ fail: 'n0' }], { limit: took }).world).toBe(whole.world);
  expect(stage.play([{ fail: 'n0' }], { limit: 60_000 }).settled).toBe(false);
  expect(stage.play([{ fail: 'n0' }]).settled).toBe(true);
});

test("a finding's Scenario, played from scratch, ends with every pod where the drill's fork had it", () => {
  let replayed = 0;
  const property = fc.property(cluster, upTo(99), fc.boolean(), (objects, seed, together) => {
    const stage = Stage.deploy(planOf(inputsOf(objects)), { seed, ties: { together } });
    const observations = DRILLS.flatMap((drill) => [...drill.run(stage)]);
    const firsts = [...groupBy(observations, keyOfObservation).values()].map(([first]) => first);
    for (const [trial, [observation]] of groupBy(firsts, ({ trial }) => trial)) {
      // What is kept of it must do, even after a trip through JSON.
      const { script } = JSON.parse(JSON.stringify(recordOf(observation, stage)));
      const result = simulate(inputsOf([...objects, scenarioOf(script, 'replay')]));
      expect(placements(result.objects)).toEqual(placements(trial.world.view.all()));
      expect(stage.replay(script).world.view.all()).toEqual(trial.world.view.all());
      replayed++;
    }
  });
  fc.assert(property, { seed: 8, numRuns: 25 });
  expect(replayed).toBeGreaterThan(25);
});

test('stopping once the pods are placed gives the places that the cluster comes to rest with', () => {
  const leaves = { tolerations: [{ key: 'k', effect: 'NoExecute', tolerationSeconds: 30 }] };
  const extras = fc.constantFrom(
    {},
    {},
    {},
    leaves,
    { priorityClassName: 'system-cluster-critical' },
    { nodeName: 'n0' },
  );
  const machines = [node('n0', { cpu: '2' }), node('n1', { cpu: '2', taints: [{ key: 'k', effect: 'NoExecute' }] })];
  let stoppedEarly = 0;
  const property = fc.property(fc.array(fc.tuple(upTo(9), extras), { minLength: 1, maxLength: 5 }), (specs) => {
    const inputs = inputsOf([
      ...machines,
      ...specs.map(([cpu, more], i) => pod(`p${i}`, { cpu: `${cpu}00m`, ...more })),
    ]);
    const [early, whole] = [deploy(inputs, {}, 'placed').world, deploy(inputs).world];
    expect(placements(early.view.all())).toEqual(placements(whole.view.all()));
    if (early.now < whole.now) stoppedEarly++;
  });
  fc.assert(property, { seed: 9, numRuns: 100 });
  expect(stoppedEarly).toBeGreaterThan(10);
});

test('the counts that follow a budget through a drill are those that counting afresh gives', () => {
  const actions = fc.constantFrom<any>(
    { drain: 'n0' },
    { fail: 'n1' },
    { upgrade: { maxSurge: 1 } },
    { restart: 'deployment/web' },
    { scale: { target: 'deployment/web', replicas: 1 } },
    { delete: 'deployment/web' },
  );
  const guarded = [
    deployment('web', 3),
    budget('web', { maxUnavailable: '34%' }),
    pod('stray', {}, { metadata: { labels: { app: 'web' } } }),
  ];
  let compared = 0;
  const property = fc.property(cluster, actions, fc.boolean(), (objects, action, hasStray) => {
    const stage = Stage.deploy(planOf(inputsOf([...objects, ...guarded.slice(0, hasStray ? 3 : 2)])), { seed: 1 });
    const observe = (world: any) => {
      const watch = budgetWatch(world);
      const changed = () => {
        for (const each of world.view.list('PodDisruptionBudget')) {
          expect(watch.statusOf(each)).toEqual(budgetStatus(world.view, each));
          compared++;
        }
      };
      world.observers.push({ changed });
    };
    stage.play([action], { observe });
  });
  fc.assert(property, { seed: 11, numRuns: 40 });
  expect(compared).toBeGreaterThan(1000);
});

test("the nodes that follow a DaemonSet's rollout are those that looking at every one gives", () => {
  const others = fc.constantFrom<any>(
    { drain: 'n0' },
    { fail: 'n1' },
    { upgrade: { maxSurge: 1 } },
    { taint: { node: 'n1', taint: 'busy:NoSchedule' } },
    { apply: node('new') },
    { cordon: 'n0' },
  );
  const limits = fc.constantFrom({ maxUnavailable: 1 }, { maxUnavailable: '50%' }, { maxSurge: 1, maxUnavailable: 0 });
  let compared = 0;
  const property = fc.property(
    upTo(5, 2),
    others,
    limits,
    upTo(9, 0),
    (size, other, rollingUpdate, minReadySeconds) => {
      const agent = daemonSet('agent', {}, { spec: { minReadySeconds, updateStrategy: { rollingUpdate } } });
      const machines = Array.from({ length: size }, (_, i) => node(`n${i}`));
      const stage = Stage.deploy(planOf(inputsOf([...machines, agent])), { seed: 1 });
      const postsIn = (world: any) => postWatch(world).postsOf(world.view.list('DaemonSet')[0]).posts;
      const observe = (world: any) => {
        postWatch(world);
        const changed = () => {
          expect(postsIn(world)).toEqual(postsIn(world.fork()));
          compared++;
        };
        world.observers.push({ changed });
      };
      stage.play([{ restart: 'daemonset/agent' }, other], { observe });
    },
  );
  fc.assert(property, { seed: 19, numRuns: 25 });
  expect(compared).toBeGreaterThan(500);
});

test('a timeline is the same whether it is told alone or with all the others', () => {
  let told = 0;
  const property = fc.property(cluster, upTo(99), (objects, seed) => {
    const found = examine(deployRuns(inputsOf([...objects, deployment('huge', 1, { cpu: '9' })]), { seed, runs: 1 }));
    const together = timelinesOf(found);
    for (const each of found) expect(timelinesOf([each]).get(each)).toEqual(together.get(each));
    told += [...together.values()].flat().length;
  });
  fc.assert(property, { seed: 20, numRuns: 8 });
  expect(told).toBeGreaterThan(100);
});

test('drilling only the suspects on three nodes finds what drilling every workload there finds', () => {
  let found = 0;
  const property = fc.property(fc.array(app, { minLength: 1, maxLength: 3 }), (apps) => {
    const inputs = inputsOf(manifestsOf(apps));
    const runs = deployRuns(inputs, { seed: 1, runs: 1 });
    const known = examine(runs);
    const unreduced = keysOf(foundOnSmallCluster(inputs, runs, known, {}, () => undefined));
    expect(keysOf(foundOnSmallCluster(inputs, runs, known, {}))).toEqual(unreduced);
    found += unreduced.length;
  });
  fc.assert(property, { seed: 12, numRuns: 25 });
  expect(found).toBeGreaterThan(5);
});

test('drilling only what a change can reach finds every error that the change brings', () => {
  let brought = 0;
  const errorsOn = (stage: Stage) =>
    keysOf(examine([stage]).filter(({ observation }) => observation.severity === 'error'));
  const property = fc.property(cluster, app, (objects, { make, replicas, cpu }) => {
    const existing = deploy(inputsOf(objects)).world.view.all();
    const stageOf = (applied: any[]) => Stage.deploy(planOf(inputsOf(applied, existing)), { seed: 1 });
    const [old, changed] = [errorsOn(stageOf([])), stageOf([make('newcomer', replicas, { cpu: `${cpu}00m` })])];
    const news = errorsOn(changed).filter((key) => !old.includes(key));
    expect(errorsOn(changed.focusedOn(reachOf(changed)))).toEqual(expect.arrayContaining(news));
    brought += news.filter((key) => !key.includes('newcomer')).length;
  });
  fc.assert(property, { seed: 13, numRuns: 40 });
  expect(brought).toBeGreaterThan(3);
});

test('passing over the trials that have leeway finds what playing every one finds', () => {
  const questions = ['canLose', 'canEvict', 'cannotBlock', 'canRoll', 'outlast'] as const;
  const spared = { canLose: 0, canEvict: 0, cannotBlock: 0, canRoll: 0, outlast: 0 };
  let isReduced = true;
  for (const question of questions) {
    const answer: any = Leeway.prototype[question];
    const spy = vi.spyOn(Leeway.prototype, question).mockImplementation(function (this: Leeway, ...args: any[]) {
      const isSpared = isReduced && answer.apply(this, args);
      spared[question] += Number(isSpared);
      return isSpared;
    });
    onTestFinished(() => spy.mockRestore());
  }
  const term = (name: string, topologyKey: string) => [{ topologyKey, labelSelector: { matchLabels: { app: name } } }];
  const near = (name: string, key: string) => ({
    affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: term(name, key) } },
  });
  const rule = fc.constantFrom<(name: string) => object>(
    () => ({}),
    () => ({}),
    () => ({ priorityClassName: 'system-cluster-critical' }),
    () => ({ tolerations: [{ operator: 'Exists' }] }),
    () => ({ nodeSelector: { [ZONE]: 'a' } }),
    () => apart('app0'),
    () => ({ nodeSelector: { [ZONE]: 'nowhere' }, priorityClassName: 'system-cluster-critical' }),
    () => near('app0', HOST),
    (name) => apart(name),
    (name) => apart(name, ZONE),
    (name) => near(name, ZONE),
    spread,
  );
  const machines = fc.array(fc.record({ cpu: upTo(3), zone: fc.constantFrom('a', 'b') }), {
    minLength: 5,
    maxLength: 14,
    size: 'max',
  });
  const apps = fc.array(
    fc.tuple(app, rule, upTo(3)).map(([each, rule, times]) => ({ ...each, rule, replicas: each.replicas * times })),
    { minLength: 2, maxLength: 5 },
  );
  const property = fc.property(machines, apps, upTo(99), (machines, apps, seed) => {
    const objects = [...machines.map((machine, i) => node(`n${i}`, machine)), ...manifestsOf(apps)];
    const stage = Stage.deploy(planOf(inputsOf(objects)), { seed, races: 'shuffled' });
    const subject = 'Deployment:default/app1';
    const [reduced, unreduced] = [true, false].map((reduces) => {
      isReduced = reduces;
      const focused = examine([stage.focusedOn([subject])]).filter(
        ({ observation }) => observation.subject === subject,
      );
      return [...examine([stage]), ...focused].map(({ observation }) => [
        keyOfObservation(observation),
        observation.severity,
        observation.explanation,
      ]);
    });
    expect(reduced).toEqual(unreduced);
  });
  fc.assert(property, { seed: 14, numRuns: 50 });
  for (const question of questions) expect(spared[question], question).toBeGreaterThan(10);
});
