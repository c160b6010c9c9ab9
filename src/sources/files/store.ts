import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { unique } from '../../collections/lists.ts';
import { InputError } from '../../kube/errors.ts';
import { shownPath } from '../../manifests/reading/repository.ts';

export type Entry = { readonly is: 'file'; readonly size: number } | { readonly is: 'folder' } | Link;
type Link = { readonly is: 'link'; readonly target: string };

/** Files by their absolute paths: those on disk, those of a git revision, or either with a fix on top. No link is followed. */
export interface Store {
  entry(path: string): Entry | undefined;
  names(folder: string): string[];
  read(file: string): Buffer;
}

/** New texts for files, by absolute path. */
export type Texts = ReadonlyMap<string, string>;

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new InputError(`cannot read ${shownPath(path)}: ${code === 'EACCES' ? 'permission denied' : code}`);
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

export const DISK: Store = {
  entry(path): Entry | undefined {
    const stats = reading(path, () => statsOf(path));
    if (stats?.isSymbolicLink()) return { is: 'link', target: readlinkSync(path) };
    return stats?.isDirectory() ? { is: 'folder' } : stats?.isFile() ? { is: 'file', size: stats.size } : undefined;
  },
  names: (folder) => reading(folder, () => readdirSync(folder)),
  read: (file) => reading(file, () => readFileSync(file)),
};

/** The store as it would be with these texts written. A new file goes into a folder that exists. */
export function withTexts(store: Store, texts: Texts): Store {
  const bytesOf = (path: string): Buffer => Buffer.from(texts.get(path) ?? '');
  const madeIn = (folder: string): string[] =>
    [...texts.keys()].filter((path) => dirname(path) === folder).map((path) => basename(path));
  return {
    entry: (path) => (texts.has(path) ? { is: 'file', size: bytesOf(path).length } : store.entry(path)),
    names: (folder) => unique([...store.names(folder), ...madeIn(folder)]),
    read: (file) => (texts.has(file) ? bytesOf(file) : store.read(file)),
  };
}
