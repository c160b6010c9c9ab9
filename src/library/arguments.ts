import { z } from 'zod';
import { nearMiss } from '../collections/near-miss.ts';
import { listed } from '../collections/words.ts';
import { ALL_RULES } from '../drills/rules.ts';
import { InputError } from '../kube/errors.ts';
import { isModelled, MODELLED_VERSIONS, parseVersion } from '../kube/features.ts';
import type { Inputs } from '../kube/inputs.ts';
import { versionOf } from '../kube/platform.ts';
import { PROVIDER_NAMES } from '../kube/providers.ts';
import { LIMITS } from '../manifests/limits.ts';
import { prepareObjects } from '../manifests/reading/objects.ts';
import { openSnapshot } from '../manifests/snapshot-format.ts';
import { uncomparedValues } from '../manifests/uncompared.ts';
import type { CheckOptions, Options, SimulateOptions } from './types.ts';

type OptionName = keyof CheckOptions | keyof SimulateOptions;

function wholeNumber(least: number, most: number): z.ZodType {
  return z.int(`a whole number from ${least} to ${most}`).min(least).max(most);
}

const NAME = z.string('a name').min(1);
const SOME_RULES = `an array of some of ${ALL_RULES.join(', ')}`;
const COMMON: readonly OptionName[] = ['existing', 'nodes', 'namespace', 'seed', 'provider', 'kubernetesVersion'];
/** JavaScript callers have no compiler to hold them to the types. Each message continues "must be". */
const SCHEMAS: Readonly<Record<OptionName, z.ZodType>> = {
  existing: z.custom(Array.isArray, 'an array of objects'),
  nodes: wholeNumber(1, LIMITS.builtInNodes),
  namespace: NAME,
  seed: wholeNumber(0, LIMITS.seed),
  runs: wholeNumber(1, LIMITS.runs),
  rules: z.array(z.enum(ALL_RULES, SOME_RULES), SOME_RULES).min(1),
  fixes: z.enum(['none', 'errors', 'warnings', 'notes'], 'none, errors, warnings or notes'),
  effort: z.enum(['auto', 'full'], 'auto or full'),
  scenario: NAME,
  provider: z.enum(PROVIDER_NAMES, listed(PROVIDER_NAMES, PROVIDER_NAMES.length, 'or')),
  kubernetesVersion: z.custom(
    (text) => isModelled(parseVersion(typeof text === 'string' ? text : '') ?? { minor: 0 }),
    `a version from ${MODELLED_VERSIONS}`,
  ),
};

function checkOptions(options: unknown, names: readonly OptionName[]): void {
  const shape = Object.fromEntries(names.map((name) => [name, SCHEMAS[name].optional()]));
  const [issue] = z.strictObject(shape).safeParse(options).error?.issues ?? [];
  if (issue?.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const meant = nearMiss(key, names);
    const suggestion = meant ? `Did you mean ${meant}?` : `The options are ${listed(names, names.length)}.`;
    throw new InputError({ message: `there is no option ${key}`, suggestion });
  }
  if (issue?.path.length === 0) throw new InputError('the options must be an object');
  if (issue) throw new InputError(`the option ${String(issue.path[0])} must be ${issue.message}`);
}

/** Checks a call's arguments as the command line checks its own. `more` names the options beyond the common ones. */
export function inputsFrom(objects: readonly object[], options: Options, more: readonly OptionName[] = []): Inputs {
  if (!Array.isArray(objects)) throw new InputError('the objects must be an array');
  checkOptions(options, [...COMMON, ...more]);
  const { existing = [], namespace = 'default', nodes, provider } = options;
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
  const kubernetesVersion = parseVersion(options.kubernetesVersion);
  const inputs = {
    ...cluster,
    applied: applied.objects,
    builtInNodes: nodes,
    provider,
    kubernetesVersion,
    notModelled,
  };
  const misfits = applied.problemsUnder(versionOf(inputs));
  if (misfits.length > 0) throw new InputError(misfits);
  return inputs;
}
