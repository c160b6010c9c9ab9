import { execFileSync } from 'node:child_process';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../../kube/errors.ts';
import { ancestorsOf, isWithin, workTreeOf } from '../../manifests/reading/repository.ts';
import { DISK, type Entry, type Store } from './store.ts';

const MODES = { link: '120000', submodule: '160000', folder: '040000' } as const;

/** Only commands that read are run, and they may not even refresh the index. */
function git(root: string, ...args: string[]): Buffer {
  const flags = ['--no-optional-locks', '-c', 'core.fsmonitor=false'];
  return execFileSync('git', [...flags, ...args], { cwd: root, maxBuffer: 2 ** 30, stdio: ['ignore', 'pipe', 'pipe'] });
}

function records(output: Buffer): string[] {
  return output.toString().split('\0').filter(Boolean);
}

const remotes = new Map<string, string[]>();

/** The addresses that the repository was cloned from or is pushed to. */
export function remotesOf(root: string): string[] {
  if (!remotes.has(root)) {
    try {
      const entries = records(git(root, 'config', '--local', '-z', '--get-regexp', '^remote\\..*\\.url$'));
      remotes.set(
        root,
        entries.map((entry) => entry.slice(entry.indexOf('\n') + 1)),
      );
    } catch {
      // It has no remote, or is no git repository, or git is not installed.
      remotes.set(root, []);
    }
  }
  return remotes.get(root) ?? [];
}

function treeAt(root: string, revision: string): string {
  try {
    return git(root, 'rev-parse', '--verify', '--end-of-options', `${revision}^{tree}`).toString().trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT')
      throw new InputError({ message: '--base needs git', suggestion: 'Install it: https://git-scm.com/downloads' });
    throw new InputError({
      message: `git knows no revision ${revision}`,
      suggestion: 'In a shallow clone, fetch it first: git fetch --depth=1 origin BRANCH, then --base FETCH_HEAD.',
    });
  }
}

/** The files as a revision has them, of the repository that holds `path`. Nothing is checked out. */
export function revisionStore(path: string, revision: string): Store {
  const root = workTreeOf(path);
  if (!root) throw new InputError('--base needs inputs that are in a git repository');
  const tree = treeAt(root, revision);
  const paths = (...args: string[]): Set<string> =>
    new Set(records(git(root, ...args)).map((name) => join(root, name.replace(/\/$/, ''))));
  const changed = paths('diff-index', '--name-only', '-z', tree);
  // Neither has a past in this repository: what git ignores, such as a chart's downloaded dependencies, and submodules.
  const timeless = paths('ls-files', '--others', '--ignored', '--exclude-standard', '--directory', '-z');
  const blobs = new Map<string, { mode: string; id: string; size: number }>();
  for (const record of records(git(root, 'ls-tree', '-r', '-t', '-l', '-z', tree))) {
    const tab = record.indexOf('\t');
    const [mode = '', , id = '', size] = record.slice(0, tab).split(/ +/);
    const file = join(root, record.slice(tab + 1));
    if (mode === MODES.submodule) timeless.add(file);
    else blobs.set(file, { mode, id, size: Number(size) });
  }
  const children = new Map<string, Set<string>>();
  for (const file of [...blobs.keys(), ...timeless])
    children.set(dirname(file), (children.get(dirname(file)) ?? new Set()).add(basename(file)));

  const isOnDisk = (file: string): boolean =>
    !isWithin(root, file) || (!blobs.has(file) && ancestorsOf(file).some((above) => timeless.has(above)));
  const content = (file: string): Buffer => git(root, 'cat-file', 'blob', blobs.get(file)?.id ?? '');
  return {
    entry(file): Entry | undefined {
      if (file === root || isOnDisk(file)) return DISK.entry(file);
      const blob = blobs.get(file);
      if (blob?.mode === MODES.link) return { is: 'link', target: content(file).toString() };
      return blob?.mode === MODES.folder ? { is: 'folder' } : blob && { is: 'file', size: blob.size };
    },
    names: (folder) => (isOnDisk(folder) ? DISK.names(folder) : [...(children.get(folder) ?? [])]),
    read: (file) => (blobs.has(file) && (changed.has(file) || !DISK.entry(file)) ? content(file) : DISK.read(file)),
  };
}
