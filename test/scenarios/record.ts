import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { isEqual } from '../../src/kube/json.ts';
import { expectationFrom, withRelativeJobNames } from './expectation.ts';
import { fixtureOf, inputOf, PROBES } from './inputs/index.ts';
import type { Probe } from './inputs/probe.ts';
import { type Play, playOnControlPlane } from './play.ts';

/** The snapshot, with how the cluster in it went on: the pods that it kept to the end, and the whole play's outcome. */
function resumption({ snapshot, pods }: Play, at: string) {
  const lasted = ({ kind, metadata }: any) => kind === 'Pod' && pods.some((pod) => pod.metadata.uid === metadata.uid);
  return { at, survivors: snapshot.items.filter(lasted).map(({ metadata }: any) => metadata.name), list: snapshot };
}

/** Adds one more play to the fixture. Those of an input that has since changed are dropped. */
async function record(name: string, probe: Probe) {
  const input = inputOf(name, probe);
  const play = await playOnControlPlane(input.items, probe);
  const file = fixtureOf(name);
  const earlier = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  const outcome = { workloads: withRelativeJobNames(play.workloads, play.start), steps: play.steps };
  const plays = [...(isEqual(earlier?.input, input) ? earlier.plays : []), outcome];
  const expect = expectationFrom(plays, probe.spec, probe);
  const snapshot = probe.snapshotAt && resumption(play, probe.snapshotAt);
  const fixture = { name, about: probe.about, input, expect, recordings: plays.length, plays, snapshot };
  writeFileSync(file, `${JSON.stringify(fixture, null, 1)}\n`);
  console.log([...play.trace, `Recorded play ${plays.length} of ${name}.`].join('\n'));
}

const names = process.argv.slice(2);
if (names.length === 0 || names.some((name) => !Object.hasOwn(PROBES, name))) {
  console.error(`Usage: npm run record -- NAME...\n\n${Object.keys(PROBES).join('\n')}`);
  process.exit(2);
}
for (const name of names) await record(name, PROBES[name]);
