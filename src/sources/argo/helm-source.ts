import { join, posix } from 'node:path';
import { type JsonObject, type Path, valueAt } from '../../kube/json.ts';
import { mapIn, textMeaning } from '../files/documents.ts';
import { type Chart, loadChart, pullChart } from '../helm/chart.ts';
import { renderRelease } from '../helm/release.ts';
import type { Assignment } from '../helm/template.ts';
import { intoObject, intoValuesFile, leavesOf, versionsOf } from '../helm/values.ts';
import {
  type Context,
  gapAbout,
  type Manifest,
  NotRendered,
  nameOf,
  type Output,
  type Rewrite,
  referenceOf,
} from '../manifest.ts';
import { localTop } from '../own-repository.ts';
import { stageText } from '../programs.ts';
import type { AppSource } from './schema.ts';

/** One source of an Application. */
export interface Part {
  readonly owner: Manifest;
  readonly source: AppSource;
  /** Where the Application has it. */
  readonly at: Path;
  readonly siblings: readonly AppSource[];
  readonly namespace: string;
}

/** Where a source's path is in this repository. */
export interface Place {
  readonly top: string;
  readonly folder: string;
}

interface ValuesFile {
  readonly text: string;
  /** Unless it is packed in a remote chart. */
  readonly file?: string;
}

/** What helm-secrets and the like would decrypt. */
const ENCRYPTED_NAME = /^secrets[\w+-]*:\/\//;

function valuesFile(
  name: string,
  part: Part,
  chart: Chart,
  place: Place | undefined,
  { tree }: Context,
): ValuesFile | undefined {
  if (name.includes('://')) throw new NotRendered('one of its values files is outside this repository');
  const [, ref, rest = ''] = /^\$([^/]+)\/(.*)$/.exec(name) ?? [];
  if (ref !== undefined) {
    const address = part.siblings.find((sibling) => sibling.ref === ref)?.repoURL;
    if (address === undefined) throw new NotRendered(`none of its sources has the ref ${ref}`);
    const anchor = part.source.helm.ignoreMissingValueFiles ? (rest.split('/')[0] ?? rest) : rest;
    const file = join(localTop({ address }, anchor, part.owner, tree), rest);
    return tree.isFile(file) ? { file, text: tree.text(file) } : undefined;
  }
  const packed = chart.files.get(posix.normalize(name));
  if (!place) return packed && { text: packed.toString() };
  const file = join(name.startsWith('/') ? place.top : place.folder, name);
  return tree.isFile(file) ? { file, text: tree.text(file) } : undefined;
}

/** Values go where the Application has its others, and there where they win. */
async function* rewrites(
  { owner, source, at }: Part,
  files: readonly ValuesFile[],
  patch: JsonObject,
  { tree }: Context,
): AsyncIterable<Rewrite> {
  const { parameters, values, valuesObject } = source.helm;
  const field = (...path: Path): Path => [...at, 'helm', ...path];
  const leaves = leavesOf(patch).map(([path, value]) => ({ name: path.join('.'), value: String(value) }));
  const indexOf = (name: string): number => parameters.findLastIndex((parameter) => parameter.name === name);
  if (leaves.some(({ name }) => indexOf(name) >= 0)) {
    let length = parameters.length;
    const fields = leaves.map((leaf) =>
      indexOf(leaf.name) < 0
        ? { path: field('parameters', length++), value: leaf }
        : { path: field('parameters', indexOf(leaf.name), 'value'), value: leaf.value },
    );
    return yield* owner.rewrites({ fields, added: [] });
  }
  const isInline = valuesObject !== undefined || Boolean(values);
  const last = files.at(-1)?.file;
  if (last && !isInline) yield* intoValuesFile(tree, last, patch);
  if (valuesObject === undefined && values) {
    for (const version of versionsOf(mapIn('values', values), patch))
      yield* owner.rewrites({ fields: [{ path: field('values'), value: textMeaning(values, version) }], added: [] });
  } else yield* intoObject(owner, field('valuesObject'), patch);
  if (last && isInline) yield* intoValuesFile(tree, last, patch);
}

/** A chart from a Helm repository, or with `place` one in this repository. */
export async function renderHelmSource(part: Part, place: Place | undefined, context: Context): Promise<Output> {
  const { owner, source, at } = part;
  const { helm, repoURL, targetRevision } = source;
  // Argo CD writes a registry's address without a scheme, and may give the chart's name as part of it.
  const address = repoURL.includes('://') ? repoURL : `oci://${repoURL}`;
  const [repository, name] = source.chart
    ? [address, source.chart]
    : [address.replace(/\/[^/]*$/, ''), posix.basename(address)];
  const version = /^(?:\*|HEAD)$/.test(targetRevision) ? '' : targetRevision;
  const chart = await (place ? loadChart(place.folder, context) : pullChart({ repository, name, version }, context));
  const expanded = (text: string): string =>
    text.replace(/\$\{?ARGOCD_APP_(NAMESPACE|NAME)\}?/g, (_, what) =>
      what === 'NAME' ? nameOf(owner.value) : part.namespace,
    );
  const read = (file: string): ValuesFile[] => {
    const found = valuesFile(expanded(file), part, chart, place, context);
    if (!found && !helm.ignoreMissingValueFiles) throw new NotRendered(`its values file ${file} does not exist`);
    return found ? [found] : [];
  };
  const named = helm.valueFiles.filter((file) => !ENCRYPTED_NAME.test(file));
  const files = named.flatMap(read);
  const assignments = [
    ...helm.parameters.map(
      ({ name, value, forceString }): Assignment => ({
        flag: forceString ? 'set-string' : 'set',
        text: `${name}=${expanded(/^\{.*\}$/.test(value) ? value : value.replace(/(?<!\\),/g, '\\,'))}`,
      }),
    ),
    ...helm.fileParameters.flatMap(({ name, path }) =>
      // A comma in the name would start another assignment, of any file.
      read(path).map(
        ({ text }): Assignment => ({ flag: 'set-file', text: `${name.replace(/[,=]/g, '')}=${stageText(text)}` }),
      ),
    ),
  ];
  const inline = helm.valuesObject ? JSON.stringify(helm.valuesObject) : helm.values;
  const hasSecrets = named.length < helm.valueFiles.length;
  const namespace = helm.namespace ?? part.namespace;
  const output = await renderRelease(
    {
      chart,
      name: helm.releaseName ?? nameOf(owner.value),
      namespace,
      values: [...files.map(({ text }) => text), inline ?? ''],
      assignments,
    },
    {
      source: owner.locate(valueAt(owner.value, [...at, 'helm']) ? [...at, 'helm'] : at),
      mayLackValues: hasSecrets || owner.isBorrowed || !place,
      rewrites: (patch) => rewrites(part, files, patch, context),
    },
    { namespace, object: referenceOf(owner.value) },
    { ...context, apiVersions: [...context.apiVersions, ...helm.apiVersions] },
  );
  return hasSecrets
    ? { ...output, gaps: [...output.gaps, gapAbout(owner, 'its encrypted values are passed over')] }
    : output;
}
