import { dirname, join, resolve } from 'node:path';
import { ancestorsOf, isWithin, OutsideError } from '../manifests/reading/repository.ts';
import { remotesOf } from './files/git.ts';
import type { Tree } from './files/tree.ts';
import { withoutCredentials } from './helm/pull.ts';
import { type Manifest, NotRendered } from './manifest.ts';

/** `host/owner/name`, whichever protocol the address is written for. Undefined for a clone of a local folder. */
function normalized(address: string): string | undefined {
  const [, host, path] =
    /^(?:\w+:\/\/)?(?:[^@/]+@)?(\w[\w.-]+)(?::\d+\/|[:/])(?!\/)(.+?)(?:\.git)?\/*$/.exec(address) ?? [];
  return host && `${host}/${path}`.toLowerCase();
}

/** A GitOps object gives paths from the top of its repository, which may be a folder within the one that we are in. */
function topsFor(owner: Manifest, tree: Tree): string[] {
  const folders = ancestorsOf(dirname(resolve(owner.locate().file))).filter((folder) => isWithin(tree.root, folder));
  return [tree.root, ...folders.reverse()];
}

/** The top folder from which this path of the repository leads somewhere. */
function topOf(path: string, owner: Manifest, tree: Tree): string | undefined {
  if (!isWithin(tree.root, join(tree.root, path))) throw new OutsideError(join(tree.root, path));
  return topsFor(owner, tree).find((top) => tree.entry(join(top, path)));
}

export interface GitSource {
  /** Undefined where it is known to be this repository. */
  readonly address: string | undefined;
  /** Addresses of this repository beside its git remotes. */
  readonly aliases?: readonly string[];
  /** Every repository has a top folder, so that one tells nothing, unless this is set. */
  readonly isLikelyOwn?: boolean;
}

/**
 * The top folder of the repository that a source names, in which `path` exists. An address is taken for this repository
 * if a remote has the same name, as a fork or a mirror does. With no remote, all that tells is whether the path is here.
 */
export function localTop(
  { address, aliases = [], isLikelyOwn }: GitSource,
  path: string,
  owner: Manifest,
  tree: Tree,
): string {
  const nameIn = (other: string): string[] => normalized(other)?.split('/').slice(-1) ?? [];
  const ownNames = [...remotesOf(tree.root), ...aliases].flatMap(nameIn);
  const isOwn = address === undefined || ownNames.includes(nameIn(address)[0] ?? '');
  const mayBeOwn = ownNames.length === 0 && (isLikelyOwn || resolve(tree.root, `./${path}`) !== tree.root);
  const top = isOwn || mayBeOwn ? topOf(path, owner, tree) : undefined;
  if (top) return top;
  throw new NotRendered(
    isOwn
      ? `there is no ${path} in this repository`
      : `it deploys ${path} from another repository, ${withoutCredentials(address)}`,
  );
}
