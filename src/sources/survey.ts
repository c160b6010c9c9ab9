import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, parse, resolve } from 'node:path';
import type { NotModelled } from '../kube/inputs.ts';
import { isWithin, shownPath, workTreeOf } from '../manifests/reading/repository.ts';
import { isManifestName } from '../manifests/reading/sources.ts';
import { CHART_NAME, isChart, isHidden, KUSTOMIZATION_NAMES, kustomizationIn } from './files/layout.ts';
import type { Store } from './files/store.ts';
import { Tree } from './files/tree.ts';

/** What one `-f` or `-k` names. */
export interface Argument {
  readonly is: 'manifests' | 'chart' | 'kustomization' | 'repository';
  readonly path: string;
  /** Nothing outside this folder is read for it. */
  readonly root: string;
}

/** A larger file is a dump of a cluster, and nothing that people keep in a repository. */
const MOST_SNIFFED_BYTES = 8 * 1024 ** 2;
const MANIFEST = /^(?:- |\s*")?apiVersion"?\s*:|[{,]\s*"?apiVersion"?\s*:/im;
const RUNS_PODS = /\b(?:containers|replicas|instances)"?\s*:/;
const GITOPS_GROUP = /apiVersion"?\s*:\s*["']?(?:(?:kustomize|helm)\.toolkit\.fluxcd\.io|argoproj\.io)\//;
const GITOPS_KIND = /kind"?\s*:\s*["']?(Kustomization|HelmRelease|Application|ApplicationSet)\b/g;

function sniff(tree: Tree, file: string): string {
  // A link is looked at only when it is read, which is when it may be refused.
  const entry = isManifestName(file) ? tree.store.entry(file) : undefined;
  return entry?.is === 'file' && entry.size <= MOST_SNIFFED_BYTES ? tree.text(file) : '';
}

/** The kinds of Flux and Argo CD objects that a file seems to hold. */
export function gitOpsKindsIn(tree: Tree, file: string): string[] {
  const text = sniff(tree, file);
  return GITOPS_GROUP.test(text) ? Array.from(text.matchAll(GITOPS_KIND), ([, kind = '']) => kind) : [];
}

function isMarker(file: string): boolean {
  return [CHART_NAME, ...KUSTOMIZATION_NAMES].includes(basename(file));
}

function folderKind(folder: string, tree: Tree, recursive: boolean): Argument['is'] {
  if (isChart(tree, folder)) return 'chart';
  if (kustomizationIn(tree, folder) && !recursive) return 'kustomization';
  const isGitOps = (file: string): boolean => gitOpsKindsIn(tree, file).length > 0;
  const { files } = tree.list(folder);
  if (files.some(isGitOps)) return 'repository';
  const isTop = folder === workTreeOf(folder);
  const hasManifests = files.some((file) => MANIFEST.test(sniff(tree, file)));
  // As with kubectl, a folder of manifests means those alone.
  if (hasManifests && !recursive && !isTop) return 'manifests';
  const below = tree.walk(folder, (inner) => !isHidden(inner));
  return (isTop && !hasManifests) || below.some(isMarker) || below.some(isGitOps) ? 'repository' : 'manifests';
}

export function absolute(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

/** The git work tree. Outside of one, the working folder stands for the repository, or else the folder that was named. */
export function rootFor(path: string, isFolder: boolean): string {
  return workTreeOf(path) ?? (isWithin(process.cwd(), path) ? process.cwd() : isFolder ? path : dirname(path));
}

/** Undefined if there is no such file or folder, as with stdin or a pipe. */
export function survey(given: string, store: Store, recursive: boolean): Argument | undefined {
  if (given === '-' || given.startsWith('/dev/') || /^\/proc\/\w+\/fd\//.test(given)) return undefined;
  const named = absolute(given);
  const path = isMarker(named) ? dirname(named) : named;
  const entry = store.entry(path);
  if (!entry) return undefined;
  const root = rootFor(path, entry.is === 'folder');
  if (entry.is !== 'folder') return { is: path.endsWith('.tgz') ? 'chart' : 'manifests', path, root };
  return { is: folderKind(path, new Tree(root, store), recursive && path === named), path, root };
}

/** What `-k` names. Outside of git nothing marks where its bases may lie, so they may lie anywhere. */
export function surveyKustomization(given: string, store: Store): Argument | undefined {
  const path = absolute(given);
  const root = workTreeOf(path) ?? parse(path).root;
  const tree = new Tree(root, store);
  return tree.isFolder(path) && kustomizationIn(tree, path) ? { is: 'kustomization', path, root } : undefined;
}

/** The subfolders that `-f` without `-R` passes over, though they hold what may make pods. `others` are read anyway. */
export function unreadSubfolders({ path, root }: Argument, store: Store, others: readonly string[]): NotModelled[] {
  const tree = new Tree(root, store);
  const mayMakePods = (file: string): boolean => {
    if (others.some((other) => other !== path && isWithin(other, file))) return false;
    const text = sniff(tree, file);
    return isMarker(file) || (MANIFEST.test(text) && (RUNS_PODS.test(text) || gitOpsKindsIn(tree, file).length > 0));
  };
  const folders = tree.isFolder(path) ? tree.list(path).folders.filter((folder) => !isHidden(folder)) : [];
  return folders
    .filter((folder) => tree.walk(folder, (inner) => !isHidden(inner)).some(mayMakePods))
    .map((folder) => ({
      object: `${shownPath(folder)}/`,
      message: 'a subfolder with workloads, which is read only with -R',
      mayMakePods: true,
    }));
}
