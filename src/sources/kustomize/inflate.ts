import { join, resolve } from 'node:path';
import type { Source } from '../../kube/errors.ts';
import { isJsonObject, type JsonObject, valueAt } from '../../kube/json.ts';
import { isChart } from '../files/layout.ts';
import { loadChart, pullChart } from '../helm/chart.ts';
import { renderRelease } from '../helm/release.ts';
import { type Context, itemsOf, type Output, textAt } from '../manifest.ts';

/** One of a kustomization's `helmCharts`. Kustomize would run whatever Helm it is told to, so we render it instead. */
export async function inflate(
  entry: unknown,
  kustomization: JsonObject,
  folder: string,
  source: Source,
  context: Context,
): Promise<Output> {
  const { tree } = context;
  const [name = '', version = '', repository] = ['name', 'version', 'repo'].map((field) => textAt(entry, field));
  const home = resolve(folder, textAt(kustomization, 'helmGlobals', 'chartHome') ?? 'charts');
  const local = [join(home, `${name}-${version}`, name), join(home, name)].find((path) => isChart(tree, path));
  const chart = await (local
    ? loadChart(local, context)
    : pullChart({ repository: repository ?? '', name, version }, context));
  const textsOf = (files: unknown[]): string[] =>
    files.flatMap((file) => (typeof file === 'string' ? tree.text(resolve(folder, file)) : []));
  const inline = valueAt(entry, ['valuesInline']);
  const values = [
    ...textsOf([textAt(entry, 'valuesFile')]),
    ...(isJsonObject(inline) ? [JSON.stringify(inline)] : []),
    ...textsOf(itemsOf(valueAt(entry, ['additionalValuesFiles']))),
  ];
  const namespace = textAt(entry, 'namespace') ?? textAt(kustomization, 'namespace') ?? 'default';
  const release = { chart, name: textAt(entry, 'releaseName') ?? 'release-name', namespace, values, assignments: [] };
  return renderRelease(
    release,
    { source, mayLackValues: !local, rewrites: () => [] },
    { object: `chart/${name}` },
    context,
  );
}
