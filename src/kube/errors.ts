export interface Source {
  readonly file: string;
  readonly line: number;
}

export interface Problem {
  readonly message: string;
  readonly suggestion?: string;
  readonly source?: Source;
  /** The identity of the object at fault, for code that knows no files: the command line looks its source up. */
  readonly object?: string;
  /** The field at fault, within that object. */
  readonly path?: readonly (string | number)[];
}

/** Bad input or usage: exit code 2. */
export class InputError extends Error {
  readonly problems: readonly Problem[];

  constructor(problems: string | Problem | readonly Problem[]) {
    const list: readonly Problem[] = typeof problems === 'string' ? [{ message: problems }] : [problems].flat();
    super(list.map(({ message }) => message).join('\n'));
    this.name = 'InputError';
    this.problems = list;
  }
}

/** The question was sound but could not be answered, as with a cluster out of reach: exit code 3. */
export class UnansweredError extends Error {
  override name = 'UnansweredError';
}
