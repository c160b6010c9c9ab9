import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { simulate } from '../../src/answers/simulate.ts';
import { referenceTo } from '../../src/kube/objects.ts';
import { formatDuration } from '../../src/kube/time.ts';
import { ours } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { disagreements } from './agreement.ts';
import { expectationFrom, withRelativeJobNames } from './expectation.ts';
import { fixtureOf, inputOf, PROBES } from './inputs/index.ts';
import { duration } from './stage.ts';

const SEEDS = Array.from({ length: 8 }, (_, i) => i + 1);

function recordingOf(name: string) {
  return JSON.parse(readFileSync(fixtureOf(name), 'utf8'));
}

describe.each(Object.entries(PROBES))('%s', (name, probe) => {
  test('was recorded from its present input, and expects only what its plays showed', () => {
    const recording = recordingOf(name);
    expect(recording.input).toEqual(inputOf(name, probe));
    expect(recording.recordings).toBe(recording.plays.length);
    expect(recording.expect).toEqual(expectationFrom(recording.plays, probe.spec, probe));
  });

  test('ends as it did on a real control plane, under every seed', () => {
    const recording = recordingOf(name);
    const found = SEEDS.flatMap((seed) => {
      let start = 0;
      const observe = (world) => {
        start = world.start;
      };
      const result = simulate(inputsOf(recording.input.items), { seed, observe });
      const workloads = withRelativeJobNames(result.workloads, start);
      const remaining = result.workloads.filter(({ workload }) =>
        result.objects.some((object) => referenceTo(object) === workload),
      );
      const extra = withRelativeJobNames(remaining, start)
        .filter(
          ({ workload }) => !recording.plays.some((play) => play.workloads.some((real) => real.workload === workload)),
        )
        .map(({ workload }) => `${workload} is there at the end, but was not in any play`);
      return [...disagreements({ ...result, workloads }, recording.expect), ...extra].map(
        (line) => `seed ${seed}: ${line}`,
      );
    });
    expect(found).toEqual([]);
  });
});

const withSnapshots = Object.keys(PROBES).filter((name) => PROBES[name].snapshotAt);

describe.each(withSnapshots)('the real snapshot of %s', (name) => {
  const { input, expect: ending, snapshot } = recordingOf(name);
  const { pods, until } = input.items.at(-1).spec;
  // kubectl does not say when it read; the first Deployment was made at time 0.
  const made = snapshot.list.items
    .filter(({ kind }) => kind === 'Deployment')
    .map(({ metadata }) => Date.parse(metadata.creationTimestamp));
  const takenAt = Math.min(...made) + duration(snapshot.at);
  const rest = ours('Scenario', 'rest', { pods, until: formatDuration(duration(until) - duration(snapshot.at)) });

  test.each(SEEDS)('goes on to the end that the real cluster came to, under seed %i', (seed) => {
    const result = simulate(inputsOf([rest], snapshot.list.items, { takenAt }), { seed });
    // These three count from before the snapshot.
    const workloads = ending.workloads.map(({ created, minReady, downtimeSeconds, ...state }) => state);
    expect(disagreements(result, { workloads, steps: [] })).toEqual([]);
    const uids = new Set(snapshot.list.items.map(({ metadata }) => metadata.uid));
    const survivors = result.objects.filter(({ kind, metadata }) => kind === 'Pod' && uids.has(metadata.uid));
    expect(survivors.map(({ metadata }) => metadata.name).sort()).toEqual(snapshot.survivors.toSorted());
  });
});

// Too fine for the ranges. In the first play of each, 10 s of toleration ended 23.6 s after the recovery.
test.each(['zone-eviction-brake', 'every-node-down'])(
  'in %s, the first taint comes 10 s after the brake lifts',
  (name) => {
    const { timeline } = simulate(inputsOf(recordingOf(name).input.items));
    const timeOf = (wanted: string) => timeline.find(({ reason }) => reason === wanted).at;
    expect(timeOf('NodeTainted') - timeOf('NodeRecovered')).toBe(10);
  },
);
