import { memoize, unique } from '../../collections/lists.ts';
import type { Identity } from '../../kube/identity.ts';
import { type Progress, reportProgress } from '../../simulator/progress.ts';
import type { World } from '../../simulator/world.ts';
import type { Drill, Fault, Observation } from '../drill.ts';
import { drillsFor } from '../index.ts';
import { isWorse, type Rule, type Severity } from '../rules.ts';
import { type Recorded, recordOf } from './record.ts';
import type { Stage } from './stage.ts';
import { isFirstDeploy } from './trial.ts';

/** One rule and subject, over all runs. */
export interface Found {
  /** The worst that was seen, and of those the first. */
  readonly observation: Recorded;
  readonly drill: Drill;
  readonly stage: Stage;
  /** All the runs that were examined, of which `stage` is one. */
  readonly runs: readonly Stage[];
  /** Every drill that saw it. */
  readonly drills: ReadonlySet<Drill>;
  /** In how many unsteered runs it was seen. */
  readonly failed: number;
  /** It was seen of a few workloads, which stand for a crowd of like ones. */
  readonly standsForAll?: boolean;
}

export interface ExamineOptions {
  /** In place of those that `check` runs. */
  readonly drills?: readonly Drill[];
  /** By default, all. */
  readonly rules?: ReadonlySet<Rule>;
  readonly progress?: Progress;
}

export function keyOfObservation({ rule, subject }: Pick<Fault, 'rule' | 'subject'>): string {
  return `${rule} ${subject}`;
}

function* observationsIn(
  runs: readonly Stage[],
  { rules, progress, drills = drillsFor(rules) }: ExamineOptions,
): Iterable<{ observation: Observation; drill: Drill; stage: Stage }> {
  for (const [run, stage] of runs.entries())
    for (const drill of drills) {
      let trials = 0;
      const report = (world: World): void => {
        const doing = `run ${run + 1} of ${runs.length}, ${drill.name} drill ${++trials}`;
        progress?.(doing);
        reportProgress(world, progress, doing);
      };
      for (const observation of drill.run(progress ? stage.reporting(report) : stage))
        if (rules?.has(observation.rule) ?? true) yield { observation, drill, stage };
    }
}

/** Runs the drills on every stage, and gives one entry for each rule and subject. */
export function examine(runs: readonly Stage[], options: ExamineOptions = {}): Found[] {
  const found = new Map<string, Found>();
  const lastSeenOn = new Map<string, Stage>();
  for (const { observation, drill, stage } of observationsIn(runs, options)) {
    const key = keyOfObservation(observation);
    const known = found.get(key);
    const failed = (known?.failed ?? 0) + (lastSeenOn.get(key) === stage || stage.steered ? 0 : 1);
    const drills = new Set([...(known?.drills ?? []), drill]);
    lastSeenOn.set(key, stage);
    const keeps = known && !isWorse(observation.severity, known.observation.severity);
    const worst = keeps ? known : { observation: recordOf(observation, stage), drill, stage, runs };
    found.set(key, { ...worst, failed, drills });
  }
  return [...found.values()];
}

/** How bad the faults of these rules get, where nothing else about them is wanted. */
export function severitiesIn(
  runs: readonly Stage[],
  rules: ReadonlySet<Rule>,
  keyOf: (observation: Observation, drill: Drill) => string,
): Map<string, Severity> {
  const worst = new Map<string, Severity>();
  for (const { observation, drill } of observationsIn(runs, { rules })) {
    const key = keyOf(observation, drill);
    const known = worst.get(key);
    if (!known || isWorse(observation.severity, known)) worst.set(key, observation.severity);
  }
  return worst;
}

/** What the finding's drill shows of the same rule and subject on this stage. */
export function recurrence({ drill, observation }: Found, stage: Stage): Observation | undefined {
  for (const other of drill.run(stage)) if (keyOfObservation(other) === keyOfObservation(observation)) return other;
  return undefined;
}

/**
 * The workloads to drill in order to see a finding again. Mostly that is its subject alone. A bystander, which goes
 * down when another workload rolls out or another node is drained, needs those that its trial disturbed.
 */
export const focusOf = memoize((found: Found): readonly Identity[] => {
  const { subject, related = [], script } = found.observation;
  if (isFirstDeploy(script) || recurrence(found, found.stage.focusedOn([subject]))) return [subject];
  return unique([subject, ...related, ...found.stage.replay(script).log.touched()]);
});
