import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { fixtureOf } from '../scenarios/inputs/index.ts';
import { apart, asList, budget, deployment, job, nodes, ours, scenario } from '../support/builders.ts';
import { scratchFolder, stowage } from '../support/run.ts';

function simulate(objects: object[], ...args: string[]) {
  return stowage(['simulate', '-f', '-', ...args], { input: asList(objects) });
}

function powerLoss(expectations: object[] = []) {
  const steps = [{ at: '1m', fail: { hosting: 'deployment/web' } }];
  return [...nodes(2), deployment('web'), scenario({ steps, until: '10m', expect: expectations })];
}

describe('stowage simulate', () => {
  test('shows where the time of an outage went', async () => {
    const { code, stdout } = await simulate(powerLoss());
    expect(code).toBe(0);
    expect(stdout).toMatch(/1m {2}n\d loses power/);
    expect(stdout).toMatch(
      /at worst with 0 of 1 serving:\n +[45]\ds {2}on a dead node.*\n +5m {2}on an unreachable node.*\n +10s {2}starting up\n/,
    );
    expect(stdout).toMatch(/deployment\/web +1 +0 +0 +(5m5\ds|6m\d?s?) +0s +1 Terminating/);
  });

  test('shows the boot of a new node apart from the wait for the autoscaler', async () => {
    const group = ours('NodeGroup', 'gpu', { autoscale: { max: 1 }, bootTime: '8m' });
    const { stdout } = await simulate([group, deployment('model'), scenario({})]);
    expect(stdout).toMatch(
      /10s {2}Pending, with no node.*\n +8m {2}waiting for a new node to boot\n +10s {2}starting up/,
    );
  });

  test('tells the wait behind a scheduling gate from a lack of nodes', async () => {
    const { stdout } = await simulate([
      deployment('web', 1, { schedulingGates: [{ name: 'a' }] }),
      scenario({ until: '1m' }),
    ]);
    expect(stdout).toMatch(/0 of 1 serving:\n +1m {2}held by a scheduling gate\n/);
  });

  test('does not take a placeholder that gives way for an outage, nor its preemptor for Pending', async () => {
    const spare = ours('Headroom', 'spare', { slots: { count: 1, requests: { cpu: '3' } } });
    const steps = [{ at: '1m', apply: job('render', {}, { cpu: '3' }) }];
    const { stdout } = await simulate([...nodes(1), spare, scenario({ steps, until: '90s' })]);
    expect(stdout).toMatch(/stowage-headroom-spare in stowage-system +0 +1 +- +- +30s +holds spare room/);
    expect(stdout).toMatch(/render-\w+ is created on n1/);
    expect(stdout).not.toMatch(/Where the time went|render-\w+ is Pending/);
  });

  test('does not warn that a finished pod goes with its node', async () => {
    const steps = [{ at: '5m', remove: 'n1' }];
    const { stdout } = await simulate([...nodes(1), job('render'), scenario({ steps, until: '10m' })]);
    expect(stdout).toMatch(/render-\w+ is gone/);
    expect(stdout).not.toContain('deleted by force');
  });

  test('shows how hard the pods work under each load, and how they are spread', async () => {
    const steps = [
      { at: '1m', load: { target: 'deployment/web', cpu: '300m' } },
      { at: '3m', scale: { target: 'deployment/web', replicas: 4 } },
    ];
    const objects = [
      ...nodes(2, { zone: 'a' }),
      deployment('web'),
      deployment('idle'),
      scenario({ steps, until: '5m' }),
    ];
    const { stdout } = await simulate(objects);
    expect(stdout.match(/.* under load\n( .*\n)+/g)?.map((table) => table.replace(/ {2,}/g, '|'))).toEqual([
      [
        'deployment/web under load',
        '|From|For|Load|Serving|CPU of requests|Cluster|Spread',
        '|1m|2m10s|300m CPU|1|300%|2 nodes|1 node in 1 zone, at most 1 on one',
        '|3m10s|1m50s|300m CPU|4|75%|2 nodes|2 nodes in 1 zone, at most 2 on one\n',
      ].join('\n'),
    ]);
  });

  test('exits with 1 when an expectation fails, and with 0 when all hold', async () => {
    const [failed, held] = await Promise.all(['1m', '7m'].map((maxDowntime) => simulate(powerLoss([{ maxDowntime }]))));
    expect([failed.code, held.code]).toEqual([1, 0]);
    expect(failed.stdout).toContain('FAILED  deployment/web maxDowntime: expected at most 1m');
    expect(held.stdout).toContain('ok      deployment/web maxDowntime: expected at most 7m');
  });

  test('gives the same result as JSON and as YAML, and the same bytes for the same seed', async () => {
    const [json, again, yaml] = await Promise.all(
      ['json', 'json', 'yaml'].map((format) => simulate(powerLoss(), '-o', format, '--seed', '7')),
    );
    expect(again.stdout).toBe(json.stdout);
    expect(JSON.parse(json.stdout)).toMatchObject({
      version: 1,
      seed: 7,
      steps: [{ outcome: 'done' }],
      notModelled: [],
    });
    expect(load(yaml.stdout)).toEqual(JSON.parse(json.stdout));
  });

  test('with --runs, gives the range and tells a run that fails, even if the first does not', async () => {
    const tied = (nodeNames: string[]) => [
      ...nodes(4),
      deployment('web'),
      scenario({ expect: [{ nodes: nodeNames }] }),
    ];
    const first = JSON.parse((await simulate(tied(['n1']), '-o', 'json')).stdout);
    const objects = tied(Object.keys(first.workloads[0].nodes));
    expect((await simulate(objects)).code).toBe(0);
    const { code, stdout } = await simulate(objects, '--runs', '12', '-o', 'json');
    const { seed, runs, expectations } = JSON.parse(stdout);
    expect(code).toBe(1);
    expect(runs.seeds).toHaveLength(12);
    expect(runs.failures[0].seeds).not.toContain(1);
    expect([seed, expectations[0].passed]).toEqual([runs.failures[0].seeds[0], false]);
    expect((await simulate(powerLoss(), '--runs', '12')).stdout).toMatch(/deployment\/web .* 5m5\ds to 6m\d?s? /);
  });

  test('names a drain that never ends, and what nodes cost', async () => {
    const { code, stdout } = await simulate([
      ours('NodeGroup', 'pool', { size: 2, hourlyCost: 0.75 }),
      budget('web', { maxUnavailable: 0 }),
      deployment('web', 2, apart('web')),
      scenario({ steps: [{ at: '1m', drain: 'pool-1' }], until: '2h' }),
    ]);
    expect(code).toBe(0);
    expect(stdout).toContain('Step 1 (drain pool-1, at 1m) had not finished by the end.');
    expect(stdout).toContain('4.00 node-hours, costing 3.00');
  });

  test('fits thousands of pods on a few screens without losing the rare event', async () => {
    const apps = Array.from({ length: 50 }, (_, i) => deployment(`app${i}`, 40));
    const restarts = apps.map(({ metadata }, i) => ({ at: `${60 + 7 * i}s`, restart: `deployment/${metadata.name}` }));
    const objects = [...nodes(60), ...apps, scenario({ steps: [...restarts, { at: '6m', fail: 'n9' }], until: '15m' })];
    const brief = await simulate(objects);
    expect(brief.stdout.split('\n').length).toBeLessThan(170);
    expect(brief.stdout).toContain('n9 loses power');
    expect(brief.stdout).toMatch(/\d+ more events left out/);
  });

  test('with --all, gives each event a line', async () => {
    const { stdout } = await simulate([deployment('web', 50), scenario({})], '--all');
    expect(stdout.match(/ is Ready on /g)).toHaveLength(50);
  });

  test('keeps control characters in a name away from the terminal', async () => {
    const { stdout } = await simulate([deployment('web'), ours('Scenario', 'a\u001b[2Jb', {})]);
    expect(stdout).toContain('Scenario a\\u001b[2Jb\n10s on the built-in cluster of 3 nodes');
  });

  describe('on the output of kubectl get', () => {
    const snapshot = join(scratchFolder(), 'cluster.json');
    writeFileSync(
      snapshot,
      JSON.stringify(JSON.parse(readFileSync(fixtureOf('snapshot-mid-rollout'), 'utf8')).snapshot.list),
    );
    const resume = async (objects: object[], ...args: string[]) =>
      JSON.parse(
        (await simulate([...objects, scenario({ until: '2m' })], '--snapshot', snapshot, '-o', 'json', ...args)).stdout,
      );

    test('a rollout goes on from where it stood', async () => {
      const { workloads, objects } = await resume([]);
      const images = objects
        .filter(({ kind, metadata }) => kind === 'Pod' && metadata.labels.app === 'web')
        .map(({ spec }) => spec.containers[0].image);
      expect(images).toEqual(Array(4).fill('web:2'));
      expect(workloads).toContainEqual(expect.objectContaining({ workload: 'deployment/web', ready: 4, minReady: 4 }));
    });

    test('-l narrows the report, and a workload that nothing touches is not restarted', async () => {
      const { workloads, timeline } = await resume([], '-l', 'app=idle');
      expect(workloads).toMatchObject([{ workload: 'deployment/idle', ready: 3, created: 3, minReady: 3 }]);
      expect(timeline).toEqual([]);
    });

    test('with no step, downtime counts from the change that -f makes, but not for a first start', async () => {
      const recreated = deployment('idle', 3, { cpu: '200m' }, { spec: { strategy: { type: 'Recreate' } } });
      const { workloads } = await resume([recreated, deployment('fresh')]);
      const downtimeOf = (name: string) => workloads.find(({ workload }) => workload === name).downtimeSeconds;
      expect([downtimeOf('deployment/idle'), downtimeOf('deployment/fresh')]).toEqual([12, 0]);
    });
  });

  test.each([
    ['no Scenario', [deployment('web')], 'the input holds no Scenario'],
    [
      'a step on nothing',
      [deployment('web'), scenario({ steps: [{ at: '1s', restart: 'deploy/wbe' }] })],
      'step 1: there is no deploy/wbe',
    ],
  ])('refuses %s', async (_, objects, message) => {
    const { code, stdout, stderr } = await simulate(objects);
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toContain(message);
  });
});
