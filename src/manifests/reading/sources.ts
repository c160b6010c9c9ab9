import { createReadStream, existsSync } from 'node:fs';
import { open, readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { compareText } from '../../collections/lists.ts';
import { InputError } from '../../kube/errors.ts';
import { inMebibytes, LIMITS } from '../limits.ts';
import { isWithin, OutsideError, workTreeOf } from './repository.ts';

/** Something to read. */
export interface Source {
  readonly name: string;
  /** The same for two names of one file; absent for a stream. */
  readonly realPath?: string;
  /** Found in a folder, where other YAML and JSON may lie too. */
  readonly inFolder: boolean;
  read(): Promise<Buffer>;
}

const NEVER_ENTERED = new Set(['.git', 'node_modules']);
/** One read returns less than 2 GiB. */
const READ_BYTES = 2 ** 30;
const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EACCES: 'permission denied',
};

/** Emacs' locks (.#web.yaml), macOS' attributes (._web.yaml) and .stowage.yaml only look like manifests. */
export function isManifestName(file: string): boolean {
  return /^(?!\.[#_]|\.stowage\.).*\.(?:ya?ml|json)(?:\.gz)?$/is.test(basename(file));
}

function unreadable(name: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (error instanceof InputError) throw error;
    throw new InputError({
      message: `cannot read ${name}: ${CAUSES[error.code ?? ''] ?? error.message}`,
      suggestion: /^https?:\/\//.test(name)
        ? 'Download it first, or pipe it in: curl -L URL | stowage check -f -'
        : undefined,
    });
  };
}

function tooLarge(name: string): InputError {
  return new InputError({
    message: `${name} is larger than ${inMebibytes(LIMITS.fileBytes)}, the limit for one file`,
    suggestion: '`stowage snapshot` saves a cluster in far less space.',
  });
}

async function readStream(name: string, stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LIMITS.fileBytes) throw tooLarge(name);
    chunks.push(chunk);
    // An endless device would take gigabytes to reach the limit, and no text starts with four null bytes.
    if (chunks.length === 1 && size >= 4 && chunk.readUInt32LE() === 0) break;
  }
  return Buffer.concat(chunks);
}

async function readRegularFile(name: string): Promise<Buffer> {
  const handle = await open(name);
  try {
    const { size } = await handle.stat();
    if (size > LIMITS.fileBytes) throw tooLarge(name);
    const bytes = Buffer.allocUnsafe(size);
    let filled = 0;
    while (filled < size) {
      const { bytesRead } = await handle.read(bytes.subarray(filled, filled + READ_BYTES));
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return bytes.subarray(0, filled);
  } finally {
    await handle.close();
  }
}

async function regularFile(name: string, inFolder: boolean): Promise<Source> {
  return { name, realPath: await realpath(name), inFolder, read: () => readRegularFile(name).catch(unreadable(name)) };
}

/** A repository may be a stranger's pull request, whose links could name any file of the machine. */
async function refuseLinkOut(link: string): Promise<void> {
  const root = workTreeOf(await realpath(dirname(link)));
  const target = await realpath(link).catch(unreadable(link));
  if (root && (!isWithin(root, target) || isWithin(join(root, '.git'), target))) throw new OutsideError(link);
}

/** In kubectl's order. Like kubectl, it follows no link to a folder. */
async function filesIn(folder: string, recursive: boolean): Promise<Source[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(unreadable(folder));
  const found: Source[][] = [];
  for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
    const name = join(folder, entry.name);
    if (entry.isDirectory()) {
      if (recursive && !NEVER_ENTERED.has(entry.name)) found.push(await filesIn(name, recursive));
    } else if (isManifestName(name)) {
      if (entry.isSymbolicLink()) await refuseLinkOut(name);
      if ((await stat(name).catch(unreadable(name))).isFile()) found.push([await regularFile(name, true)]);
    }
  }
  return found.flat();
}

export const STDIN = '<stdin>';

/** kubectl takes `-f a.yaml,b.yaml`. */
export function pathsIn(argument: string): string[] {
  return existsSync(argument) ? [argument] : argument.split(',');
}

/** What one `-f` or `--snapshot` names. */
export async function sourcesAt(path: string, recursive: boolean): Promise<Source[]> {
  if (path === '-') return [{ name: STDIN, inFolder: false, read: () => readStream(STDIN, process.stdin) }];
  const parts = pathsIn(path);
  if (parts.length > 1) return (await Promise.all(parts.map((part) => sourcesAt(part, recursive)))).flat();
  const stats = await stat(path).catch(unreadable(path));
  if (stats.isDirectory()) return filesIn(path, recursive);
  if (stats.isFile()) return [await regularFile(path, false)];
  return [
    { name: path, inFolder: false, read: () => readStream(path, createReadStream(path)).catch(unreadable(path)) },
  ];
}
