import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { InputError } from '../../kube/errors.ts';

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** An absolute path, then its folder, and so on to the root of the file system. */
export function ancestorsOf(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestorsOf(dirname(path))];
}

/** The top of the git work tree that holds this absolute path, if one does. */
export function workTreeOf(path: string): string | undefined {
  return ancestorsOf(path).find((folder) => existsSync(join(folder, '.git')));
}

/** An absolute path as reports give it: from the working folder, unless it has little to do with that. */
export function shownPath(path: string): string {
  const here = process.cwd();
  return isWithin(workTreeOf(here) ?? here, path) ? relative(here, path).replaceAll(sep, '/') || '.' : path;
}

/** A path that leads out of the repository, by `..`, from the root of the file system or through a link. */
export class OutsideError extends InputError {
  constructor(path: string) {
    super({
      message: `${shownPath(resolve(path))} leads outside the repository, and is not read`,
      suggestion: 'Move it into the repository.',
    });
  }
}
