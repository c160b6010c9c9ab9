import { InputError, type Problem } from '../kube/errors.ts';
import { DEFAULT_VERSION, NEWEST_MINOR, type Version } from '../kube/features.ts';
import type { Identity } from '../kube/identity.ts';
import type { Inputs } from '../kube/inputs.ts';
import type { Collection } from '../manifests/reading/collection.ts';
import { sizeProblems } from '../manifests/validating/size.ts';
import { warn } from './output.ts';

const MOST_WARNINGS = 20;

/** A base has the same fault in every overlay, and is told of once. */
const told = new Set<string>();

function printWarnings(warnings: readonly Problem[]): void {
  const lines = warnings
    .map(
      ({ source, message, suggestion }) =>
        `${source ? `${source.file}:${source.line}: ` : ''}${message}${suggestion ? `. ${suggestion}` : ''}`,
    )
    .filter((line) => !told.has(line));
  for (const line of lines) told.add(line);
  for (const line of lines.slice(0, MOST_WARNINGS)) warn(line);
  if (lines.length > MOST_WARNINGS) warn(`and ${lines.length - MOST_WARNINGS} more`);
}

function located(problem: Problem, locate: Inputs['locate']): Problem {
  return problem.source || !problem.object
    ? problem
    : { ...problem, source: locate?.(problem.object as Identity, problem.path) };
}

/** Refuses what was read with every problem at once. */
export function accept(collections: readonly Collection[], { isQuiet = false } = {}): void {
  if (!isQuiet) printWarnings(collections.flatMap(({ warnings }) => warnings));
  const problems = collections.flatMap((collection) => [
    ...collection.problems,
    ...sizeProblems(collection.objects).map((problem) =>
      located(problem, (identity, path) => collection.locate(identity, path)),
    ),
  ]);
  if (problems.length > 0) throw new InputError(problems);
}

/** The same for the fields that only other versions of Kubernetes have, which count as unknown fields. */
export function acceptUnder(version: Version, collection: Collection): void {
  const [problems, { unknownFields }] = [collection.problemsUnder(version), collection.options];
  if (problems.length > 0 && unknownFields === 'error') throw new InputError(problems);
  if (unknownFields === 'warn') printWarnings(problems);
}

/**
 * A repository shows what some cluster runs. If nobody has said which version that has, and it takes a later one than
 * the default to accept the objects, that is the best guess.
 */
export function versionNeededBy(collection: Collection, environment = 'the input'): Version | undefined {
  const [refused] = collection.problemsUnder(DEFAULT_VERSION);
  for (let minor = DEFAULT_VERSION.minor + 1; refused && minor <= NEWEST_MINOR; minor++) {
    if (collection.problemsUnder({ minor }).length > 0) continue;
    const message = `this needs Kubernetes 1.${minor}, so ${environment} is taken to run that`;
    printWarnings([{ message, source: refused.source, suggestion: 'Say which it runs with --kubernetes-version.' }]);
    return { minor };
  }
  return undefined;
}

/** Runs the core, which knows no files, and gives the problems that it throws their file and line. */
export function withSources<T>({ locate }: Pick<Inputs, 'locate'>, answer: () => T): T {
  try {
    return answer();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(error.problems.map((problem) => located(problem, locate)));
  }
}
