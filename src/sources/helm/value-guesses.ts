import { dump } from 'js-yaml';
import { unique } from '../../collections/lists.ts';
import { changesBetween, type FieldChange } from '../../kube/edits.ts';
import { isEqual, isJsonObject, type JsonObject, type Path, valueAt, withValueAt } from '../../kube/json.ts';
import { lineInTemplate } from '../../manifests/reading/template-lines.ts';
import { nameOf } from '../manifest.ts';
import type { Rendered } from './template.ts';
import { merged } from './values.ts';

type ValuePath = readonly string[];

/** The guess that the value at `key` stands for the object's field at `field`, and for all within it. */
interface Link {
  readonly key: ValuePath;
  readonly field: Path;
}

/** What speaks for or against a guess. Only the order that they give matters, since Helm has the last word. */
const WEIGHTS = {
  sameName: 4,
  likeName: 3,
  /** The template reads it within two lines of the field. */
  readBeside: 4,
  readInTemplate: 3,
  sameContent: 3,
  otherContent: -4,
  /** For each key on the way to it, such as `server` in `server.replicas`. */
  partOfOurs: 1.5,
  partOfOthers: -1.5,
  undeclared: -3,
} as const;
const NEARBY_LINES = 2;
const DEEPEST_VALUE = 6;
/** To replace one of these lists whole would copy private text into the values. */
const PRIVATE_LISTS = new Set<unknown>(['containers', 'initContainers', 'env']);
const SHORT_NAMES: Readonly<Record<string, string>> = {
  PodDisruptionBudget: 'pdb',
  HorizontalPodAutoscaler: 'autoscaling hpa',
};
const EXTRA_OBJECTS = /^extra(?:Objects|Deploy|Manifests|Resources)$/;

function stem(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]|s$/g, '');
}

function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, index) => path[index] === step);
}

function keysIn(value: unknown, path: ValuePath, depth = DEEPEST_VALUE): ValuePath[] {
  if (!isJsonObject(value) || depth === 0) return [];
  return Object.keys(value).flatMap((key) => [[...path, key], ...keysIn(value[key], [...path, key], depth - 1)]);
}

function nameWeight(key: string, field: string): number {
  const [a, b] = [stem(key), stem(field)];
  if (a === b) return WEIGHTS.sameName;
  return Math.min(a.length, b.length) >= 5 && (a.includes(b) || b.includes(a)) ? WEIGHTS.likeName : 0;
}

/** Guesses, from a template's text and the chart's values, which values shape one of its objects. */
export class Guesser {
  private readonly text: string;
  /** Each `.Values.a.b` of the template. */
  private readonly reads: readonly { key: ValuePath; line: number }[];
  private readonly declared: readonly ValuePath[];
  /** The words that tell this object from the chart's others. */
  private readonly ownWords: string;

  constructor(
    private readonly object: Rendered,
    /** Those of the release and of all its charts, merged. */
    private readonly values: JsonObject,
  ) {
    const { chart, scope, template, value } = object;
    this.text = chart?.files.get(template)?.toString() ?? '';
    this.reads = this.text.split('\n').flatMap((line, index) =>
      Array.from(line.matchAll(/\.Values\.([\w.]+)/g), ([, key = '']) => ({
        key: [...(key.startsWith('global.') ? [] : scope), ...key.split('.')],
        line: index + 1,
      })),
    );
    this.declared = keysIn(valueAt(values, scope), scope);
    this.ownWords = [nameOf(value), template, value.kind, SHORT_NAMES[String(value.kind)]]
      .join()
      .toLowerCase()
      .replace(/[-_]/g, '');
  }

  /** Values that may turn the object from `now` into `wanted`, at least in the field at `path`. The likeliest come first. */
  *forField(path: Path, now: JsonObject, wanted: JsonObject): Iterable<JsonObject> {
    const links = path.flatMap((name, depth) => {
      const field = path.slice(0, depth + 1);
      return typeof name === 'string' && depth > 0 ? this.linksTo(field, name, now) : [];
    });
    for (const { link } of links.sort((a, b) => b.weight - a.weight)) yield* this.through(link, now, wanted);
  }

  /** Values that may make the chart add an object: a switch for its kind, or a list of extra objects. */
  *forAddition(added: JsonObject): Iterable<JsonObject> {
    const kind = String(added.kind);
    const names = [stem(kind), ...(SHORT_NAMES[kind]?.split(' ') ?? [])];
    const switches = this.declared.filter((key) => names.includes(stem(key.at(-1) ?? '')));
    const { selector: _, ...spec } = isJsonObject(added.spec) ? added.spec : {};
    for (const key of switches.sort((a, b) => this.pathWeight(b) - this.pathWeight(a))) {
      const now = valueAt(this.values, key);
      const on = ['enabled', 'create'].filter((name) => valueAt(now, [name]) === false).map((name) => [name, true]);
      // A budget has one limit or the other.
      const off = ['minAvailable', 'maxUnavailable'].filter((name) => valueAt(now, [name])).map((name) => [name, null]);
      yield withValueAt({}, key, { ...Object.fromEntries([...on, ...off]), ...spec });
    }
    for (const key of unique([...keysIn(this.values, [], 1), ...this.declared])) {
      const now = valueAt(this.values, key);
      if (EXTRA_OBJECTS.test(key.at(-1) ?? '') && Array.isArray(now) && now.length === 0)
        yield withValueAt({}, key, [added]);
    }
  }

  private pathWeight(key: ValuePath): number {
    const parents = key.slice(this.object.scope.length, -1);
    return parents.reduce(
      (sum, name) => sum + WEIGHTS[this.ownWords.includes(stem(name)) ? 'partOfOurs' : 'partOfOthers'],
      0,
    );
  }

  private linksTo(field: Path, name: string, now: JsonObject): { link: Link; weight: number }[] {
    const lineOf = (path: Path): number => lineInTemplate(this.text, String(now.kind), path);
    const line = lineOf(field) === lineOf(field.slice(0, -1)) ? Number.NaN : lineOf(field);
    const beside = this.reads.filter((read) => Math.abs(read.line - line) <= NEARBY_LINES).map(({ key }) => key);
    // A chart may read values that it does not declare, in helpers that we do not follow.
    const holders = this.declared.filter(
      (key) => isJsonObject(valueAt(this.values, key)) && this.pathWeight([...key, '']) > 0,
    );
    const undeclared = [this.object.scope, ...holders].map((key) => [...key, name]);
    const known = [...this.reads.map(({ key }) => key), ...this.declared];
    const keys = new Map([...known, ...undeclared].map((key) => [key.join('\0'), key]));
    const content = valueAt(now, field);
    return [...keys.values()].flatMap((key) => {
      const byName = nameWeight(key.at(-1) ?? '', name);
      const isBeside = beside.some((other) => isEqual(other, key));
      if (byName === 0 && !isBeside) return [];
      const value = valueAt(this.values, key);
      const areScalars = [value, content].every(
        (item) => item !== undefined && item !== '' && typeof item !== 'object',
      );
      const isRead = this.reads.some((read) => startsWith(key, read.key));
      const weights = [
        byName,
        this.pathWeight(key),
        isBeside ? WEIGHTS.readBeside : 0,
        isRead ? WEIGHTS.readInTemplate : value === undefined ? WEIGHTS.undeclared : 0,
        content !== undefined && isEqual(value, content) ? WEIGHTS.sameContent : 0,
        areScalars && String(value) !== String(content) ? WEIGHTS.otherContent : 0,
      ];
      return { link: { key, field }, weight: weights.reduce((sum, weight) => sum + weight) };
    });
  }

  /** The ways in which a chart may pass this value on to the field. */
  private *through({ key, field }: Link, now: JsonObject, wanted: JsonObject): Iterable<JsonObject> {
    const [value, content] = [valueAt(this.values, key), valueAt(wanted, field)];
    if (typeof value === 'boolean' && typeof content !== 'boolean') return;
    if (typeof content === 'object' && value !== undefined && typeof value !== 'object') {
      // Some charts take a block as text, and some take `strategy: Recreate` for `strategy: { type: Recreate }`.
      const isText = typeof value === 'string' && (value === '' || value.includes('\n'));
      const scalar = isText ? dump(content) : valueAt(content, ['type']);
      if (scalar !== undefined) yield withValueAt({}, key, scalar);
      if (value !== '') return;
    }
    if (isJsonObject(value) && content !== undefined && !isJsonObject(content)) return;
    // The fields beside it, such as a budget's other limit, are mostly set by the values beside it.
    const parent = { key: key.slice(0, -1), field: field.slice(0, -1) };
    const isSameName = key.at(-1) === field.at(-1) && typeof content !== 'object';
    for (const link of isSameName ? [parent, { key, field }] : [{ key, field }]) {
      const changes = changesBetween(valueAt(now, link.field), valueAt(wanted, link.field), []);
      // Not every chart lets a null through, and many test for the empty text.
      for (const nothing of [null, '']) yield valuesFor(link, changes, wanted, nothing);
    }
    // A chart that builds the block itself while the value is empty needs all of it once the value is set.
    if (isJsonObject(content)) yield withValueAt({}, key, content);
  }
}

function valuesFor(
  { key, field }: Link,
  changes: readonly FieldChange[],
  wanted: JsonObject,
  nothing: unknown,
): JsonObject {
  return changes.reduce<JsonObject>((values, { path }) => {
    // Helm replaces a list whole.
    const index = path.findIndex((step) => typeof step === 'number');
    const inner = index < 0 ? path : path.slice(0, index);
    if (PRIVATE_LISTS.has([...field, ...inner].at(-1))) return values;
    return merged(values, withValueAt({}, [...key, ...inner], valueAt(wanted, [...field, ...inner]) ?? nothing));
  }, {});
}
