import { createHash } from 'node:crypto';
import { join, posix } from 'node:path';
import { z } from 'zod';
import type { NotModelled } from '../../kube/inputs.ts';
import { valueAt } from '../../kube/json.ts';
import { type Chart, loadChart, pullChart } from '../helm/chart.ts';
import { renderRelease } from '../helm/release.ts';
import type { Assignment } from '../helm/template.ts';
import { intoObject } from '../helm/values.ts';
import { kustomize } from '../kustomize/build.ts';
import {
  type Context,
  gapAbout,
  keyOf,
  type Manifest,
  NotRendered,
  nameOf,
  namespaceFor,
  namespaceOf,
  type Output,
  referenceOf,
  textAt,
} from '../manifest.ts';
import { ProgramFailure, stage } from '../programs.ts';
import { specOf } from '../spec.ts';
import { type Deployed, dataOf, type Reference } from './cluster.ts';
import { REFERENCE } from './kustomization.ts';

const TEXT = z.string().optional();
const FLAG = z.boolean().optional();
const CHART = z.object({
  chart: z.string(),
  version: z.coerce.string().default(''),
  sourceRef: REFERENCE,
  valuesFiles: z.array(z.string()).default([]),
  ignoreMissingValuesFiles: FLAG,
});
const PATCHES = z.array(z.object({ patch: z.string(), target: z.unknown().optional() }));
const SPEC = z.object({
  chart: z.object({ spec: CHART }).optional(),
  chartRef: REFERENCE.optional(),
  releaseName: TEXT,
  targetNamespace: TEXT,
  install: z.object({ createNamespace: FLAG }).optional(),
  values: z.record(z.string(), z.unknown()).default({}),
  valuesFrom: z
    .array(z.object({ kind: z.string(), name: z.string(), valuesKey: TEXT, targetPath: TEXT, optional: FLAG }))
    .default([]),
  postRenderers: z
    .array(
      z.object({
        kustomize: z.object({ patches: PATCHES.optional(), images: z.array(z.unknown()).optional() }).optional(),
      }),
    )
    .default([]),
});
type Spec = z.infer<typeof SPEC>;

const LONGEST_RELEASE_NAME = 53;

export function needsOfRelease(owner: Manifest): Reference[] {
  const { chart, chartRef, valuesFrom } = specOf(owner, SPEC);
  return [chartRef ?? chart?.spec.sourceRef ?? [], valuesFrom].flat();
}

function sourceNamed(reference: Reference, owner: Manifest, deployed: Deployed): Manifest {
  const source = deployed.find(reference, owner);
  if (!source) throw new NotRendered(`its ${reference.kind} ${reference.name} is not in the input`);
  return source;
}

/** The chart, and the texts of the values files that take the place of its own. */
async function chartFrom(
  { chart: name, version, sourceRef, valuesFiles, ignoreMissingValuesFiles }: z.infer<typeof CHART>,
  owner: Manifest,
  deployed: Deployed,
  context: Context,
): Promise<{ chart: Chart; values: string[] }> {
  const { tree } = context;
  let chart: Chart;
  let textOf: (file: string) => string | undefined;
  if (sourceRef.kind === 'HelmRepository') {
    const { value } = sourceNamed(sourceRef, owner, deployed);
    const plainHttp = valueAt(value, ['spec', 'insecure']) === true;
    chart = await pullChart(
      { repository: textAt(value, 'spec', 'url') ?? '', name, version: version === '*' ? '' : version, plainHttp },
      context,
    );
    textOf = (file) => chart.files.get(posix.normalize(file))?.toString();
  } else {
    const path = deployed.pathIn(sourceRef, name, owner, tree);
    chart = await loadChart(path, context);
    const top = join(path, posix.relative(posix.join('/', name), '/'));
    textOf = (file) => (tree.isFile(join(top, file)) ? tree.text(join(top, file)) : undefined);
  }
  const missing = valuesFiles.find((file) => textOf(file) === undefined);
  if (missing && !ignoreMissingValuesFiles) throw new NotRendered(`its chart has no values file ${missing}`);
  return { chart, values: valuesFiles.flatMap((file) => textOf(file) ?? []) };
}

async function chartOf(
  { chart, chartRef }: Spec,
  owner: Manifest,
  deployed: Deployed,
  context: Context,
): ReturnType<typeof chartFrom> {
  if (chart) return chartFrom(chart.spec, owner, deployed, context);
  if (!chartRef) throw new NotRendered('it names no chart');
  if (chartRef.kind === 'ExternalArtifact')
    return { chart: await loadChart(deployed.pathIn(chartRef, '.', owner, context.tree), context), values: [] };
  const source = sourceNamed(chartRef, owner, deployed);
  if (chartRef.kind === 'HelmChart') return chartFrom(specOf(source, CHART), source, deployed, context);
  const [, repository = '', name = ''] = /^(.*)\/([^/]+)\/?$/.exec(textAt(source.value, 'spec', 'url') ?? '') ?? [];
  const [version = ''] = ['digest', 'semver', 'tag'].flatMap(
    (field) => textAt(source.value, 'spec', 'ref', field) ?? [],
  );
  const plainHttp = valueAt(source.value, ['spec', 'insecure']) === true;
  return {
    chart: await pullChart({ repository, name, version: version === 'latest' ? '' : version, plainHttp }, context),
    values: [],
  };
}

function valuesFrom(
  spec: Spec,
  owner: Manifest,
  deployed: Deployed,
): { texts: string[]; assignments: Assignment[]; gaps: NotModelled[] } {
  const result = { texts: [] as string[], assignments: [] as Assignment[], gaps: [] as NotModelled[] };
  for (const reference of spec.valuesFrom) {
    const { kind, name, valuesKey = 'values.yaml', targetPath, optional } = reference;
    const source = deployed.find(reference, owner);
    const text = source && dataOf(source).get(valuesKey);
    if (text !== undefined && !targetPath) result.texts.push(text);
    else if (text !== undefined) {
      const quoted = /^(["'])(.*)\1$/s.exec(text)?.[2];
      const literal = (quoted ?? text).replace(/[,\\]/g, '\\$&');
      result.assignments.push({
        flag: quoted === undefined ? 'set' : 'set-string',
        text: `${targetPath}=${/^\{.*\}$/.test(text) ? text : literal}`,
      });
    } else if (kind === 'Secret' && (source || !optional))
      result.gaps.push(
        gapAbout(owner, 'its values from a Secret that is encrypted, or not in the input, are passed over'),
      );
    // Unlike a Secret, it may well hold the replicas or the budget.
    else if (!optional) throw new NotRendered(`its values are in the ${kind} ${name}, which is not in the input`);
  }
  return result;
}

/** Flux's post-renderers are no programs but patches, which kustomize applies. */
async function patched(output: Output, { postRenderers }: Spec): Promise<Output> {
  let { manifests } = output;
  for (const { kustomize: changes } of postRenderers) {
    const texts = {
      'kustomization.yaml': JSON.stringify({ resources: ['all.yaml'], ...changes }),
      'all.yaml': manifests.map(({ value }) => JSON.stringify(value)).join('\n---\n'),
    };
    const built = await kustomize(
      stage(new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]))),
    ).catch((error: unknown) => {
      throw error instanceof ProgramFailure
        ? new NotRendered(`its patches cannot be applied: ${error.message}`)
        : error;
    });
    const values = new Map(built.map((value) => [keyOf(value), value]));
    manifests = manifests.flatMap((manifest) => {
      const value = values.get(keyOf(manifest.value));
      return value ? { ...manifest, value } : [];
    });
  }
  return { ...output, manifests };
}

function releaseNameOf({ releaseName, targetNamespace }: Spec, owner: Manifest): string {
  const name = releaseName ?? [targetNamespace, nameOf(owner.value)].filter(Boolean).join('-');
  const hash = createHash('sha256').update(name).digest('hex');
  return name.length > LONGEST_RELEASE_NAME ? `${name.slice(0, 40)}-${hash.slice(0, 12)}` : name;
}

export async function followRelease(owner: Manifest, deployed: Deployed, context: Context): Promise<Output> {
  const spec = specOf(owner, SPEC);
  const { chart, values } = await chartOf(spec, owner, deployed, context);
  const { texts, assignments, gaps } = valuesFrom(spec, owner, deployed);
  const namespace = spec.targetNamespace ?? namespaceOf(owner.value) ?? 'default';
  const output = await renderRelease(
    {
      chart,
      name: releaseNameOf(spec, owner),
      namespace,
      values: [...values, ...texts, JSON.stringify(spec.values)],
      assignments,
    },
    {
      source: owner.locate(['spec', 'values']),
      mayLackValues: gaps.length > 0 || owner.isBorrowed || !chart.folder,
      rewrites: (patch) => intoObject(owner, ['spec', 'values'], patch),
    },
    { namespace, object: referenceOf(owner.value) },
    context,
  );
  const { manifests, gaps: more } = await patched(output, spec);
  return {
    manifests: [...(spec.install?.createNamespace ? [namespaceFor(owner, namespace)] : []), ...manifests],
    gaps: [...gaps, ...more],
  };
}
