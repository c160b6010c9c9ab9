import { basename, join, resolve } from 'node:path';
import { dump } from 'js-yaml';
import { createPatch } from 'rfc6902';
import { minBy, unique } from '../../collections/lists.ts';
import { changesBetween, type FieldChange } from '../../kube/edits.ts';
import type { Source } from '../../kube/errors.ts';
import { isEqual, type JsonObject, type Path, valueAt, withValueAt } from '../../kube/json.ts';
import { isWithin, shownPath } from '../../manifests/reading/repository.ts';
import { lineMentioning, manifestsIn, readMap, textMeaning } from '../files/documents.ts';
import type { Tree } from '../files/tree.ts';
import { merged } from '../helm/values.ts';
import {
  type Change,
  itemsOf,
  type Manifest,
  nameOf,
  namespaceOf,
  type Rewrite,
  textAt,
  withChanges,
} from '../manifest.ts';
import type { Layer } from './copy.ts';

type Overlay = Layer & { readonly file: string };

const REPLICAS: Path = ['spec', 'replicas'];
const CHANGES_OBJECTS = ['patches', 'patchesStrategicMerge', 'patchesJson6902', 'replicas', 'namePrefix', 'nameSuffix'];

/** The outermost kustomization that does more than gather its subfolders, or else the one that lists the object. */
function overlayIn(chain: readonly Layer[]): Overlay | undefined {
  return chain.find((layer, index): layer is Overlay => {
    const next = chain[index + 1];
    const gathers = next && isWithin(layer.folder, next.folder) && !/^bases?$/.test(basename(next.folder));
    return layer.file !== undefined && (!gathers || CHANGES_OBJECTS.some((field) => field in layer.content));
  });
}

/** The name as the innermost of these kustomizations sees it, before it and those around it rename the object. */
function nameWithin(name: string, layers: readonly Layer[]): string {
  return layers.reduce((result, { content }) => {
    const [prefix = '', suffix = ''] = [textAt(content, 'namePrefix'), textAt(content, 'nameSuffix')];
    const isRenamed =
      result.startsWith(prefix) && result.endsWith(suffix) && result.length > prefix.length + suffix.length;
    return isRenamed ? result.slice(prefix.length, result.length - suffix.length) : result;
  }, name);
}

function renamedWithin(added: readonly JsonObject[], layers: readonly Layer[]): JsonObject[] {
  return added.map((object) => withValueAt(object, ['metadata', 'name'], nameWithin(nameOf(object), layers)));
}

/** Undefined if a change lies within a list, whose items a strategic merge does not address by position. */
function strategicMerge(fields: readonly FieldChange[]): JsonObject | undefined {
  if (fields.some(({ path }) => path.some((step) => typeof step === 'number'))) return undefined;
  return fields.reduce<JsonObject>((patch, { path, value }) => withValueAt(patch, path, value ?? null), {});
}

/** One built object, and the kustomizations that it passed through. */
class Built {
  private readonly overlay: Overlay | undefined;

  constructor(
    private readonly overlays: Overlays,
    private readonly value: JsonObject,
    private readonly file: string | undefined,
    private readonly chain: readonly Layer[],
  ) {
    this.overlay = overlayIn(chain);
  }

  /** The object as its file has it, before any prefix or suffix. */
  private get written(): Manifest | undefined {
    const alike = this.overlays
      .manifestsAt(this.file)
      .filter(({ value }) => value.kind === this.value.kind && nameOf(this.value).includes(nameOf(value)));
    return minBy(
      alike,
      ({ value }) => -2 * nameOf(value).length - Number(namespaceOf(value) === namespaceOf(this.value)),
    );
  }

  private get outerLayers(): readonly Layer[] {
    return this.chain.slice(0, this.chain.indexOf(this.overlay as Layer) + 1);
  }

  /** The names by which the overlay may know it. */
  private get names(): string[] {
    return unique([nameWithin(nameOf(this.value), this.outerLayers), nameOf(this.written?.value)]).filter(Boolean);
  }

  /** The overlay's strategic merge patch for this object, if it has one in a file. */
  private patchFile({ content, folder }: Overlay): Manifest | undefined {
    const entries = [...itemsOf(content.patches), ...itemsOf(content.patchesStrategicMerge)];
    const files = entries.flatMap((entry) => (typeof entry === 'string' ? entry : (textAt(entry, 'path') ?? [])));
    return files
      .flatMap((file) => (file.includes('\n') ? [] : this.overlays.manifestsAt(resolve(folder, file))))
      .findLast(({ value }) => value.kind === this.value.kind && this.names.includes(nameOf(value)));
  }

  /** In the overlay if that changes the object, and else where the object is written. */
  locate(field?: Path): Source {
    const { overlay, written } = this;
    if (written && (!overlay || isEqual(written.value.spec, this.value.spec))) return written.locate(field);
    if (!overlay) return { file: shownPath(this.file ?? this.chain[0]?.folder ?? ''), line: 1 };
    const mention = lineMentioning(this.overlays.tree, overlay.file, ...this.names);
    const isUntouched = overlay === this.chain.at(-1) || !mention;
    const inOverlay = mention ?? { file: shownPath(overlay.file), line: 1 };
    return this.patchFile(overlay)?.locate(field) ?? (written && isUntouched ? written.locate(field) : inOverlay);
  }

  /** A base is never changed, since other overlays rest on it. */
  async *rewrites({ fields, added }: Change): AsyncIterable<Rewrite> {
    const { overlay, written } = this;
    if (written && (!overlay || overlay === this.chain.at(-1)))
      yield* written.rewrites({ fields, added: renamedWithin(added, this.chain) });
    if (!overlay) return;
    const [patchFile, merge] = [this.patchFile(overlay), strategicMerge(fields)];
    if (patchFile && merge && added.length === 0)
      yield* patchFile.rewrites({ fields: changesBetween(patchFile.value, merged(patchFile.value, merge), []), added });
    const { tree } = this.overlays;
    const newFiles = renamedWithin(added, this.outerLayers).map((object) => {
      const name = `${nameOf(object)}-${String(object.kind).toLowerCase()}.yaml`.replace(/[^\w.-]/g, '-');
      const plain =
        overlay.content.namespace || !namespaceOf(this.written?.value)
          ? withValueAt(object, ['metadata', 'namespace'], undefined)
          : object;
      return {
        name,
        path: join(overlay.folder, name),
        text: dump(plain, { skipInvalid: true, noRefs: true, lineWidth: -1 }),
      };
    });
    if (newFiles.some(({ path }) => tree.entry(path))) return;
    const content = readMap(tree, overlay.file);
    const resources =
      newFiles.length > 0 ? [...itemsOf(content.resources), ...newFiles.map(({ name }) => name)] : content.resources;
    for (const version of this.versionsOf({ ...content, resources }, fields)) {
      const text = textMeaning(tree.text(overlay.file), version);
      yield {
        texts: new Map([[tree.real(overlay.file), text], ...newFiles.map(({ path, text }) => [path, text] as const)]),
      };
    }
  }

  /** The overlay's kustomization with a `replicas` entry or a patch, in each way that may select the object. */
  private *versionsOf(content: JsonObject, fields: readonly FieldChange[]): Iterable<JsonObject> {
    const count = fields.find(({ path }) => isEqual(path, REPLICAS))?.value;
    const others = fields.filter(({ path }) => count === undefined || !isEqual(path, REPLICAS));
    for (const name of this.names) {
      if (count !== undefined) {
        const entries = itemsOf(content.replicas);
        const index = entries.findLastIndex((entry) => this.names.includes(textAt(entry, 'name') ?? ''));
        const entry = { name: textAt(entries[index], 'name') ?? name, count };
        yield* this.withPatch(
          { ...content, replicas: index < 0 ? [...entries, entry] : entries.with(index, entry) },
          name,
          others,
        );
      }
      yield* this.withPatch(content, name, fields);
    }
  }

  private *withPatch(content: JsonObject, name: string, fields: readonly FieldChange[]): Iterable<JsonObject> {
    if (fields.length === 0) return yield content;
    const { apiVersion, kind } = this.value;
    const merge = strategicMerge(fields);
    const operations = createPatch(this.value, withChanges(this.value, fields));
    const patches = [...(merge ? [{ apiVersion, kind, metadata: { name }, ...merge }] : []), operations];
    for (const namespace of unique([undefined, namespaceOf(this.value)])) {
      for (const patch of patches) {
        const entry = { target: { kind, name, namespace }, patch: dump(patch, { skipInvalid: true, lineWidth: -1 }) };
        yield { ...content, patches: [...itemsOf(content.patches), entry] };
      }
    }
  }
}

/** Leads from the objects of one build back to the user's files, which it reads only when a report asks. */
export class Overlays {
  private readonly parsed = new Map<string, Manifest[]>();

  constructor(readonly tree: Tree) {}

  manifestOf(value: JsonObject, file: string | undefined, chain: readonly Layer[]): Manifest {
    const built = new Built(this, value, file, chain);
    return { value, locate: (field) => built.locate(field), rewrites: (change) => built.rewrites(change) };
  }

  manifestsAt(file: string | undefined): Manifest[] {
    if (!file || !this.tree.isFile(file)) return [];
    const manifests =
      this.parsed.get(file) ??
      manifestsIn(shownPath(file), this.tree.read(file), { file: this.tree.real(file), inFolder: true });
    this.parsed.set(file, manifests);
    return manifests.filter(({ value }) => valueAt(value, ['kind']));
  }
}
