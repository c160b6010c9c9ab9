import { YAMLException } from 'js-yaml';
import { groupBy } from '../../collections/lists.ts';
import { applyEdits, changesBetween, type Edit } from '../../kube/edits.ts';
import type { Identity } from '../../kube/identity.ts';
import { valueAt, withValueAt } from '../../kube/json.ts';
import { identityOf } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import type { Collection } from '../reading/collection.ts';
import type { Origin, SourceFile } from '../reading/origin.ts';
import { textOf } from '../reading/spans.ts';
import { splitJson } from '../reading/split-json.ts';
import { parseYaml } from '../reading/yaml-dialect.ts';
import { type ChangedFile, changedFile } from './changed-file.ts';
import { insertionsFor } from './splice/add-object.ts';
import { meansTheEdits } from './splice/proof.ts';
import { type Style, styleOf } from './splice/render.ts';
import { withChanges } from './splice/set-value.ts';

/** An edit, and the object in a file that it changes or that its own object goes beside. */
interface Placed {
  readonly edit: Edit;
  readonly host: KubeObject;
  readonly origin: Origin;
}

interface Replacement {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const NAMESPACE = ['metadata', 'namespace'];

/** For one object of a file: what it becomes, and the objects that are added beside it. */
function outcomeOf(
  placed: readonly Placed[],
): { host: KubeObject; origin: Origin; edited?: KubeObject; added: KubeObject[] }[] {
  return [...groupBy(placed, ({ host }) => host)].flatMap(([host, group]) => {
    const [edited, ...added] = applyEdits(
      [host],
      group.map(({ edit }) => edit),
    );
    return group[0] ? { host, origin: group[0].origin, edited, added } : [];
  });
}

function replacementsFor(bytes: Buffer, placed: readonly Placed[], fileStyle: Style): Replacement[] {
  return [...groupBy(outcomeOf(placed), ({ origin }) => origin.span)].flatMap(([span, outcomes]) => {
    const original = textOf(bytes, span);
    const written = parseYaml(original);
    // The documents of one file often come from several charts, each with its own habits.
    const style = fileStyle.json
      ? fileStyle
      : { ...styleOf(original, /^\{\s*"/.test(original)), lineEnd: fileStyle.lineEnd };
    const changes = outcomes.flatMap(({ host, edited, origin }) => changesBetween(host, edited, origin.path));
    const text = withChanges(original, changes, style);
    const insertions = outcomes.flatMap(({ host, origin, added }) => {
      if (added.length === 0) return [];
      // Beside an object that takes its namespace from -n, a new one does the same.
      const implied = valueAt(written, [...origin.path, ...NAMESPACE]) ? undefined : host.metadata.namespace;
      const objects = added.map((object) =>
        object.metadata.namespace === implied ? withValueAt(object, NAMESPACE, undefined) : object,
      );
      return insertionsFor(bytes, origin, objects, { ...style, json: fileStyle.json });
    });
    return [{ ...span, text }, ...insertions.map(({ at, text }) => ({ start: at, end: at, text }))];
  });
}

export function withReplacements(bytes: Buffer, replacements: readonly Replacement[]): string {
  let result = '';
  let done = 0;
  for (const { start, end, text } of replacements.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += textOf(bytes, { start: done, end: start }) + text;
    done = end;
  }
  return result + textOf(bytes, { start: done, end: bytes.length });
}

/** Undefined if the text cannot be made to mean exactly what the edits do. */
function editFile(file: SourceFile, placed: readonly Placed[], files: Collection): ChangedFile | undefined {
  const { bytes, onDisk, encoding } = file;
  if (!bytes || !onDisk || encoding.gzip) return undefined;
  const before = bytes.toString();
  try {
    const replacements = replacementsFor(bytes, placed, styleOf(before, splitJson(bytes) !== undefined));
    const after = withReplacements(bytes, replacements);
    const changed = {
      start: replacements.reduce((least, { start }) => Math.min(least, start), bytes.length),
      end: replacements.reduce((most, { end }) => Math.max(most, end), 0),
    };
    const edits = placed.map(({ edit }) => edit);
    if (!meansTheEdits({ file, before: bytes, after: Buffer.from(after) }, changed, edits, files)) return undefined;
    return changedFile(file, after);
  } catch (error) {
    if (error instanceof YAMLException) return undefined;
    throw error;
  }
}

/** Turns edits into new texts for the user's files. Those that no file can take come back in `elsewhere`. */
export function editFiles(files: Collection, edits: readonly Edit[]): { changed: ChangedFile[]; elsewhere: Edit[] } {
  /** For each added object, the one from a file that it goes beside. */
  const hosts = new Map<Identity, Identity>();
  const placed = edits.flatMap((edit): Placed[] => {
    const target = edit.action === 'add' ? edit.beside : edit.object;
    const identity = hosts.get(target) ?? target;
    if (edit.action === 'add') hosts.set(identityOf(edit.added), identity);
    const held = files.get(identity);
    return held?.origin ? [{ edit, host: held.object, origin: held.origin }] : [];
  });
  const changed: ChangedFile[] = [];
  const made = new Set<Edit>();
  for (const [file, group] of groupBy(placed, ({ origin }) => origin.file)) {
    const result = editFile(file, group, files);
    if (!result) continue;
    if (result.after !== result.before) changed.push(result);
    for (const { edit } of group) made.add(edit);
  }
  return { changed, elsewhere: edits.filter((edit) => !made.has(edit)) };
}
