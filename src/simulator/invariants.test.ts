import fc from 'fast-check';
import { expect, test } from 'vitest';
import { apart, budget, daemonSet, deployment, job, ours, scenario, statefulSet } from '../../test/support/builders.ts';
import { inputsOf } from '../../test/support/inputs.ts';
import { hpa } from '../../test/support/played.ts';
import { simulate } from '../answers/simulate.ts';
import { sumOf } from '../collections/lists.ts';
import { InputError } from '../kube/errors.ts';
import { isActive, isFinished, isReady } from '../kube/pods.ts';
import { milliValue } from '../kube/quantity.ts';
import { MINUTE } from '../kube/time.ts';
import type { Pod } from '../kube/types/index.ts';
import { worldAtStart } from './deploy.ts';
import { applyPlan } from './loading/load.ts';
import { planOf } from './loading/plan.ts';
import { settingsOf } from './scenario/settings.ts';
import { takeStep } from './scenario/steps.ts';
import type { World } from './world.ts';

const RUNS = { seed: 4, numRuns: 40 };
const upTo = (max: number, min = 1) => fc.integer({ min, max });
const CRITICAL = 'system-cluster-critical';

const app = fc.record({
  replicas: upTo(6),
  cpu: upTo(15),
  keepsApart: fc.boolean(),
  critical: fc.boolean(),
  least: upTo(3),
});
const podSpecOf = (name: string, { cpu, keepsApart, critical }: any) => ({
  cpu: `${cpu}00m`,
  ...(keepsApart && apart(name)),
  ...(critical && { priorityClassName: CRITICAL }),
});

const cluster = fc
  .record({ size: upTo(4, 2), spare: upTo(3, 0), cpu: upTo(4, 2), spot: fc.boolean(), web: app, db: app, work: app })
  .map(({ size, spare, cpu, spot, web, db, work }) => [
    ours('NodeGroup', 'pool', {
      size,
      autoscale: { min: 1, max: size + spare },
      zones: ['a', 'b'],
      allocatable: { cpu },
      spot,
    }),
    daemonSet('agent'),
    deployment('web', web.replicas, podSpecOf('web', web)),
    hpa('web', 1, 10),
    budget('web', { minAvailable: web.least }),
    statefulSet('db', db.replicas, podSpecOf('db', db)),
    budget('db', { minAvailable: db.least }),
    job('work', { completions: 8, parallelism: work.replicas }, podSpecOf('work', work)),
  ]);

const action = fc.oneof(
  fc
    .tuple(fc.constantFrom('drain', 'drain', 'fail', 'recover', 'reclaim', 'remove', 'scaleDown'), upTo(4))
    .map(([verb, number]) => ({ [verb]: `pool-${number}` })),
  fc.constantFrom({ restart: 'deployment/web' }, { restart: 'statefulset/db' }, { upgrade: { drainTimeout: '5m' } }),
  upTo(8).map((cpu) => ({ load: { target: 'deployment/web', cpu } })),
  upTo(6, 0).map((replicas) => ({ scale: { target: 'statefulset/db', replicas } })),
);
const story = fc.array(fc.record({ wait: upTo(12, 0), action }), { minLength: 2, maxLength: 6 });

function deployed(objects: object[], seed: number, observe?: (world: World) => void) {
  const plan = planOf(inputsOf(objects));
  const world = worldAtStart(plan, settingsOf({ seed }));
  observe?.(world);
  applyPlan(world, plan);
  return world;
}

function tell(world: World, steps: { wait: number; action: object }[]) {
  for (const { wait, action } of steps) {
    world.runUntil(world.now + wait * MINUTE);
    try {
      takeStep(world, { at: 0, ...action });
    } catch (error) {
      // The node that a step names may be gone by then.
      if (!(error instanceof InputError)) throw error;
    }
  }
  world.runUntil(world.now + 40 * MINUTE);
  expect(world.loop).toBeUndefined();
}

function deepFreeze(value: unknown) {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return;
  for (const child of Object.values(Object.freeze(value))) deepFreeze(child);
}

test('the scheduler overcommits no node', () => {
  let bindings = 0;
  const watch = ({ view, observers }: World) =>
    observers.push({
      changed({ kind, before, after }: any) {
        if (kind !== 'Pod' || !after?.spec.nodeName || before?.spec.nodeName) return;
        const pods = view.podsOn(after.spec.nodeName).filter((pod) => !isFinished(pod));
        const requested = sumOf(pods, ({ spec }) => milliValue(spec.containers[0]?.resources?.requests?.cpu ?? 0));
        expect(requested).toBeLessThanOrEqual(
          milliValue(view.get('Node', after.spec.nodeName)?.status?.allocatable?.cpu ?? 0),
        );
        bindings++;
      },
    });
  fc.assert(
    fc.property(cluster, story, upTo(99), (objects, steps, seed) => tell(deployed(objects, seed, watch), steps)),
    RUNS,
  );
  expect(bindings).toBeGreaterThan(500);
});

test('no eviction breaks a budget', () => {
  let [evictions, refusals] = [0, 0];
  const watch = ({ view, observers }: World) =>
    observers.push({
      event(object, reason) {
        if (reason === 'EvictionRefused') refusals++;
        const { app = '' } = object.metadata.labels ?? {};
        const least = view.get('PodDisruptionBudget', `default/${app}`)?.spec.minAvailable;
        if (reason !== 'Evicted' || least === undefined || !isReady(object as Pod)) return;
        const healthy = view
          .list('Pod')
          .filter((pod) => pod.metadata.labels?.app === app && isReady(pod) && isActive(pod));
        expect(healthy.length).toBeGreaterThanOrEqual(Number(least));
        evictions++;
      },
    });
  fc.assert(
    fc.property(cluster, story, upTo(99), (objects, steps, seed) => tell(deployed(objects, seed, watch), steps)),
    RUNS,
  );
  expect(Math.min(evictions, refusals)).toBeGreaterThan(10);
});

test('a fork changes neither its parent nor what becomes of it', () => {
  const freeze = ({ view, observers }: World) => {
    deepFreeze(view.all());
    observers.push({ changed: ({ after }) => deepFreeze(after) });
  };
  const property = fc.property(cluster, story, story, upTo(15), (objects, forkSteps, steps, minutes) => {
    const [parent, twin] = [deployed(objects, 1, freeze), deployed(objects, 1)];
    for (const world of [parent, twin]) world.runUntil(world.now + minutes * MINUTE);
    const fork = parent.fork();
    freeze(fork);
    tell(fork, forkSteps);
    expect(JSON.stringify(parent.view.all())).toBe(JSON.stringify(twin.view.all()));
    for (const world of [parent, twin]) tell(world, steps);
    expect(JSON.stringify(parent.view.all())).toBe(JSON.stringify(twin.view.all()));
  });
  fc.assert(property, { ...RUNS, numRuns: 20 });
});

test('the autoscaler keeps a group within its bounds, and leaves no pod Pending that a node would take', () => {
  const property = fc.property(cluster, upTo(8), (objects, cpu) => {
    const steps = [{ at: '1m', load: { target: 'deployment/web', cpu } }];
    const { objects: final, workloads, restless } = simulate(inputsOf([...objects, scenario({ steps })]));
    const [size, { max }] = [final.filter(({ kind }) => kind === 'Node').length, objects[0].spec.autoscale];
    expect(restless).toBeUndefined();
    expect(size).toBeLessThanOrEqual(max);
    expect(size).toBeGreaterThanOrEqual(
      workloads.some(({ pending, workload }) => pending > 0 && workload !== 'daemonset/agent') ? max : 1,
    );
  });
  fc.assert(property, RUNS);
});
