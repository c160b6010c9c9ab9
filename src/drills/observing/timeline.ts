import { groupBy } from '../../collections/lists.ts';
import type { Identity } from '../../kube/identity.ts';
import { identityOf } from '../../kube/objects.ts';
import { SECOND } from '../../kube/time.ts';
import { Recorder, type TimelineEntry } from '../../simulator/recording/recorder.ts';
import type { World } from '../../simulator/world.ts';
import { lineageOf, roleOf } from '../../workloads/index.ts';
import { ruleInfo } from '../rules.ts';
import type { Recorded } from '../staging/record.ts';
import type { Stage } from '../staging/stage.ts';
import type { Script } from '../staging/trial.ts';

export interface Moment {
  /** Seconds from the start of the drill. */
  readonly at: number;
  readonly message: string;
}

const FIRST_LINES = 4;
const LAST_LINES = 3;
/** Playing a larger trial again, for a few lines, is not worth its time. */
const MOST_CHANGES_REPLAYED = 200_000;
/** What the lines around them imply. */
const IMPLIED = new Set(['Created', 'Gone', 'Cordoned', 'Drained', 'NodeTainted', 'Upgrading', 'NodeJoined']);
/** How the drill runs a Job again, which is no part of the Job's story. */
const RERUN = new Set(['Deleted', 'Applied']);
const STOPS_POD = new Set(['Evicted', 'Preempted', 'TaintManagerEviction', 'PodCollected']);

interface Story {
  /** Timed from the start of the trial. */
  readonly entries: readonly TimelineEntry[];
  /** The workloads whose story a pod of this owner is part of. A Job's is also that of its CronJob. */
  lineageOf(owner: Identity): readonly Identity[];
}

interface Told {
  readonly observation: Recorded;
  readonly stage: Stage;
}

/** The workloads that a finding tells of. */
function workloadsOf({ subject, related = [] }: Recorded): Identity[] {
  return [subject, ...related];
}

/** Drills run unrecorded, for speed. The few trials that find something are played again, to tell of these workloads. */
function storyOf(stage: Stage, script: Script, workloads: ReadonlySet<Identity>): Story {
  const lineageIn = ({ view }: World, owner: Identity): Identity[] => [
    owner,
    ...(roleOf(owner) === 'batch' ? lineageOf(view, owner).map(identityOf) : []),
  ];
  let recorder: Recorder | undefined;
  const { before, world } = stage.replay(script, (fork) => {
    recorder = new Recorder(fork, (owner) => lineageIn(fork, owner).some((each) => workloads.has(each)));
  });
  const origin = (before.now - before.start) / SECOND;
  const entries = (recorder?.timeline ?? []).map((entry) => ({ ...entry, at: entry.at - origin }));
  return { entries, lineageOf: (owner) => lineageIn(world, owner) };
}

/** The timelines of these findings. A trial is played once for all that it has shown. */
export function timelinesOf<T extends Told>(findings: readonly T[]): Map<T, Moment[]> {
  const worthTelling = findings.filter(
    ({ observation: { rule, script } }) => rule !== 'ineffective-constraint' && script.changes <= MOST_CHANGES_REPLAYED,
  );
  const timelines = new Map<T, Moment[]>();
  for (const [stage, ofStage] of groupBy(worthTelling, (found) => found.stage))
    for (const [script, alike] of groupBy(ofStage, ({ observation }) => observation.script)) {
      const story = storyOf(stage, script, new Set(alike.flatMap(({ observation }) => workloadsOf(observation))));
      for (const found of alike) timelines.set(found, timelineOf(found.observation, story));
    }
  return timelines;
}

function lineOf({ object, message, cause }: TimelineEntry): string {
  return cause === undefined ? message : `${object.replace('pod/', '')} is Pending: ${cause}`;
}

/** The few lines of the trial that tell this finding's story. */
function timelineOf(observation: Recorded, { entries: all, lineageOf: above }: Story): Moment[] {
  const { rule, trouble, downtime } = observation;
  const owners = new Set(workloadsOf(observation));
  const isOwn = ({ owner }: TimelineEntry): boolean =>
    owner !== undefined && above(owner).some((each) => owners.has(each));
  // An outage that ends is told up to its last Ready pod, and not on to the clearing up.
  const back = Number.isFinite(downtime) ? all.findLastIndex((entry) => entry.reason === 'Ready' && isOwn(entry)) : -1;
  const entries = back < 0 ? all : all.slice(0, back + 1);
  const own = entries.filter(isOwn);
  const nodes = new Set(own.map(({ node }) => node));
  const explained = new Set(own.flatMap(({ reason, object }) => (STOPS_POD.has(reason) ? object : [])));
  const lastRefusals = new Map(own.filter(({ cause }) => cause !== undefined).map((entry) => [entry.object, entry]));
  const isTold = (entry: TimelineEntry, index: number): boolean => {
    // A pod that stays Pending is refused again as things change, and the last reason is the one that holds.
    if (trouble && entry.cause !== undefined && lastRefusals.get(entry.object) !== entry) return false;
    if (IMPLIED.has(entry.reason) || (entry.reason === 'Killing' && explained.has(entry.object))) return false;
    if (rule === 'job-retries-same-node' && RERUN.has(entry.reason)) return false;
    if (rule === 'unschedulable' && trouble && !entry.warning && entry.object !== `pod/${trouble.pod?.metadata.name}`)
      return false;
    if (entry.reason === 'Scheduled' && ruleInfo(rule).isOutage && !lastRefusals.has(entry.object)) return false;
    return entry.owner ? isOwn(entry) : index === 0 || (entry.node !== undefined && nodes.has(entry.node));
  };
  const alike = groupBy(entries.filter(isTold), ({ at, reason, owner, cause }) => `${at} ${reason} ${owner} ${cause}`);
  const moments = [...alike.values()].map((group) => {
    const [entry] = group as [TimelineEntry];
    const others = group.length > 1 ? ` (and ${group.length - 1} more like it)` : '';
    return { at: Math.round(entry.at * SECOND) / SECOND, message: lineOf(entry) + others };
  });
  const hidden = moments.length - FIRST_LINES - LAST_LINES;
  if (hidden <= 1) return moments;
  const gap = { at: moments[FIRST_LINES]?.at ?? 0, message: `(${hidden} more events)` };
  return [...moments.slice(0, FIRST_LINES), gap, ...moments.slice(-LAST_LINES)];
}
