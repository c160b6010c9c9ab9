import { YAMLException } from 'js-yaml';
import { changesBetween } from '../../kube/edits.ts';
import { InputError, type Source } from '../../kube/errors.ts';
import { isJsonObject, type JsonObject, withValueAt } from '../../kube/json.ts';
import { DocumentReader, type Entry } from '../../manifests/reading/documents.ts';
import { decode } from '../../manifests/reading/encoding.ts';
import { type Origin, sourceOf } from '../../manifests/reading/origin.ts';
import { looksLikeManifest } from '../../manifests/reading/read.ts';
import { shownPath } from '../../manifests/reading/repository.ts';
import { textOf } from '../../manifests/reading/spans.ts';
import { splitJson } from '../../manifests/reading/split-json.ts';
import { pipedSource } from '../../manifests/reading/template-lines.ts';
import { parseYaml } from '../../manifests/reading/yaml-dialect.ts';
import { identify } from '../../manifests/validating/identify.ts';
import { withReplacements } from '../../manifests/writing/edit.ts';
import { insertionsFor } from '../../manifests/writing/splice/add-object.ts';
import { blockLines, styleOf } from '../../manifests/writing/splice/render.ts';
import { withChanges as textWithChanges } from '../../manifests/writing/splice/set-value.ts';
import { type Change, type Manifest, namespaceOf, type Rewrite, textAt } from '../manifest.ts';
import type { Tree } from './tree.ts';

/** The documents of a file or of a program's output, and what is wrong with its syntax. */
export function entriesIn(name: string, stored: Buffer): { entries: Entry[]; reader: DocumentReader; bytes: Buffer } {
  const { bytes, encoding } = decode(name, stored);
  const reader = new DocumentReader({ name, onDisk: false, encoding, bytes }, bytes);
  const entries: Entry[] = [];
  reader.read((entry) => entries.push(entry));
  return { entries, reader, bytes };
}

function rewritten(bytes: Buffer, origin: Origin, { fields, added }: Change): string {
  const style = styleOf(bytes.toString(), splitJson(bytes) !== undefined);
  const changes = fields.map(({ path, value }) => ({ path: [...origin.path, ...path], value }));
  const insertions = added.length > 0 ? insertionsFor(bytes, origin, added, style) : [];
  return withReplacements(bytes, [
    { ...origin.span, text: textWithChanges(textOf(bytes, origin.span), changes, style) },
    ...insertions.map(({ at, text }) => ({ start: at, end: at, text })),
  ]);
}

/** Beside an object whose namespace is given elsewhere, a new one does the same. */
function asNeighbours(added: readonly JsonObject[], host: unknown): JsonObject[] {
  return added.map((object) =>
    namespaceOf(host) ? object : withValueAt(object, ['metadata', 'namespace'], undefined),
  );
}

/**
 * The objects in a text that the user wrote. `file` is where a fix can be written. A folder may hold other YAML too, so
 * `inFolder` passes over a file that was not meant as a manifest.
 */
export function manifestsIn(name: string, stored: Buffer, { file = '', inFolder = false } = {}): Manifest[] {
  const { entries, reader, bytes } = entriesIn(name, stored);
  const isOtherYaml = entries.every(({ value }) => identify(value).is === 'foreign');
  if (inFolder && isOtherYaml && (reader.problems.length === 0 || !looksLikeManifest(bytes))) return [];
  if (reader.problems.length > 0) throw new InputError(reader.problems);
  return entries.map(({ value, origin }) => ({
    value: value as JsonObject,
    isStreamed: !file,
    locate: (field) => (!file && pipedSource(origin, textAt(value, 'kind') ?? '', field)) || sourceOf(origin, field),
    *rewrites({ fields, added }): Iterable<Rewrite> {
      if (file)
        yield { texts: new Map([[file, rewritten(bytes, origin, { fields, added: asNeighbours(added, value) })]]) };
    },
  }));
}

export function readManifests(tree: Tree, file: string, inFolder = false): Manifest[] {
  return manifestsIn(shownPath(file), tree.read(file), { file: tree.real(file), inFolder });
}

/** A text that is one map, such as a values file or a kustomization. An empty text is an empty map. */
export function mapIn(name: string, text: string): JsonObject {
  try {
    // A last `---` would make a second, empty document.
    const value = parseYaml(text.replace(/\n---\s*$/, '')) ?? {};
    if (isJsonObject(value)) return value;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const source = { file: name, line: (error.mark?.line ?? 0) + 1 };
    throw new InputError({ message: `this is not valid YAML: ${error.reason}`, source });
  }
  throw new InputError({ message: 'this must be a map', source: { file: name, line: 1 } });
}

export function readMap(tree: Tree, file: string): JsonObject {
  return mapIn(shownPath(file), tree.text(file));
}

/** The text of a map, changed to mean `after`, with its comments and its style. */
export function textMeaning(text: string, after: JsonObject): string {
  const before = mapIn('', text);
  const style = styleOf(text, /^\s*\{\s*"/.test(text));
  if (Object.keys(before).length > 0) return textWithChanges(text, changesBetween(before, after, []), style);
  const comments = text.replace(/^(?:\{\s*\}|null|~)\s*$/m, '').replace(/(?<=[^\n])$/, style.lineEnd);
  return comments + blockLines(after, style).join(style.lineEnd) + style.lineEnd;
}

/** The first line of a file on which one of these words stands. */
export function lineMentioning(tree: Tree, file: string, ...words: string[]): Source | undefined {
  const lines = tree.text(file).split('\n');
  const index = lines.findIndex((line) => line.split(/[\s"',[\]{}]+/).some((word) => words.includes(word)));
  return index < 0 ? undefined : { file: shownPath(file), line: index + 1 };
}
