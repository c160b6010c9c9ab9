import { basename, dirname, join } from 'node:path';
import { InputError } from '../kube/errors.ts';
import type { JsonObject } from '../kube/json.ts';
import { shownPath } from '../manifests/reading/repository.ts';
import { entriesIn, readManifests } from './files/documents.ts';
import { CHART_NAME } from './files/layout.ts';
import { Tree } from './files/tree.ts';
import { loadChart } from './helm/chart.ts';
import { renderRelease } from './helm/release.ts';
import { intoValuesFile } from './helm/values.ts';
import { buildKustomization } from './kustomize/build.ts';
import { type Context, NotRendered, type Output, type Rewrite } from './manifest.ts';
import { MissingProgram } from './programs.ts';
import { absolute, rootFor } from './survey.ts';

/** Where an environment starts: what someone would hand to helm, kustomize or kubectl. */
export interface Root {
  readonly name?: string;
  /** The repository that it is in. */
  readonly top: string;
  render(context: Context): Promise<Output>;
}

/** The flags that go to Helm. */
export interface ChartOptions {
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  readonly release?: string;
  readonly namespace: string;
}

/** What cannot be rendered is not judged, under this name. */
async function orNotJudged(object: string, render: () => Promise<Output>): Promise<Output> {
  return render().catch((error: unknown): Output => {
    if (!(error instanceof NotRendered)) throw error;
    return { manifests: [], gaps: [{ object, message: error.message, mayMakePods: true }] };
  });
}

/** `mayLackValues` is for a chart that was found and not named: it may have required values, which nobody gave. */
export function chartRoot(path: string, top: string, options: ChartOptions, mayLackValues = false): Root {
  const { values = [], set = [], release = 'release-name', namespace } = options;
  const object = `chart/${basename(path)}`;
  const render = async (context: Context): Promise<Output> => {
    const { tree } = context;
    const chart = await loadChart(path, context);
    // The user has named these, so they may lie anywhere.
    const files = values.map(absolute).map((file) => ({ file, tree: new Tree(rootFor(file, false), tree.store) }));
    const texts = files.map(({ file, tree: own }) => own.text(file));
    // Helm sees only copies, and so could not name the file that is broken.
    const problems = files.flatMap(({ file, tree: own }) => entriesIn(shownPath(file), own.read(file)).reader.problems);
    for (const { file } of files) tree.used.add(file);
    const last =
      files.at(-1) ??
      (chart.files.has('values.yaml') && chart.folder ? { file: join(path, 'values.yaml'), tree } : undefined);
    const rewrites = (patch: JsonObject): Iterable<Rewrite> =>
      last ? intoValuesFile(last.tree, last.file, patch) : [];
    const source = { file: shownPath(last?.file ?? (chart.folder ? join(path, CHART_NAME) : path)), line: 1 };
    const assignments = set.map((text) => ({ flag: 'set', text }) as const);
    return renderRelease(
      { chart, name: release, namespace, values: texts, assignments },
      { source, mayLackValues, rewrites },
      { namespace, object },
      context,
    ).catch((error: unknown) => {
      throw error instanceof InputError && !(error instanceof MissingProgram) && problems.length > 0
        ? new InputError(problems)
        : error;
    });
  };
  return { name: shownPath(path), top, render: (context) => orNotJudged(object, () => render(context)) };
}

export function kustomizationRoot(folder: string, top: string, fetches = false): Root {
  // `flux bootstrap` puts this folder into that of the cluster.
  const name = shownPath(basename(folder) === 'flux-system' ? dirname(folder) : folder);
  return {
    name,
    top,
    render: (context) => orNotJudged(`kustomization/${name}`, () => buildKustomization(folder, context, { fetches })),
  };
}

export function filesRoot(name: string | undefined, files: readonly string[], top: string): Root {
  return {
    name,
    top,
    render: async ({ tree }) => ({ manifests: files.flatMap((file) => readManifests(tree, file, true)), gaps: [] }),
  };
}
