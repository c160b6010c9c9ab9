import { listed } from '../collections/words.ts';
import { InputError } from '../kube/errors.ts';
import type { InputOptions } from './input-options.ts';
import { chosen, readSubjects, type Subject } from './subjects.ts';

export { type InputOptions, withInputOptions } from './input-options.ts';
export { withSources } from './problems.ts';

/** For the commands that answer about one cluster. Charts and overlays that are each named go into it together. */
export async function readInputs(options: InputOptions): Promise<Subject> {
  const subjects = chosen(await readSubjects(options), options.environment);
  const [first] = subjects as [Subject];
  if (subjects.length === 1) return first;
  const environments = subjects.flatMap(({ rendered }) => rendered?.environment ?? []);
  if (first.rendered && environments.every(({ isNamed }) => isNamed || options.environment)) {
    const { joined } = await import('./rendering.ts');
    return { ...first, inputs: first.rendered.inputsOf(joined(environments)) };
  }
  throw new InputError({
    message: `the input has ${subjects.length} environments: ${listed(
      subjects.map(({ name = '' }) => name),
      20,
    )}`,
    suggestion: 'Choose one with --environment.',
  });
}
