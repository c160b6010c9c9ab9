import { nearMiss } from '../../collections/near-miss.ts';
import { isJsonObject, type JsonObject } from '../../kube/json.ts';
import { isQuantity } from '../../kube/quantity.ts';
import { parseTimestamp } from '../../kube/time.ts';
import { LIMITS } from '../limits.ts';
import { type ApiType, KUBERNETES_VERSION, type Scalar, type Struct } from './api-types.ts';
import type { Check } from './check.ts';
import { versionedFieldsOf } from './field-versions.ts';
import { RULES } from './rules/index.ts';
import { type Enclosing, fieldAdvice, quantityAdvice, shown } from './suggestions.ts';

/** What becomes of a field that Kubernetes does not have. `near-miss` warns only of one that looks like a typo. */
export type UnknownFields = 'error' | 'warn' | 'near-miss';

const LATER_VERSION = 'Remove it. If a later Kubernetes has it, --validate=warn lets it pass.';

const ANYTHING: ApiType = { shape: 'any' };

const EXPECTED: Readonly<Record<ApiType['shape'], string>> = {
  string: 'a string',
  boolean: 'true or false',
  int32: 'a whole number',
  int64: 'a whole number',
  quantity: 'a quantity',
  intOrString: 'a whole number or a string',
  time: 'a time such as 2025-01-02T03:04:05Z',
  any: 'a value',
  list: 'a list',
  map: 'a map',
  struct: 'a map',
};

function fits(value: unknown, shape: Exclude<Scalar, 'any'>): boolean {
  switch (shape) {
    case 'string':
      return typeof value === 'string';
    case 'boolean':
      return typeof value === 'boolean';
    case 'int32':
      return typeof value === 'number' && (value | 0) === value;
    case 'int64':
      return Number.isInteger(value) && Math.abs(value as number) <= 2 ** 63;
    case 'quantity':
      return isQuantity(value);
    case 'intOrString':
      return typeof value === 'string' || fits(value, 'int32');
    case 'time':
      return typeof value === 'string' && parseTimestamp(value) !== undefined;
  }
}

function typeAdvice(value: unknown, shape: ApiType['shape']): string {
  if (shape === 'quantity') return quantityAdvice(value);
  if (shape === 'list') return 'Start each item with a dash.';
  if (Array.isArray(value)) return 'Remove the dashes or brackets.';
  if (shape === 'struct' || shape === 'map') return 'Write `key: value` lines below it, with a space after each colon.';
  if (typeof value === 'object') return 'Check the indentation of the lines below it.';
  if (shape === 'string')
    return typeof value === 'boolean'
      ? 'Put it in quotes: bare yes, no, on and off are true or false.'
      : 'Put it in quotes.';
  if (Number.isInteger(value) && shape.startsWith('int')) return 'It is too large for this field: lower it.';
  const quoted = typeof value === 'string' && (shape === 'boolean' ? /^(?:true|false)$/i : /^-?\d+$/).test(value);
  return quoted ? 'Remove the quotes.' : `Write ${EXPECTED[shape]}.`;
}

/** Checks an object against its type and the API server's rules, and strips its nulls in place. */
export class Walk {
  /** A part that has been checked before. */
  faultless: object | undefined;
  private readonly around: Enclosing[] = [];

  constructor(
    private readonly check: Check,
    private readonly unknownFields: UnknownFields,
    private readonly rules: typeof RULES = RULES,
  ) {}

  /** Whether the value has the right shape throughout, so that rules may read it. */
  value(value: unknown, type: ApiType): boolean {
    switch (type.shape) {
      case 'struct':
        return isJsonObject(value) ? this.struct(value, type) : this.mismatch(value, type);
      case 'map':
        return isJsonObject(value) ? this.map(value, type.of) : this.mismatch(value, type);
      case 'list':
        return Array.isArray(value) ? this.list(value, type.of) : this.mismatch(value, type);
      case 'any':
        return this.anything(value, type);
      default:
        return fits(value, type.shape) || this.mismatch(value, type);
    }
  }

  private child(step: string | number, value: unknown, type: ApiType): boolean {
    if (type.shape === 'string' && typeof value === 'string') return true;
    this.check.path.push(step);
    const sound = this.value(value, type);
    this.check.path.pop();
    return sound;
  }

  private struct(value: JsonObject, struct: Struct): boolean {
    if (value === this.faultless) return true;
    let sound = true;
    this.around.push({ struct, depth: this.check.path.length });
    const versioned = versionedFieldsOf(struct.name);
    for (const key in value) {
      const field = value[key];
      const versions = versioned?.get(key);
      if (versions && field !== null) this.check.needs([key], versions, 'is an unknown field in');
      const type = struct.fields.get(key) ?? (versions && ANYTHING);
      if (!type) this.unknown(value, key, struct);
      else if (field === null) delete value[key];
      else if (!this.child(key, field, type)) sound = false;
    }
    this.around.pop();
    if (sound) this.rules.get(struct.name)?.(value as never, this.check);
    // The rules of a workload compare little in its pod's spec, and so can still say what else is wrong.
    return sound || struct.name === 'core.v1.PodSpec';
  }

  private map(value: JsonObject, of: ApiType): boolean {
    let sound = true;
    for (const key in value) {
      // A patch's null removes a field, and so must stay.
      if (value[key] !== null) sound = this.child(key, value[key], of) && sound;
      else if (!this.check.path.includes('merge')) delete value[key];
    }
    return sound;
  }

  private list(items: unknown[], of: ApiType): boolean {
    let sound = true;
    for (let i = 0; i < items.length; i++) if (items[i] !== null && !this.child(i, items[i], of)) sound = false;
    for (let i = items.lastIndexOf(null); i >= 0; i--) if (items[i] === null) items.splice(i, 1);
    return sound;
  }

  private anything(value: unknown, type: ApiType): boolean {
    if (typeof value !== 'object') return true;
    if (this.check.path.length <= LIMITS.nesting)
      return Array.isArray(value) ? this.list(value, type) : this.map(value as JsonObject, type);
    const path = this.check.path.slice(0, 1);
    const message = `${path[0]} is nested more than ${LIMITS.nesting} deep, which is the limit`;
    this.check.faults.push({ severity: 'error', path, message, suggestion: 'Is this a Kubernetes manifest?' });
    return false;
  }

  private mismatch(value: unknown, { shape }: ApiType): boolean {
    this.check.fail([], `must be ${EXPECTED[shape]}, not ${shown(value)}`, typeAdvice(value, shape));
    // To the rules a bad quantity is NaN, which is neither too much nor too little.
    return shape === 'quantity' && typeof value !== 'object';
  }

  private unknown(parent: JsonObject, key: string, struct: Struct): void {
    const { check } = this;
    // Nobody writes a status but for a Node; a newer cluster's has more fields.
    const written = check.path[0] !== 'status' || (check.object.kind === 'Node' && check.path.length === 1);
    // Of an operator's fields only some are known, and its `maxReplicas` is no slip for `minReplicas`.
    const isOtherBound = (field: string): boolean =>
      /^(min|max)/.test(key) && field === `${key.startsWith('min') ? 'max' : 'min'}${key.slice(3)}`;
    const meant = (): string | undefined =>
      nearMiss(
        key,
        [...struct.fields.keys()].filter((field) => !isOtherBound(field)),
      );
    const strict =
      this.unknownFields !== 'near-miss' && written && (check.path[0] !== 'status' || meant() !== undefined);
    if (parent[key] === null) delete parent[key];
    else if (strict || (written && meant())) {
      const advice = fieldAdvice(key, this.around, check.path);
      const isOperators = check.object.apiVersion.includes('.') && !check.object.apiVersion.includes('.k8s.io/');
      const message = isOperators ? 'is an unknown field' : `is an unknown field in Kubernetes ${KUBERNETES_VERSION}`;
      if (strict && this.unknownFields === 'error') check.add('error', [key], message, advice ?? LATER_VERSION);
      else check.add('warning', [key], message, advice);
    } else this.child(key, parent[key], { shape: 'any' });
  }
}
