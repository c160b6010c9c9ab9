import { check as checkInputs } from './answers/check.ts';
import { explain as explainInputs } from './answers/explain.ts';
import { place as placeInputs } from './answers/place.ts';
import { simulate as simulateInputs, withoutSecrets } from './answers/simulate.ts';
import { InputError } from './kube/errors.ts';
import { inputsFrom } from './library/arguments.ts';
import type {
  CheckOptions,
  CheckResult,
  ExplainResult,
  Options,
  PlaceResult,
  SimulateOptions,
  SimulateResult,
} from './library/types.ts';

export * from './library/types.ts';
export { InputError };

/** What `-o json` prints, and the caller's own to change: the engine's objects are shared between calls. */
function asJson<T>(result: T): T {
  return JSON.parse(JSON.stringify(result));
}

/** Runs every drill on the objects, and reports what breaks. Throws `InputError` for bad input. */
export function check(objects: readonly object[], options: CheckOptions = {}): CheckResult {
  const inputs = inputsFrom(objects, options, ['runs', 'rules', 'fixes', 'effort']);
  const { seed, runs, rules, fixes, effort } = options;
  return asJson(checkInputs(inputs, { seed, runs, rules, fixes, effort }));
}

/** Deploys the objects, and tells where every pod lands and what stays Pending. */
export function place(objects: readonly object[], options: Options = {}): PlaceResult {
  return asJson(placeInputs(inputsFrom(objects, options), { seed: options.seed }));
}

/** One pod's verdict on every node. For a `target` such as `deployment/web`, that is its first Pending pod, or else one more replica. */
export function explain(objects: readonly object[], target: string, options: Options = {}): ExplainResult {
  if (typeof target !== 'string') throw new InputError('the target must be KIND/NAME, such as deploy/web');
  const inputs = inputsFrom(objects, options);
  return asJson(explainInputs(inputs, { target, namespace: options.namespace, seed: options.seed }));
}

/** Plays the Scenario that is among the objects, in virtual time. */
export function simulate(objects: readonly object[], options: SimulateOptions = {}): SimulateResult {
  const inputs = inputsFrom(objects, options, ['scenario']);
  return asJson(withoutSecrets(simulateInputs(inputs, { seed: options.seed, scenario: options.scenario })));
}
