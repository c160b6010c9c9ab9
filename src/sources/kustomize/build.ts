import { join, relative, resolve } from 'node:path';
import { InputError } from '../../kube/errors.ts';
import { isJsonObject, type JsonObject, valueAt, withValueAt } from '../../kube/json.ts';
import { shownPath } from '../../manifests/reading/repository.ts';
import { entriesIn, mapIn, readMap } from '../files/documents.ts';
import { kustomizationIn } from '../files/layout.ts';
import { type Context, itemsOf, type Manifest, NotRendered, type Output, textAt } from '../manifest.ts';
import { MissingProgram, ProgramFailure, run, stage } from '../programs.ts';
import { Copy, type Layer } from './copy.ts';
import { Overlays } from './overlay.ts';

export interface BuildOptions {
  /** What Flux or Argo CD sets in the kustomization before building it. Lists are added to. */
  readonly additions?: JsonObject;
  /** As in Flux, a kustomization may name files outside its own folder. */
  readonly isUnrestricted?: boolean;
  /** Whether kustomize may fetch remote bases. */
  readonly fetches?: boolean;
  /** For a folder that has no kustomization. */
  readonly resources?: readonly string[];
}

const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;
const ORIGIN = ['metadata', 'annotations', 'config.kubernetes.io/origin'];

/** Runs the user's kustomize, which without further flags runs no plugin. */
export async function kustomize(folder: string, ...flags: string[]): Promise<JsonObject[]> {
  for (const [program, verb] of BUILDERS) {
    const output = await run(program, [verb, ...flags, folder]);
    if (output)
      return entriesIn(program, output)
        .entries.map(({ value }) => value)
        .filter(isJsonObject);
  }
  throw new MissingProgram({
    message: 'a kustomization is built with kustomize or kubectl, and neither is on the PATH',
    suggestion: 'Install one (https://kubernetes.io/docs/tasks/tools/), or build it elsewhere and pass that with -f.',
  });
}

function withAdditions(content: JsonObject, additions: JsonObject): JsonObject {
  const given = Object.entries(additions).filter(([, value]) => value !== undefined);
  const entries = given.map(([field, value]) => [
    field,
    Array.isArray(value) ? [...itemsOf(content[field]), ...value] : value,
  ]);
  return { ...content, ...Object.fromEntries(entries) };
}

/** Builds a copy of the kustomization in this folder. */
export async function buildKustomization(path: string, context: Context, options: BuildOptions = {}): Promise<Output> {
  const { tree } = context;
  const folder = tree.real(path);
  const file = kustomizationIn(tree, folder);
  const written = file ? readMap(tree, file) : { resources: options.resources };
  const layer: Layer = { folder, file, content: withAdditions(written, options.additions ?? {}) };
  const fetches = Boolean(options.fetches) && !context.offline;
  const copy = new Copy(context, fetches);
  context.progress(`building ${shownPath(folder)}`);
  await copy.add(layer);
  const flags = options.isUnrestricted && !copy.hasPluginSettings ? ['--load-restrictor=LoadRestrictionsNone'] : [];
  let built: JsonObject[];
  try {
    built = await kustomize(join(stage(copy.files), relative(tree.root, folder)), ...flags);
  } catch (error) {
    if (!(error instanceof ProgramFailure)) throw error;
    if (fetches && copy.hasRemoteParts) return buildKustomization(path, context, { ...options, fetches: false });
    // A patch may well be meant for what was left out.
    if (copy.gaps[0]) throw new NotRendered(copy.gaps[0].message);
    throw new InputError(`kustomize cannot build ${shownPath(folder)}: ${error.message}`);
  }
  const overlays = new Overlays(tree);
  const manifests = built.map((marked): Manifest => {
    const origin = mapIn('', textAt(marked, ...ORIGIN) ?? '');
    const from = origin.repo ? undefined : resolve(folder, textAt(origin, 'path') ?? '');
    const isAlone = Object.keys(valueAt(marked, ORIGIN.slice(0, -1)) ?? {}).length === 1 && valueAt(marked, ORIGIN);
    const value = textAt(marked, 'metadata', 'name')
      ? withValueAt(marked, isAlone ? ORIGIN.slice(0, -1) : ORIGIN, undefined)
      : marked;
    return overlays.manifestOf(value, from, copy.chains.get(from ?? '') ?? [layer]);
  });
  return { manifests, gaps: copy.gaps };
}
