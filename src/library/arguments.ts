import { nearMiss } from '../collections/near-miss.ts';
import { listed } from '../collections/words.ts';
import { isRule, RULES } from '../drills/rules.ts';
import { InputError } from '../kube/errors.ts';
import type { Inputs } from '../kube/inputs.ts';
import { isJsonObject } from '../kube/json.ts';
import { LIMITS } from '../manifests/limits.ts';
import { prepareObjects } from '../manifests/reading/objects.ts';
import { openSnapshot } from '../manifests/snapshot-format.ts';
import { uncomparedValues } from '../manifests/uncompared.ts';
import type { CheckOptions, Options, SimulateOptions } from './types.ts';

type OptionName = keyof CheckOptions | keyof SimulateOptions;

interface Requirement {
  readonly words: string;
  isMet(value: unknown): boolean;
}

function wholeNumber(least: number, most: number): Requirement {
  return {
    words: `a whole number from ${least} to ${most}`,
    isMet: (value) => typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most,
  };
}

const NAME: Requirement = { words: 'a name', isMet: (value) => typeof value === 'string' && value !== '' };
const COMMON: readonly OptionName[] = ['existing', 'nodes', 'namespace', 'seed'];
/** JavaScript callers have no compiler to hold them to the types. */
const REQUIREMENTS: Readonly<Record<OptionName, Requirement>> = {
  existing: { words: 'an array of objects', isMet: Array.isArray },
  nodes: wholeNumber(1, LIMITS.builtInNodes),
  namespace: NAME,
  seed: wholeNumber(0, LIMITS.seed),
  runs: wholeNumber(1, LIMITS.runs),
  rules: {
    words: `an array of some of ${Object.keys(RULES).join(', ')}`,
    isMet: (value) => Array.isArray(value) && value.length > 0 && value.every(isRule),
  },
  fixes: {
    words: 'none, errors or warnings',
    isMet: (value) => value === 'none' || value === 'errors' || value === 'warnings',
  },
  scenario: NAME,
};

function checkOptions(options: unknown, names: readonly OptionName[]): void {
  if (!isJsonObject(options)) throw new InputError('the options must be an object');
  for (const [key, value] of Object.entries(options)) {
    const name = names.find((known) => known === key);
    if (!name) {
      const meant = nearMiss(key, names);
      const suggestion = meant ? `Did you mean ${meant}?` : `The options are ${listed(names, names.length)}.`;
      throw new InputError({ message: `there is no option ${key}`, suggestion });
    }
    const { words, isMet } = REQUIREMENTS[name];
    if (value !== undefined && !isMet(value)) throw new InputError(`the option ${name} must be ${words}`);
  }
}

/** Checks a call's arguments as the command line checks its own. `more` names the options beyond the common ones. */
export function inputsFrom(objects: readonly object[], options: Options, more: readonly OptionName[] = []): Inputs {
  if (!Array.isArray(objects)) throw new InputError('the objects must be an array');
  checkOptions(options, [...COMMON, ...more]);
  const { existing = [], namespace = 'default', nodes } = options;
  const applied = prepareObjects(objects, namespace);
  const saved = prepareObjects(existing, namespace, { existing: true });
  // A test of a chart that came out empty must not pass.
  if (applied.given + saved.given === 0) throw new InputError('there is no Kubernetes object in the input');
  const cluster = openSnapshot(saved.objects);
  const notModelled = [
    ...(cluster.notModelled ?? []),
    ...saved.notModelled,
    ...uncomparedValues(cluster, applied.objects),
    ...applied.notModelled,
  ];
  return { ...cluster, applied: applied.objects, builtInNodes: nodes, notModelled };
}
