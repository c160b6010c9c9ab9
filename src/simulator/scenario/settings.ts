import { parseDuration } from '../../kube/time.ts';
import { DEFAULT_BEHAVIOUR, DEFAULT_CLUSTER, DEFAULT_SEED, DEFAULT_TIMINGS, type Settings } from '../settings.ts';
import type { ScenarioSpec } from './schema.ts';

/** A duration that the schema has passed, in milliseconds. */
export function millis(text: string | 0 | undefined, fallback = 0): number {
  return text === 'never' ? Number.POSITIVE_INFINITY : (parseDuration(text ?? '') ?? fallback);
}

export function settingsOf(spec: ScenarioSpec, seed = spec.seed ?? DEFAULT_SEED): Settings {
  const pods = (spec.pods ?? []).map(({ startup, shutdown, runFor, ...rest }) => ({
    ...DEFAULT_BEHAVIOUR,
    ...rest,
    startup: millis(startup, DEFAULT_BEHAVIOUR.startup),
    shutdown: millis(shutdown, DEFAULT_BEHAVIOUR.shutdown),
    runFor: millis(runFor, DEFAULT_BEHAVIOUR.runFor),
  }));
  const given = Object.entries(spec.cluster ?? {}).map(([field, value]) => [
    field,
    field in DEFAULT_TIMINGS ? millis(value as string) : value,
  ]);
  return {
    seed,
    ties: spec.ties,
    races: spec.races,
    pods,
    cluster: { ...DEFAULT_CLUSTER, ...Object.fromEntries(given) },
  };
}
