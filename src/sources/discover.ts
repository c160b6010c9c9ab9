import { basename, dirname, join, relative, sep } from 'node:path';
import { compareText, groupBy, unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import { InputError } from '../kube/errors.ts';
import { ancestorsOf, isWithin, shownPath } from '../manifests/reading/repository.ts';
import { isManifestName } from '../manifests/reading/sources.ts';
import { entriesIn, readManifests, readMap } from './files/documents.ts';
import { CHART_NAME, isChart, isHidden, kustomizationIn } from './files/layout.ts';
import type { Store } from './files/store.ts';
import { Tree } from './files/tree.ts';
import { buildAsFlux } from './flux/kustomization.ts';
import { keyOf, textAt } from './manifest.ts';
import { chartRoot, filesRoot, kustomizationRoot, type Root } from './roots.ts';
import { type Argument, gitOpsKindsIn } from './survey.ts';

/** Something in a repository that is an environment, unless something else there deploys it or builds on it. */
interface Candidate {
  readonly root: Root;
  readonly folder: string;
  /** It is deployed by whatever reads all these files. */
  readonly markers: readonly string[];
}

/** Renders a root. What it read counts even if it failed, since a broken overlay still makes its base a base. */
export type Attempt<T> = (root: Root) => Promise<{ used: ReadonlySet<string>; outcome: T | InputError }>;

interface Contents {
  readonly charts: string[];
  readonly kustomizations: string[];
  /** The YAML and JSON files outside of charts. */
  readonly files: string[];
}

function contentsOf(folder: string, tree: Tree): Contents {
  const [charts, kustomizations]: [string[], string[]] = [[], []];
  const enters = (inner: string): boolean => {
    if (isChart(tree, inner)) charts.push(inner);
    else if (kustomizationIn(tree, inner)) kustomizations.push(inner);
    return charts.at(-1) !== inner;
  };
  const files = enters(folder) ? tree.walk(folder, (inner) => !isHidden(inner) && enters(inner)) : [];
  return { charts, kustomizations, files: files.filter(isManifestName) };
}

/** The files of a folder that holds Flux or Argo CD objects. A cluster's folder is read as Flux reads it, in depth. */
function gitOpsCandidate(folder: string, markers: string[], files: readonly string[], tree: Tree): Candidate {
  const name = shownPath(folder);
  const isCluster = basename(dirname(folder)) === 'clusters' || tree.isFolder(join(folder, 'flux-system'));
  const isFlux = markers.some((file) => gitOpsKindsIn(tree, file).includes('Kustomization'));
  const root: Root =
    isCluster && isFlux && folder !== tree.root
      ? { name, top: tree.root, render: (context) => buildAsFlux(folder, context) }
      : filesRoot(
          name,
          files.filter((file) => dirname(file) === folder),
          tree.root,
        );
  return { root, folder, markers };
}

/** The folders that GitOps objects in plain sight name. They are tried last, which spares building them twice. */
function namedFolders(files: readonly string[], tree: Tree): string[] {
  const values = files.flatMap((file) => entriesIn(file, tree.read(file)).entries.map(({ value }) => value));
  const paths = values.flatMap(
    (value) => textAt(value, 'spec', 'path') ?? textAt(value, 'spec', 'source', 'path') ?? [],
  );
  return unique(paths).map((path) => join(tree.root, path));
}

function candidatesIn({ charts, kustomizations, files }: Contents, tree: Tree, namespace: string): Candidate[] {
  const pointers = files.filter((file) => gitOpsKindsIn(tree, file).length > 0);
  const loose = pointers.filter((file) => !kustomizations.includes(dirname(file)));
  const named = namedFolders(pointers, tree);
  const built = kustomizations.flatMap((folder) => {
    const file = kustomizationIn(tree, folder) ?? '';
    return readMap(tree, file).kind === 'Component'
      ? []
      : { root: kustomizationRoot(folder, tree.root), folder, markers: [file] };
  });
  const followed = [...groupBy(loose, (file) => dirname(file))].map(([folder, markers]) =>
    gitOpsCandidate(folder, markers, files, tree),
  );
  const rank = ({ folder }: Candidate): number =>
    1000 *
      Number(
        named.some((other) => other !== tree.root && isWithin(other, folder)) || /[\\/]bases?(?:[\\/]|$)/.test(folder),
      ) +
    folder.split(sep).length;
  const rendered = charts.flatMap((folder) => {
    const markers = [join(folder, CHART_NAME)];
    const isLibrary = /^type:\s*["']?library/m.test(tree.text(join(folder, CHART_NAME)));
    return isLibrary ? [] : { root: chartRoot(folder, tree.root, { namespace }, true), folder, markers };
  });
  return [...[...followed, ...built].sort((a, b) => rank(a) - rank(b)), ...rendered];
}

/**
 * Plain manifests make one environment, unless sibling folders define the same object, as `staging` and `prod` do.
 * Then each such folder makes one, together with the files that have no rival.
 */
function splitByRivals(folder: string, files: readonly string[], tree: Tree): { folder: string; files: string[] }[] {
  const branchOf = (file: string): string =>
    dirname(file) === folder ? folder : join(folder, relative(folder, file).split(sep)[0] ?? '');
  const definitions = files.flatMap((file) =>
    readManifests(tree, file, true).flatMap(({ value }) =>
      value.spec && value.kind !== 'Namespace' && textAt(value, 'metadata', 'name') ? { key: keyOf(value), file } : [],
    ),
  );
  const rivalries = [...groupBy(definitions, ({ key }) => key).values()].filter(
    (group) => unique(group.map(({ file }) => dirname(file))).length > 1,
  );
  const branches = unique(rivalries.flat().map(({ file }) => branchOf(file)));
  if (branches.length === 0) return [{ folder, files: [...files] }];
  const shared = files.filter((file) => !branches.includes(branchOf(file)));
  return branches.flatMap((branch) => {
    const own = files.filter((file) => branchOf(file) === branch);
    const parts = branch === folder ? [{ folder, files: own }] : splitByRivals(branch, own, tree);
    return parts.map((part) => ({ ...part, files: [...shared, ...part.files] }));
  });
}

/** Whether a folder of plain manifests makes more than one environment. */
export function holdsRivals({ path, root }: Argument, store: Store): boolean {
  const tree = new Tree(root, store);
  return tree.isFolder(path) && splitByRivals(path, contentsOf(path, tree).files, tree).length > 1;
}

/** The innermost folder that holds all the manifests. */
function folderOfAll({ folder, files }: { folder: string; files: readonly string[] }, tree: Tree): string {
  const manifests = files.filter((file) => readManifests(tree, file, true).length > 0);
  const folders = ancestorsOf(dirname(manifests[0] ?? join(folder, 'none')));
  return folders.find((other) => manifests.every((file) => isWithin(other, file))) ?? folder;
}

/** The environments in a folder of a repository: whatever nothing else there deploys or builds on. */
export async function discover<T>(
  folder: string,
  tree: Tree,
  { namespace, warn }: { namespace: string; warn(message: string): void },
  attempt: Attempt<T>,
): Promise<T[]> {
  const contents = contentsOf(folder, tree);
  let kept: (Candidate & Awaited<ReturnType<Attempt<T>>>)[] = [];
  const deploys = ({ used }: { used: ReadonlySet<string> }, { markers }: Candidate): boolean =>
    markers.every((file) => used.has(file));
  for (const candidate of candidatesIn(contents, tree, namespace)) {
    if (kept.some((other) => deploys(other, candidate))) continue;
    const result = { ...candidate, ...(await attempt(candidate.root)) };
    kept = [...kept.filter((other) => !deploys(result, other)), result];
  }
  const unused = contents.files.filter((file) => !kept.some(({ used }) => used.has(file)));
  const isInKustomization = (file: string): boolean =>
    contents.kustomizations.some((other) => (other === folder ? dirname(file) === other : isWithin(other, file)));
  const stray = unused.filter(
    (file) =>
      isInKustomization(file) && tree.store.entry(file)?.is === 'file' && /^\s+containers:/m.test(tree.text(file)),
  );
  if (stray.length > 0) warn(`skipped ${listed(stray.map(shownPath), 10)}, which no environment's kustomization lists`);
  const plain = splitByRivals(
    folder,
    unused.filter((file) => !isInKustomization(file)),
    tree,
  );
  const results = kept.sort((a, b) => compareText(a.folder, b.folder)).map(({ outcome }) => outcome);
  for (const part of plain)
    results.push(
      (
        await attempt(
          filesRoot(shownPath(plain.length > 1 ? part.folder : folderOfAll(part, tree)), part.files, tree.root),
        )
      ).outcome,
    );
  const problems = results.flatMap((outcome) => (outcome instanceof InputError ? outcome.problems : []));
  if (problems.length > 0)
    throw new InputError([...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()]);
  return results as T[];
}
