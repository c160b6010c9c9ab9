import { nearMiss } from '../../collections/near-miss.ts';
import type { Path } from '../../kube/json.ts';
import { isQuantity } from '../../kube/quantity.ts';
import { EXPAND_FIRST, RENDER_FIRST } from '../reading/syntax-errors.ts';
import type { ApiType, Struct } from './api-types.ts';

const LONGEST_SHOWN = 80;

/** `spec.containers[0].name` */
export function formatPath(path: Path): string {
  const step = (key: string | number): string =>
    typeof key === 'string' && /^\w+$/.test(key) ? `.${key}` : `[${key}]`;
  return path.map(step).join('').replace(/^\./, '');
}

export function shown(value: unknown): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  const text = String(value);
  const short = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
  return typeof value === 'string' ? `"${short}"` : short;
}

/** The likelier cause, when a value that its field cannot hold was meant to be replaced. */
export function placeholderIn(value: unknown): { message: string; suggestion: string } | undefined {
  if (typeof value !== 'string') return undefined;
  const variable = /\$\{[^}]{0,80}\}|\$\(\w{1,80}\)|\$[A-Za-z_]\w{0,80}/.exec(value)?.[0];
  if (value.includes('{{'))
    return { message: `holds an unrendered Helm template, ${shown(value)}`, suggestion: RENDER_FIRST };
  if (!variable) return undefined;
  return {
    message: `holds the unexpanded variable ${variable}`,
    suggestion: EXPAND_FIRST,
  };
}

export function quantityAdvice(value: unknown): string {
  const [, amount = '', unit = ''] = /^\s*(\d+(?:[.,]\d+)?)\s*([a-z]*)\s*$/i.exec(String(value)) ?? [];
  const number = amount.replace(/,(?!\d{3}$)/, '.').replace(',', '');
  const prefix = /^([kmgtp])(?:i?b?)$/i.exec(unit)?.[1]?.toUpperCase();
  const suffix = /^(?:m|milli\w*|mcpu)$/.test(unit)
    ? 'm'
    : prefix
      ? `${prefix}i`
      : /^(?:v?cpus?|cores?|b|)$/i.test(unit)
        ? ''
        : unit;
  if (amount && isQuantity(number + suffix)) return `Did you mean ${number}${suffix}?`;
  return 'Write a number with an optional suffix, such as 2, 500m, 512Mi or 1G.';
}

function structIn(type: ApiType): Struct | undefined {
  if (type.shape === 'list') return structIn(type.of);
  return type.shape === 'struct' ? type : undefined;
}

/** The shortest way down from a type to one that has the field. */
function routeTo(field: string, from: Struct, levels: number): string[] | undefined {
  let frontier = [{ struct: from, route: [] as string[] }];
  for (let level = 0; level < levels; level++) {
    frontier = frontier.flatMap(({ struct, route }) =>
      [...struct.fields].flatMap(([name, type]) => {
        const child = name === 'status' ? undefined : structIn(type);
        return child ? [{ struct: child, route: [...route, name] }] : [];
      }),
    );
    const found = frontier.find(({ struct }) => struct.fields.has(field));
    if (found) return found.route;
  }
  return undefined;
}

/** A struct that is open around the field, and where it is. */
export interface Enclosing {
  readonly struct: Struct;
  readonly depth: number;
}

/** For a field that the innermost of `around` does not have: what was meant, or where it belongs. */
export function fieldAdvice(field: string, around: readonly Enclosing[], path: Path): string | undefined {
  const [inner, ...outer] = around.toReversed();
  if (!inner) return undefined;
  const place = (depth: number, route: readonly string[] = []): string =>
    formatPath([...path.slice(0, depth), ...route]) || 'the top level';
  const below = (levels: number): string | undefined => {
    const route = routeTo(field, inner.struct, levels);
    const distance = route?.length === 1 ? 'one level down' : 'further down';
    return route && `It belongs ${distance}, under ${place(inner.depth, route)}.`;
  };
  const above = (levels: number): string | undefined => {
    const index = outer.slice(0, levels).findIndex(({ struct }) => struct.fields.has(field));
    const owner = outer[index];
    return owner && `It belongs ${index === 0 ? 'one level up' : 'further up'}, under ${place(owner.depth)}.`;
  };
  const beside = (): string | undefined => {
    const route = outer[0] && routeTo(field, outer[0].struct, 1);
    return route && `It belongs under ${place(outer[0]?.depth ?? 0, route)}.`;
  };
  const meant = nearMiss(field, inner.struct.fields.keys());
  if (meant) return `Did you mean ${meant}?`;
  if (inner.struct.fields.has('matchLabels'))
    return above(1) ?? `Labels belong under ${place(inner.depth, ['matchLabels'])}.`;
  return above(1) ?? below(2) ?? above(outer.length) ?? beside() ?? below(4);
}
