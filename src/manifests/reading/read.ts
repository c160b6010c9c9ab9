import { listed } from '../../collections/words.ts';
import { InputError, type Problem } from '../../kube/errors.ts';
import { LIMITS } from '../limits.ts';
import type { Fault } from '../validating/check.ts';
import type { Collection } from './collection.ts';
import { DocumentReader } from './documents.ts';
import { decode } from './encoding.ts';
import type { Origin, SourceFile } from './origin.ts';
import { type Source, STDIN, sourcesAt } from './sources.ts';
import { textOf } from './spans.ts';

export interface ReadOptions {
  readonly paths: readonly string[];
  readonly recursive: boolean;
  /** An empty List is an answer when it comes from `kubectl get`, but is nothing to apply. */
  readonly allowEmptyList: boolean;
  progress(text: string): void;
}

const KEPT_BYTES = 256 * 1024 ** 2;
const OBJECTS_BETWEEN_PROGRESS = 500;
/** A few are enough to say that a file holds something else. */
const MOST_FOREIGN = 3;
const SNIFFED_BYTES = 1024 ** 2;

/** Whether a file that cannot be parsed was meant as a manifest. */
export function looksLikeManifest(bytes: Buffer): boolean {
  const text = textOf(bytes, { start: 0, end: SNIFFED_BYTES });
  return /^apiVersion:/im.test(text)
    ? /^(?:kind|items|metadata):/im.test(text)
    : /^kind:|"apiVersion"\s*:/im.test(text);
}

/** Reads files into a collection, which also gathers every problem. */
class Reader {
  readonly skipped: string[] = [];
  /** For each file on disk that has been read, whether it held anything. */
  private readonly done = new Map<string, boolean>();

  constructor(
    private readonly collection: Collection,
    private readonly options: ReadOptions,
  ) {}

  async argument(name: string, find: () => Promise<Source[]>): Promise<void> {
    const { problems } = this.collection;
    const before = problems.length;
    let found = false;
    for (const source of (await this.attempt(find)) ?? []) {
      const holds = this.done.get(source.realPath ?? '') ?? (await this.attempt(() => this.file(source))) ?? false;
      if (source.realPath) this.done.set(source.realPath, holds);
      found ||= holds;
    }
    if (!found && problems.length === before) problems.push(await this.nothingIn(name));
  }

  private async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      // A collection throws its own problems when it can hold no more.
      if (!(error instanceof InputError) || error.problems[0] === this.collection.problems[0]) throw error;
      this.collection.problems.push(...error.problems);
      return undefined;
    }
  }

  private async file(source: Source): Promise<boolean> {
    const { name, inFolder, realPath } = source;
    const { bytes, encoding } = decode(name, await source.read());
    const file: SourceFile = { name, onDisk: realPath !== undefined, encoding, bytes };
    const documents = new DocumentReader(file, bytes);
    const { collection, options } = this;
    if (!file.onDisk) collection.streams.push(file);
    const earlierProblems = collection.problems.length;
    const foreign: { fault: Fault; origin: Origin }[] = [];
    let objects = 0;
    documents.read(
      ({ value, origin }) => {
        const fault = collection.add(value, origin);
        if (fault && foreign.length < LIMITS.problems) foreign.push({ fault, origin });
        if (!fault && ++objects % OBJECTS_BETWEEN_PROGRESS === 0)
          options.progress(`Reading ${name}: ${Math.floor((100 * origin.span.end) / bytes.length)}%`);
      },
      () => foreign.length >= LIMITS.problems,
    );
    const somethingElse = inFolder && objects === 0 && (documents.problems.length === 0 || !looksLikeManifest(bytes));
    if (!somethingElse) {
      for (const { fault, origin } of foreign.slice(0, MOST_FOREIGN)) collection.report(undefined, [fault], origin);
      const problems = [...collection.problems.splice(earlierProblems), ...documents.problems];
      collection.problems.push(...problems.sort((a, b) => (a.source?.line ?? 0) - (b.source?.line ?? 0)));
      collection.warnings.push(...documents.warnings.slice(0, LIMITS.problems));
    } else if (documents.problems.length + foreign.length > 0) this.skipped.push(name);
    if (bytes.length > KEPT_BYTES) file.bytes = undefined;
    return objects > 0 || (documents.holdsList && options.allowEmptyList);
  }

  private async nothingIn(name: string): Promise<Problem> {
    const message = `${name === '-' ? STDIN : name} holds no Kubernetes object`;
    const deeper = name === '-' || this.options.recursive ? [] : await sourcesAt(name, true).catch(() => []);
    if (deeper.some(({ inFolder, realPath = '' }) => inFolder && !this.done.has(realPath)))
      return { message, suggestion: 'Add -R to read its subfolders.' };
    return { message, suggestion: 'If a command such as helm template made it, that command may have failed.' };
  }
}

/** Reads all that the options name. What is wrong is left in the collection, so that all of it can be told at once. */
export async function readInto(collection: Collection, options: ReadOptions): Promise<void> {
  const reader = new Reader(collection, options);
  for (const path of options.paths) await reader.argument(path, () => sourcesAt(path, options.recursive));
  if (collection.holdsOwnKinds) collection.checkOwnKinds((await import('../validating/own-kinds.ts')).ownKindFaults);
  const { skipped } = reader;
  if (skipped.length === 0) return;
  collection.warnings.unshift({
    message: `skipped ${listed(skipped, 10)}, which ${skipped.length === 1 ? 'holds' : 'hold'} no Kubernetes object`,
  });
}
