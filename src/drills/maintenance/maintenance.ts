import { memoize, unique } from '../../collections/lists.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { World } from '../../simulator/world.ts';
import { tenantsOf } from '../drain.ts';
import type { Drill, Observation } from '../drill.ts';
import { needingNewNodes } from '../observing/new-nodes.ts';
import { type OutageKind, outagesIn, whereItRuns } from '../observing/outage.ts';
import { isTenant, subjectOf } from '../observing/subjects.ts';
import { describeTrouble, troublesOf } from '../observing/trouble.ts';
import { ALL_RULES } from '../rules.ts';
import type { Action, Stage, Trial } from '../staging/stage.ts';

/**
 * One thing that is about to happen to some nodes: a drain, an upgrade or the loss of a zone. Where a drill of `check`
 * tries every node in turn, this plays just what was asked, and so any outage in it is an error.
 */
export interface Maintenance {
  /** `the drain of node-1` */
  readonly title: string;
  /** How it is taken to go, as a sentence, where there is more than one way. */
  readonly manner?: string;
  readonly nodes: readonly string[];
  readonly action: Action;
  /** How long to watch. By default, until nothing more happens. */
  readonly limit?: number;
  readonly outage: Pick<OutageKind, 'rule' | 'occasion'>;
  /** Whether it came to its end in this trial. */
  isFinished(trial: Trial): boolean;
  /** What is particular to it, such as what blocks it. `play` starts afresh, to look past the first obstacle. Outages and stranded pods are the same for all. */
  observe(trial: Trial, play: (action: Action) => Trial): Iterable<Observation>;
}

export interface Played {
  readonly trial: Trial;
  /** From the start to the last time that a node came or went, or a pod began or ceased to serve. */
  readonly duration: number;
}

/** The pods that the nodes held at the start. */
export function affectedPods({ nodes }: Maintenance, world: World): Pod[] {
  return nodes.flatMap((node) => tenantsOf(world, node));
}

function* stranded(maintenance: Maintenance, trial: Trial): Iterable<Observation> {
  const { before, world, log } = trial;
  const moved = affectedPods(maintenance, before).map((pod) => subjectOf(before.view, pod));
  for (const subject of unique([...moved, ...log.touched()])) {
    const workload = world.view.find(subject);
    const troubles = workload && isTenant(workload) ? troublesOf(world, subject) : [];
    const [trouble, count] = [troubles.at(-1), troubles.length - troublesOf(before, subject).length];
    if (!trouble || count <= 0) continue;
    yield {
      rule: 'drain-stranded',
      severity: 'warning',
      subject,
      trial,
      trouble,
      headline: `leaves ${count === 1 ? 'a pod' : `${count} pods`} Pending`,
      explain: () => `${trouble.pod?.metadata.name ?? 'A new pod'} ${describeTrouble(world, trouble)}`,
    };
  }
}

function playOn(stage: Stage, { action, limit }: Maintenance): Played {
  let last = stage.world.now;
  const observe = (world: World): void => {
    const note = (): void => {
      last = world.now;
    };
    world.observers.push({
      serving: note,
      changed: ({ kind, before, after }) => (!after || (kind === 'Node' && !before)) && note(),
    });
  };
  const trial = stage.play([action], { limit, observe });
  return { trial, duration: last - stage.world.now };
}

export interface MaintenanceDrill extends Drill {
  /** Each run is played once, however often it is asked for. */
  played(stage: Stage): Played;
}

/** As a drill, it is weighed and its fixes are verified like those of any other. */
export function drillOf(maintenance: Maintenance): MaintenanceDrill {
  const plays = memoize((_arrival: Trial): { played?: Played; observations?: Observation[] } => ({}));
  function played(stage: Stage): Played {
    const known = plays(stage.arrival);
    known.played ??= playOn(stage, maintenance);
    return known.played;
  }
  return {
    name: maintenance.title,
    rules: ALL_RULES,
    concerns: isTenant,
    played,
    *run(stage): Iterable<Observation> {
      const { trial } = played(stage);
      const known = plays(stage.arrival);
      known.observations ??= [
        ...maintenance.observe(trial, (action) => stage.play([action], { limit: maintenance.limit })),
        ...outagesIn(trial, {
          ...maintenance.outage,
          severity: () => 'error',
          why: (subject) => whereItRuns(trial, subject),
        }),
        ...stranded(maintenance, trial),
        ...needingNewNodes(trial, 'drain-stranded', maintenance.outage.occasion),
      ];
      yield* known.observations.filter(({ subject }) => stage.concerns(subject));
    },
  };
}
