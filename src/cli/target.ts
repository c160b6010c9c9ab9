import { parseTarget } from '../answers/target.ts';

/** Joins kubectl's two spellings, `deploy/web` and `deploy web`, and refuses a bad one before any input is read. */
export function targetFrom(first: string, second: string | undefined): string {
  const target = second === undefined ? first : `${first}/${second}`;
  parseTarget({ target });
  return target;
}
