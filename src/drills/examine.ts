import type { Plan } from '../simulator/loading/plan.ts';
import type { Progress } from '../simulator/progress.ts';
import { reportProgress } from '../simulator/progress.ts';
import type { World } from '../simulator/world.ts';
import type { Drill, Observation } from './drill.ts';
import { DRILLS } from './index.ts';
import { isWorse, type Rule } from './rules.ts';
import { type Order, Stage } from './stage.ts';

/** One rule and subject, over all runs. */
export interface Found {
  /** The worst that was seen, and of those the first. */
  readonly observation: Observation;
  readonly drill: Drill;
  readonly stage: Stage;
  /** In how many unsteered runs it was seen. */
  readonly failed: number;
}

export interface ExamineOptions {
  /** By default, all. */
  readonly rules?: ReadonlySet<Rule>;
  readonly progress?: Progress;
}

/** Above this many pods one run is the default, and none is steered. */
export const SMALL_CLUSTER = 1000;
const DEFAULT_RUNS = 8;

export function keyOfObservation({ rule, subject }: Pick<Observation, 'rule' | 'subject'>): string {
  return `${rule} ${subject}`;
}

/** The cluster deployed in each unsteered order, and for a small one once more with ties steered towards piling up. */
export function deployRuns(plan: Plan, seed: number, runs?: number, progress?: Progress): Stage[] {
  const deploy = (order: Order): Stage => Stage.deploy(plan, order, progress);
  const first = deploy({ seed });
  const small = first.world.view.count('Pod') <= SMALL_CLUSTER;
  const others = Array.from({ length: (runs ?? (small ? DEFAULT_RUNS : 1)) - 1 }, (_, i) =>
    deploy({ seed: (seed + i + 1) % 2 ** 31 }),
  );
  return [first, ...others, ...(small ? [deploy({ seed, ties: { together: true } })] : [])];
}

/** Runs the drills on every stage, and gives one entry for each rule and subject. */
export function examine(stages: readonly Stage[], { rules, progress }: ExamineOptions = {}): Found[] {
  const found = new Map<string, Found>();
  for (const [run, stage] of stages.entries()) {
    const seen = new Set<string>();
    for (const drill of DRILLS.filter((each) => each.rules.some((rule) => rules?.has(rule) ?? true))) {
      let trials = 0;
      const report = (world: World): void => {
        const doing = `run ${run + 1} of ${stages.length}, ${drill.name} drill ${++trials}`;
        progress?.(doing);
        reportProgress(world, progress, doing);
      };
      const watched = progress ? stage.reporting(report) : stage;
      for (const observation of drill.run(watched)) {
        if (rules && !rules.has(observation.rule)) continue;
        const key = keyOfObservation(observation);
        const known = found.get(key);
        const failed = (known?.failed ?? 0) + (seen.has(key) || stage.steered ? 0 : 1);
        seen.add(key);
        const keeps = known && !isWorse(observation.severity, known.observation.severity);
        found.set(key, keeps ? { ...known, failed } : { observation, drill, stage, failed });
      }
    }
  }
  return [...found.values()];
}
