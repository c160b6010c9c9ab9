import { InputError } from '../../kube/errors.ts';
import { identityOf } from '../../kube/objects.ts';
import { formatDuration, HOUR } from '../../kube/time.ts';
import { settleLimit } from '../deploy.ts';
import type { World } from '../world.ts';
import { END_OF_SCENARIO } from './end.ts';
import type { Scenario, Step } from './schema.ts';
import { millis } from './settings.ts';
import { isOperationFinished, type Operation, takeStep } from './steps.ts';

export interface Played {
  /** One for each step of the Scenario, its repeats together. */
  readonly steps: readonly { readonly outcome: 'done' | 'blocked' }[];
  /** Why the cluster never came to rest, if that is known. */
  readonly restless?: string;
}

interface Occurrence {
  readonly at: number;
  readonly index: number;
  readonly step: Step;
  readonly repeat: number;
}

const MOST_OCCURRENCES = 100_000;

function stepError(scenario: Scenario, index: number, message: string, suggestion?: string): InputError {
  return new InputError({
    message: `step ${index + 1}: ${message}`,
    suggestion,
    object: identityOf(scenario),
    path: ['spec', 'steps', index],
  });
}

function occurrencesOf(scenario: Scenario, until: number | undefined): Occurrence[] {
  const occurrences = (scenario.spec.steps ?? []).flatMap((step, index) => {
    const first = millis(step.at);
    const every = millis(step.every);
    if (until !== undefined && first > until)
      throw stepError(scenario, index, `it comes at ${step.at}, after the end at ${scenario.spec.until}`);
    const fitting =
      every > 0 ? Math.floor(((until ?? Number.POSITIVE_INFINITY) - first) / every) + 1 : (step.count ?? 1);
    const length = Math.min(step.count ?? fitting, fitting);
    if (length > MOST_OCCURRENCES)
      throw stepError(scenario, index, `it repeats more than ${MOST_OCCURRENCES} times`, 'Give it a count.');
    return Array.from({ length }, (_, repeat) => ({ at: first + repeat * every, index, step, repeat }));
  });
  return occurrences.sort((a, b) => a.at - b.at || a.index - b.index);
}

/** Plays the steps on a world whose workloads have just been applied. `beforeFirstStep` is called at that step's time. */
export function play(world: World, scenario: Scenario, beforeFirstStep: () => void): Played {
  const until = scenario.spec.until === undefined ? undefined : millis(scenario.spec.until);
  const operations = (scenario.spec.steps ?? []).map((): Operation[] => []);
  const occurrences = occurrencesOf(scenario, until);
  world.memory(END_OF_SCENARIO).set('', world.start + (until ?? occurrences.at(-1)?.at ?? 0));
  for (const [position, { at, index, step, repeat }] of occurrences.entries()) {
    world.runUntil(world.start + at);
    if (position === 0) beforeFirstStep();
    try {
      operations[index]?.push(...takeStep(world, step, repeat));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw stepError(scenario, index, error.message, error.problems[0]?.suggestion);
    }
  }
  const limit = world.view.count('CronJob') > 0 && world.settings.cluster.cronJobsEnabled ? HOUR : settleLimit(world);
  let restless: string | undefined;
  if (until !== undefined) world.runUntil(world.start + until);
  else if (!world.settle(limit))
    restless = `it was still changing ${formatDuration(limit)} after the last step; give the Scenario an "until"`;
  const steps = operations.map((started) => ({
    outcome: started.every((operation) => isOperationFinished(world, operation))
      ? ('done' as const)
      : ('blocked' as const),
  }));
  return { steps, restless: world.loop ?? restless };
}
