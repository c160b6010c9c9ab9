import { dirname, join, relative, resolve, sep } from 'node:path';
import { compareText } from '../../collections/lists.ts';
import { InputError } from '../../kube/errors.ts';
import { decode } from '../../manifests/reading/encoding.ts';
import { isWithin, OutsideError, shownPath } from '../../manifests/reading/repository.ts';
import type { Entry, Store } from './store.ts';

/** As many as Linux follows. */
const MOST_LINKS = 40;
const NEVER_ENTERED = new Set(['.git', 'node_modules']);

/**
 * The files of one repository. It may be a stranger's pull request, so everything is read through here, where nothing
 * outside `root` can be reached. Helm and kustomize see only copies of what was read.
 */
export class Tree {
  /** The files that were read, with links resolved. */
  readonly used = new Set<string>();

  constructor(
    readonly root: string,
    readonly store: Store,
  ) {}

  /** The path without links. */
  real(path: string, links = 0): string {
    if (!isWithin(this.root, path)) throw new OutsideError(path);
    if (links > MOST_LINKS) throw new InputError(`the links at ${shownPath(path)} go round in a circle`);
    const steps = relative(this.root, path).split(sep).filter(Boolean);
    // The credentials of a CI job's checkout are kept there.
    if (steps.includes('.git')) throw new OutsideError(path);
    let reached = this.root;
    for (const [index, step] of steps.entries()) {
      reached = join(reached, step);
      const entry = this.store.entry(reached);
      if (entry?.is === 'folder') continue;
      const rest = steps.slice(index + 1);
      if (entry?.is !== 'link') return join(reached, ...rest);
      const target = resolve(dirname(reached), entry.target, ...rest);
      if (!isWithin(this.root, target)) throw new OutsideError(reached);
      return this.real(target, links + 1);
    }
    return reached;
  }

  entry(path: string): Entry | undefined {
    return this.store.entry(this.real(path));
  }

  isFile(path: string): boolean {
    return this.entry(path)?.is === 'file';
  }

  isFolder(path: string): boolean {
    return this.entry(path)?.is === 'folder';
  }

  read(file: string): Buffer {
    if (!this.isFile(file)) throw new InputError(`cannot read ${shownPath(file)}: there is no such file`);
    const real = this.real(file);
    this.used.add(real);
    return this.store.read(real);
  }

  text(file: string): string {
    return decode(shownPath(file), this.read(file)).bytes.toString();
  }

  /** The paths of what a folder holds, in order of name. Like kubectl, it follows no link to a folder. */
  list(folder: string): { files: string[]; folders: string[] } {
    const real = this.real(folder);
    const names = this.store.names(real).filter((name) => !NEVER_ENTERED.has(name));
    const listing = { files: [] as string[], folders: [] as string[] };
    for (const name of names.sort(compareText)) {
      const kind = this.store.entry(join(real, name))?.is;
      if (kind) listing[kind === 'folder' ? 'folders' : 'files'].push(join(folder, name));
    }
    return listing;
  }

  /** Every file and link below a folder, in the subfolders that `enters` lets in. */
  walk(folder: string, enters: (folder: string) => boolean = () => true): string[] {
    const { files, folders } = this.list(folder);
    return [...files, ...folders.filter(enters).flatMap((inner) => this.walk(inner, enters))];
  }
}
