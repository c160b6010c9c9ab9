import { readFile } from 'node:fs/promises';
import { diffLines } from 'diff';
import { listed } from '../../collections/words.ts';
import { InputError } from '../../kube/errors.ts';
import { decode, encode } from '../reading/encoding.ts';
import type { SourceFile } from '../reading/origin.ts';
import { writeAtomically } from './write-atomically.ts';

export interface ChangedFile {
  readonly file: string;
  /** Empty for a file that is to be made. */
  readonly before: string;
  readonly after: string;
  write(): Promise<void>;
}

/** What a byte that is no text reads as. */
export const UNDECODED = '\ufffd';

/** The new text as UTF-8, in which the lines that stay keep their very bytes: a Latin-1 comment, for one. */
function withLinesKept(bytes: Buffer, after: string): Buffer | undefined {
  const before = bytes.toString();
  if (!before.includes(UNDECODED)) return Buffer.from(after);
  const oldLines = bytes.toString('latin1').split(/(?<=\n)/);
  const parts: Buffer[] = [];
  for (const { added, removed, count, value } of diffLines(before, after)) {
    if (added && value.includes(UNDECODED)) return undefined;
    const part = added ? Buffer.from(value) : Buffer.from(oldLines.splice(0, count).join(''), 'latin1');
    if (!removed) parts.push(part);
  }
  return Buffer.concat(parts);
}

/** Undefined if the file cannot take the new text without damage. One that has no bytes yet is made. */
export function changedFile({ name, encoding, bytes }: SourceFile, after: string): ChangedFile | undefined {
  const old = bytes ?? Buffer.alloc(0);
  const content = withLinesKept(old, after);
  // Under a byte order mark, what was no text has been lost in decoding.
  if (!content || encoding.gzip || (encoding.mark && after.includes(UNDECODED))) return undefined;
  const write = async (): Promise<void> => {
    const stored = await readFile(name).catch(() => Buffer.alloc(0));
    if (!decode(name, stored).bytes.equals(old))
      throw new InputError({
        message: `${name} has changed since it was read, and was left alone`,
        suggestion: 'Run the command again.',
      });
    await writeAtomically(name, encode(content, encoding));
  };
  return { file: name, before: old.toString(), after, write };
}

/** Writes the files in turn. If one fails, the error tells which were written and which were not. */
export async function writeFiles(changed: readonly ChangedFile[]): Promise<void> {
  const names = (files: readonly ChangedFile[]): string =>
    listed(
      files.map(({ file }) => file),
      files.length,
    );
  for (const [index, file] of changed.entries()) {
    await file.write().catch((error: unknown) => {
      if (!(error instanceof InputError) || changed.length === 1) throw error;
      const made = index === 0 ? 'No file was written.' : `Written: ${names(changed.slice(0, index))}.`;
      throw new InputError({
        message: error.message,
        suggestion: `${made} Not written: ${names(changed.slice(index))}.`,
      });
    });
  }
}
