import { chmod, open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../../kube/errors.ts';

async function replace(path: string, content: Uint8Array | Iterable<string>): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  // A pipe or a device, such as /dev/stdout, must not be renamed over.
  if (old && !old.isFile()) return writeFile(path, content);
  const target = old ? await realpath(path) : path;
  const temporary = join(dirname(target), `.${basename(target)}.${crypto.randomUUID()}`);
  try {
    const file = await open(temporary, 'wx', old?.mode);
    await writeFile(file, content)
      .then(() => file.sync())
      .finally(() => file.close());
    if (old) await chmod(temporary, old.mode);
    await rename(temporary, target);
  } finally {
    await rm(temporary, { force: true });
  }
}

/** Leaves either the old file or the whole new one, whatever happens. Keeps a symbolic link, and the file's mode. */
export async function writeAtomically(path: string, content: Uint8Array | Iterable<string>): Promise<void> {
  try {
    await replace(path, content);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!code) throw error;
    // Node's message goes on to name the temporary file.
    throw new InputError(`cannot write ${path}: ${message.replace(/^\w+: |, \w+( '.*)?$/g, '')}`);
  }
}
