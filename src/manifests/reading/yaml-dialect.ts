import { FAILSAFE_SCHEMA, type LoadOptions, load, type State, Type, YAMLException } from 'js-yaml';
import { isJsonObject, type JsonObject } from '../../kube/json.ts';
import { LIMITS } from '../limits.ts';

const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const NULL = /^(?:~|null|Null|NULL|)$/;
const INTEGER = /^[+-]?(?:0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|\d+)$/;
const FLOAT = /^[+-]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][+-]?\d+)?$/;

function numberIn(text: string): number {
  if (!/^[\d.+-]/.test(text)) return Number.NaN;
  const plain = text.replaceAll('_', '');
  if (!INTEGER.test(plain)) return FLOAT.test(plain) ? Number(plain) : Number.NaN;
  const magnitude = Number(plain.replace(/^[+-]/, '').replace(/^0(?=[0-7]+$)/, '0o'));
  return plain.startsWith('-') ? 0 - magnitude : magnitude;
}

function scalar(tag: string, resolve: (text: string) => boolean, construct: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${tag}`, { kind: 'scalar', resolve: (text) => resolve(text ?? ''), construct });
}

const isNumber = (text: string): boolean => Number.isFinite(numberIn(text));
const anyText = (): boolean => true;

/** YAML 1.1 as kubectl reads it: `no` is false and `0644` is octal, but dates and `22:22` stay text. */
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => NULL.test(text),
      () => null,
    ),
    scalar(
      'bool',
      (text) => TRUE.test(text) || FALSE.test(text),
      (text) => TRUE.test(text),
    ),
    scalar('float', isNumber, numberIn),
  ],
  explicit: [
    scalar('int', isNumber, numberIn),
    scalar('timestamp', anyText, (text) => text),
    scalar('binary', anyText, (text) => Buffer.from(text ?? '', 'base64').toString()),
    // kubectl passes over a tag that it does not know.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});

/** No key can hold a null byte, so none is mistaken for this. */
const MERGE_KEY = '\0<<';

/** js-yaml lets earlier keys win over a merge, and kubectl does not: so merge keys are renamed, and applied in `expand`. */
function markMergeKey(event: string, state: State): void {
  if (event !== 'close' || state.result !== '<<') return;
  const { input, position } = state;
  if (input[position - 1] === '<' && /^ *:/.test(input.slice(position, position + 16)))
    state.result = MERGE_KEY + position;
}

const CHARACTERS_A_VALUE = 32;

/** How many more values aliases may add to a file. */
export interface AliasBudget {
  left: number;
}

/** A copy in which nothing is shared, and merge keys are applied. */
function expand(root: unknown, writtenLength: number, budget: AliasBudget): unknown {
  let unspentLength = writtenLength;
  const seen = new Set<object>();
  const copy = (value: unknown, depth: number, aliased: boolean): unknown => {
    if (aliased) budget.left--;
    // Nothing marks a string as an alias, but only aliases make more text than was written.
    if (typeof value === 'string') unspentLength -= value.length;
    if (typeof value === 'string' && unspentLength < 0) budget.left -= Math.floor(value.length / CHARACTERS_A_VALUE);
    if (budget.left < 0)
      throw new YAMLException(`aliases expand to more than ${LIMITS.aliasedValues} values, which is the limit`);
    if (typeof value !== 'object' || value === null) return value;
    if (depth > LIMITS.nesting) throw new YAMLException('an alias holds itself, or aliases are nested too deeply');
    const repeated = seen.has(value);
    seen.add(value);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1, repeated));
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) => {
        const copied = copy(item, depth + 1, repeated);
        return key.startsWith(MERGE_KEY) ? mergedEntries(copied) : [[key, copied]];
      }),
    );
  };
  return copy(root, 0, false);
}

function mergedEntries(merged: unknown): [string, unknown][] {
  const sources: unknown[] = Array.isArray(merged) ? merged.toReversed() : [merged];
  if (!sources.every(isJsonObject)) throw new YAMLException('a merge key (<<) takes a map, or a list of maps');
  return sources.flatMap((source: JsonObject) => Object.entries(source));
}

/** One document, as kubectl would read it. Throws a YAMLException. */
export function parseYaml(text: string, budget: AliasBudget = { left: LIMITS.aliasedValues }): unknown {
  const merges = text.includes('<<');
  const options: LoadOptions & { maxDepth: number } = {
    schema: SCHEMA,
    // Of two equal keys, the last counts.
    json: true,
    maxDepth: LIMITS.nesting,
    listener: merges ? markMergeKey : undefined,
  };
  const value = load(text, options);
  return merges || (text.includes('&') && text.includes('*')) ? expand(value, text.length, budget) : value;
}
