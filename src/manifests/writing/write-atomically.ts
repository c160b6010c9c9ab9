import { stat, writeFile } from 'node:fs/promises';
import { InputError } from '../../kube/errors.ts';

async function replace(path: string, content: Uint8Array | Iterable<string>): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  // A pipe or a device, such as /dev/stdout, must not be renamed over.
  if (old && !old.isFile()) return writeFile(path, content);
  const { default: writeFileAtomic } = await import('write-file-atomic');
  // The library's own write takes one string, and does not notice when a full disk cuts it short.
  await writeFileAtomic(path, '', { tmpfileCreated: (temporary) => writeFile(temporary, content) });
}

/** Leaves either the old file or the whole new one. Keeps a symbolic link, and the file's mode and owner. */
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
