import { changesBetween } from '../../kube/edits.ts';
import { canonicalJson, isEqual, isJsonObject, type JsonObject, type Path } from '../../kube/json.ts';
import { essenceOf } from '../essence.ts';
import { type Change, keyOf, type Setting, withChanges } from '../manifest.ts';
import { ProgramFailure } from '../programs.ts';
import { type Release, type Rendered, template } from './template.ts';
import { Guesser } from './value-guesses.ts';
import { leavesOf, merged } from './values.ts';

/** For one object. The rest of what a finding may use is left for its other fixes. */
const MOST_GUESSES = 10;
const PROBE_KIND = 'StowageValues';
const PROBE = `apiVersion: v1\nkind: ${PROBE_KIND}\nmetadata: { name: a }\nvalues: {{ toJson .Values }}\n`;

async function attempt(release: Release, setting: Setting): Promise<Rendered[]> {
  return template(release, setting).catch((error: unknown) => {
    if (error instanceof ProgramFailure) return [];
    throw error;
  });
}

/** The values as the templates see them. Helm itself works out subcharts, aliases, imports and globals. */
async function valuesOf(release: Release, setting: Setting): Promise<JsonObject> {
  const files = new Map([...release.chart.files, ['templates/stowage-values.yaml', Buffer.from(PROBE)]]);
  const objects = await attempt({ ...release, chart: { ...release.chart, files } }, setting);
  const values = objects.find(({ value }) => value.kind === PROBE_KIND)?.value.values;
  return isJsonObject(values) ? values : {};
}

/** The release with these values on top of all others, `--set` included. */
function withValues(release: Release, values: JsonObject): Release {
  const keys = new Set(leavesOf(values).map(([path]) => path.join('.')));
  const assignments = release.assignments.flatMap(({ flag, text }) => {
    const kept = text.split(',').filter((part) => !keys.has(part.split('=')[0] ?? ''));
    return kept.length > 0 ? { flag, text: kept.join() } : [];
  });
  return { ...release, values: [...release.values, JSON.stringify(values)], assignments };
}

/** How far a set of values has come. */
interface Progress {
  readonly values: JsonObject;
  readonly object: JsonObject;
  /** The fields that are not yet as they are wanted. */
  readonly wrong: readonly Path[];
  readonly missing: readonly JsonObject[];
}

function isWithinAny(path: Path, others: readonly Path[]): boolean {
  return others.some((other) => other.every((step, index) => path[index] === step));
}

function distanceOf({ wrong, missing }: Progress): number {
  return wrong.length + missing.length;
}

/**
 * Yields values with which the chart renders `object` with the change made. Each guess is rendered, and is kept if it
 * puts a field right and none wrong. Whether other objects stay as they are is for the caller to see.
 */
export async function* searchValues(
  release: Release,
  object: Rendered,
  { fields, added, guesses: budget = { left: MOST_GUESSES } }: Change,
  setting: Setting,
): AsyncIterable<JsonObject> {
  const wanted = withChanges(object.value, fields);
  const guesser = new Guesser(object, await valuesOf(release, setting));
  const original = new Set((await template(release, setting)).map(({ value }) => keyOf(value)));
  const tried = new Set([canonicalJson({})]);

  function progressOf(values: JsonObject, all: readonly JsonObject[]): Progress | undefined {
    const now = all.find((value) => keyOf(value) === keyOf(wanted));
    if (!now) return undefined;
    const fresh = all.filter((value) => !original.has(keyOf(value)));
    const wrong = changesBetween(essenceOf(now), essenceOf(wanted), []).map(({ path }) => path);
    return {
      values,
      object: now,
      wrong,
      missing: added.filter(({ kind }) => !fresh.some((value) => value.kind === kind)),
    };
  }

  async function* from(reached: Progress): AsyncIterable<JsonObject> {
    const [missing] = reached.missing;
    if (distanceOf(reached) === 0) {
      // The caller renders it once more, from the user's files.
      budget.left--;
      return yield reached.values;
    }
    // Defaults come and go with the fields that were asked for, so it is those that are looked for.
    const asked = changesBetween(reached.object, wanted, []).flatMap(({ path, value }) =>
      leavesOf(value).map(([inner]) => [...path, ...inner]),
    );
    const field = asked.find((path) => isWithinAny(path, reached.wrong)) ?? reached.wrong[0];
    const guesses = field ? guesser.forField(field, reached.object, wanted) : guesser.forAddition(missing ?? {});
    for (const guess of guesses) {
      const values = merged(reached.values, guess);
      if (tried.size > MOST_GUESSES || budget.left <= 0) return;
      if (tried.has(canonicalJson(values))) continue;
      tried.add(canonicalJson(values));
      budget.left--;
      setting.progress(`trying values for the chart ${release.chart.name}`);
      const rendered = await attempt(withValues(release, values), setting);
      const next = progressOf(
        values,
        rendered.map(({ value }) => value),
      );
      const isCloser =
        next?.wrong.every((path) => isWithinAny(path, reached.wrong)) &&
        next.missing.length <= reached.missing.length &&
        (!isEqual(next.wrong, reached.wrong) || distanceOf(next) < distanceOf(reached));
      if (next && isCloser) yield* from(next);
    }
  }

  const start = progressOf({}, [object.value]);
  if (start && distanceOf(start) > 0) yield* from(start);
}
