import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { InputError } from '../../kube/errors.ts';
import type { NotModelled } from '../../kube/inputs.ts';
import { isJsonObject, type JsonObject, type Path, valueAt } from '../../kube/json.ts';
import { isWithin, OutsideError, shownPath } from '../../manifests/reading/repository.ts';
import { entriesIn, lineMentioning, readMap } from '../files/documents.ts';
import { kustomizationIn } from '../files/layout.ts';
import { withoutCredentials } from '../helm/pull.ts';
import { type Context, itemsOf, NotRendered, referenceOf, textAt } from '../manifest.ts';
import { inflate } from './inflate.ts';

/** A kustomization. One that Flux would make up for a plain folder has no file. */
export interface Layer {
  readonly folder: string;
  readonly file?: string;
  readonly content: JsonObject;
}

const ANY_ITEM = '*';
const GENERATOR_FILES = [['files', ANY_ITEM], ['envs', ANY_ITEM], ['env']];
/** The fields that name files, in a kustomization or in the settings of a built-in generator or transformer. */
const FILE_FIELDS: readonly Path[] = [
  ...['patchesStrategicMerge', 'configurations', 'crds', 'paths'].map((field) => [field, ANY_ITEM]),
  ...['patches', 'patchesJson6902', 'replacements'].map((field) => [field, ANY_ITEM, 'path']),
  ...['configMapGenerator', 'secretGenerator'].flatMap((field) =>
    GENERATOR_FILES.map((rest) => [field, ANY_ITEM, ...rest]),
  ),
  ...GENERATOR_FILES,
  ['openapi', 'path'],
  ['path'],
  ['targetFilePath'],
];
const RESOURCE_FIELDS = ['resources', 'bases', 'components'];
const PLUGIN_FIELDS = ['generators', 'transformers', 'validators'];
const KNOWN_FIELDS = [...RESOURCE_FIELDS, ...PLUGIN_FIELDS, ...FILE_FIELDS.flat().map(String), 'helmCharts'];
const REMOTE = /^(?:git::)?(?:\w+:\/\/|[\w.-]+@[\w.-]+:|github\.com[:/])/i;
const FETCHABLE = /^(?:git::)?(?:(?:https?|ssh):\/\/|git@|github\.com[:/])/i;

function textsAt(value: unknown, [step, ...rest]: Path): string[] {
  if (step === undefined) return typeof value === 'string' && value !== '' ? [value] : [];
  return (step === ANY_ITEM ? itemsOf(value) : [valueAt(value, [step])]).flatMap((inner) => textsAt(inner, rest));
}

/** Kustomize takes `Resources` for `resources`, so we must too, or it would read what we have not seen. */
function inKnownCase(value: unknown, depth = 3): unknown {
  if (Array.isArray(value)) return value.map((item) => inKnownCase(item, depth));
  if (!isJsonObject(value) || depth === 0) return value;
  const spelled = (key: string): string =>
    KNOWN_FIELDS.find((known) => known.toUpperCase() === key.toUpperCase()) ?? key;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) =>
      KNOWN_FIELDS.includes(spelled(key)) && spelled(key) !== 'helmCharts'
        ? [spelled(key), inKnownCase(item, depth - 1)]
        : [key, item],
    ),
  );
}

/** The files that one build needs, gathered from the repository, with all taken out that would reach beyond it. */
export class Copy {
  readonly files = new Map<string, Buffer>();
  readonly gaps: NotModelled[] = [];
  /** For each file of objects, the kustomizations that lead to it, the outermost first. */
  readonly chains = new Map<string, readonly Layer[]>();
  /** Settings of a transformer or a generator name files in more ways than we follow, so kustomize must guard those. */
  hasPluginSettings = false;
  hasRemoteParts = false;

  constructor(
    private readonly context: Context,
    /** Whether kustomize may fetch remote bases itself. */
    private readonly fetches: boolean,
  ) {}

  async add(layer: Layer, above: readonly Layer[] = []): Promise<void> {
    const chain = [...above, layer];
    if (above.some(({ folder }) => folder === layer.folder)) {
      const names = chain.map(({ folder }) => shownPath(folder));
      throw new InputError(`these kustomizations include each other in a circle: ${names.join(', ')}`);
    }
    const { helmCharts, ...content } = inKnownCase(layer.content) as JsonObject;
    for (const field of RESOURCE_FIELDS) {
      if (!Array.isArray(content[field])) continue;
      const kept: string[] = [];
      for (const name of textsAt(content, [field, ANY_ITEM])) kept.push(...(await this.resource(name, layer, chain)));
      content[field] = kept;
    }
    for (const field of PLUGIN_FIELDS) {
      if (!Array.isArray(content[field])) continue;
      const kept: string[] = [];
      for (const name of textsAt(content, [field, ANY_ITEM]))
        if (await this.plugin(name, field, layer, chain)) kept.push(name);
      content[field] = kept;
    }
    for (const [index, entry] of itemsOf(helmCharts).entries())
      content.resources = [...itemsOf(content.resources), ...(await this.chart(entry, index, layer, chain))];
    this.filesNamedIn(content, layer);
    // The annotations tell which file each object came from.
    const buildMetadata = above.length === 0 ? ['originAnnotations'] : undefined;
    this.put(join(layer.folder, 'kustomization.yaml'), JSON.stringify({ resources: [], ...content, buildMetadata }));
  }

  private put(path: string, content: Buffer | string): void {
    this.files.set(relative(this.context.tree.root, path), Buffer.from(content));
  }

  private pathOf(name: string, { folder, file }: Layer): string {
    const { tree } = this.context;
    const path = resolve(folder, name);
    const source = file === undefined ? undefined : lineMentioning(tree, file, name);
    try {
      // In the copy, an absolute path would still name the original.
      if (isAbsolute(name) || name.includes('file://')) throw new OutsideError(path);
      if (tree.entry(path)) return path;
    } catch (error) {
      throw error instanceof OutsideError
        ? new InputError(error.problems.map((problem) => ({ ...problem, source })))
        : error;
    }
    throw new InputError({ message: `there is no file or folder ${name}`, source });
  }

  private isRemote(name: string, { folder }: Layer): boolean {
    return REMOTE.test(name) && !name.includes('file://') && !this.context.tree.entry(join(folder, name));
  }

  /** Kustomize takes such a text for a path if it is no YAML, so it must be harmless as one too. */
  private isInline(text: string, { folder }: Layer): boolean {
    const isHarmless =
      !isAbsolute(text) && !REMOTE.test(text) && isWithin(this.context.tree.root, resolve(folder, text));
    return isHarmless && /\n|^\s*\{/.test(text);
  }

  /** What is to stand in the kustomization for this resource. */
  private async resource(name: string, layer: Layer, chain: readonly Layer[]): Promise<string[]> {
    const { tree } = this.context;
    if (this.isRemote(name, layer)) {
      this.hasRemoteParts = true;
      if (this.fetches && FETCHABLE.test(name)) return [name];
      const message = `${withoutCredentials(name)} is outside this repository, and is not fetched`;
      this.gaps.push({ object: `kustomization/${shownPath(layer.folder)}`, message, mayMakePods: true });
      return [];
    }
    const path = this.pathOf(name, layer);
    if (tree.isFile(path)) {
      this.put(path, tree.text(path));
      this.chains.set(path, chain);
      return [relative(layer.folder, path)];
    }
    const folder = tree.real(path);
    const file = kustomizationIn(tree, folder);
    if (!file) {
      const source = layer.file === undefined ? undefined : lineMentioning(tree, layer.file, name);
      throw new InputError({ message: `the folder ${name} has no kustomization.yaml`, source });
    }
    await this.add({ folder, file, content: readMap(tree, file) }, chain);
    return [relative(layer.folder, folder)];
  }

  /** Whether the generator or transformer is built into kustomize, and so may run. */
  private async plugin(name: string, field: string, layer: Layer, chain: readonly Layer[]): Promise<boolean> {
    const { tree } = this.context;
    if (this.isRemote(name, layer)) throw new NotRendered(`${withoutCredentials(name)} is outside this repository`);
    const known = new Set(this.chains.keys());
    const isInline = this.isInline(name, layer);
    if (!isInline) await this.resource(name, layer, chain);
    const isFolder = !isInline && tree.isFolder(resolve(layer.folder, name));
    this.hasPluginSettings = true;
    const files = isFolder ? [...this.chains.keys()].filter((path) => !known.has(path)) : [resolve(layer.folder, name)];
    const texts = isInline ? [Buffer.from(name)] : files.map((file) => tree.read(file));
    const settings = texts.flatMap((text) => entriesIn(name, text).entries.map(({ value }) => value));
    const foreign = settings.find(
      (one) => textAt(one, 'apiVersion') !== 'builtin' || /^Helm/.test(textAt(one, 'kind') ?? ''),
    );
    if (!foreign) {
      for (const setting of settings) this.filesNamedIn(inKnownCase(setting), layer);
      return true;
    }
    const message = `${shownPath(layer.folder)} needs the kustomize plugin ${referenceOf(foreign)}, and no plugin is run`;
    if (field === 'transformers') throw new NotRendered(message);
    // A validator changes nothing, and the plugins for SOPS make only Secrets.
    if (field === 'generators' && !/sops|secret/i.test(textAt(foreign, 'kind') ?? ''))
      this.gaps.push({ object: `kustomization/${shownPath(layer.folder)}`, message, mayMakePods: true });
    return false;
  }

  private async chart(entry: unknown, index: number, layer: Layer, chain: readonly Layer[]): Promise<string[]> {
    const name = textAt(entry, 'name') ?? '';
    const source = lineMentioning(this.context.tree, layer.file ?? '', name) ?? {
      file: shownPath(layer.folder),
      line: 1,
    };
    try {
      const { manifests, gaps } = await inflate(entry, layer.content, layer.folder, source, this.context);
      const path = join(layer.folder, `.rendered-chart-${index}.yaml`);
      this.put(path, manifests.map(({ value }) => JSON.stringify(value)).join('\n---\n'));
      this.chains.set(path, chain);
      this.gaps.push(...gaps);
      return [relative(dirname(path), path)];
    } catch (error) {
      if (!(error instanceof NotRendered)) throw error;
      this.gaps.push({ object: `chart/${name}`, message: error.message, mayMakePods: true });
      return [];
    }
  }

  private filesNamedIn(settings: unknown, layer: Layer): void {
    for (const field of FILE_FIELDS) {
      for (const text of textsAt(settings, field)) {
        // A patch may be written in place, and a generator's file may be given a key: `KEY=FILE`.
        if (this.isInline(text, layer)) continue;
        const name = field.includes('files') ? text.slice(text.indexOf('=') + 1) : text;
        if (this.isRemote(name, layer)) throw new NotRendered(`${withoutCredentials(name)} is outside this repository`);
        // What makes a Secret is often kept out of git, and has no bearing on pods.
        const isAbsent =
          field[0] === 'secretGenerator' && !isAbsolute(name) && !this.context.tree.entry(resolve(layer.folder, name));
        const path = isAbsent ? resolve(layer.folder, name) : this.pathOf(name, layer);
        this.put(path, isAbsent ? '' : this.context.tree.read(path));
      }
    }
  }
}
