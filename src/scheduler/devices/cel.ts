import { Environment, EvaluationError } from '@marcbachmann/cel-js';
import { memoize } from '../../collections/lists.ts';
import { isQuantity, milliValue } from '../../kube/quantity.ts';
import type { Device, DeviceSelector } from '../../kube/types/index.ts';

class Amount {
  constructor(readonly milli: number) {}
}

class Version {
  readonly parts: number[];
  constructor(text: string) {
    this.parts = text.split(/[.+-]/, 3).map(Number);
  }
}

type Program = (variables: object) => unknown;

function compareVersions({ parts: a }: Version, { parts: b }: Version): number {
  return Math.sign(a.map((part, i) => part - (b[i] ?? 0)).find(Boolean) ?? 0);
}

/** CEL with the two types that Kubernetes adds for devices. */
function newEnvironment(): Environment {
  const environment = new Environment({ unlistedVariablesAreDyn: true, enableOptionalTypes: true })
    .registerType('Quantity', Amount)
    .registerType('Semver', Version)
    .registerFunction('quantity(string): Quantity', (text: string) => new Amount(milliValue(text)))
    .registerFunction('isQuantity(string): bool', (text: string) => isQuantity(text))
    .registerFunction('semver(string): Semver', (text: string) => new Version(text))
    .registerFunction('Quantity.asInteger(): int', ({ milli }: Amount) => BigInt(Math.round(milli / 1000)))
    .registerFunction('Quantity.asApproximateFloat(): double', ({ milli }: Amount) => milli / 1000);
  for (const [i, part] of ['major', 'minor', 'patch'].entries())
    environment.registerFunction(`Semver.${part}(): int`, ({ parts }: Version) => BigInt(parts[i] ?? 0));
  const comparable = <T>(type: string, compare: (a: T, b: T) => number): Environment =>
    environment
      .registerFunction(`${type}.compareTo(${type}): int`, (a: T, b: T) => BigInt(compare(a, b)))
      .registerFunction(`${type}.isGreaterThan(${type}): bool`, (a: T, b: T) => compare(a, b) > 0)
      .registerFunction(`${type}.isLessThan(${type}): bool`, (a: T, b: T) => compare(a, b) < 0)
      .registerOperator(`${type} == ${type}`, (a: T, b: T) => compare(a, b) === 0);
  comparable('Quantity', (a: Amount, b: Amount) => Math.sign(a.milli - b.milli));
  return comparable('Semver', compareVersions);
}

let environment: Environment | undefined;

/** The library's `has` takes no index within its argument, and `in` means the same for a map. */
const HAS_WITH_INDEX = /\bhas\(\s*([\w.]+\[[^\]]+\])\.(\w+)\s*\)/g;
const QUOTED = /["']([^"']+)["']/g;

function compile(expression: string): Program | undefined {
  environment ??= newEnvironment();
  try {
    const program = environment.parse(expression.replace(HAS_WITH_INDEX, '("$2" in $1)'));
    return program.check().valid ? program : undefined;
  } catch {
    return undefined;
  }
}

/** `model` on a device of the driver `gpu.example.com` is `gpu.example.com/model`. */
export function qualified(driver: string, name: string): string {
  return name.includes('/') ? name : `${driver}/${name}`;
}

/** Entries by their domain. Any domain that the expression names is there, if only as an empty map. */
function byDomain<T>(
  driver: string,
  entries: Record<string, T>,
  convert: (value: T) => unknown,
  expression: string,
): object {
  const domains = new Map([...expression.matchAll(QUOTED)].map(([, domain]) => [domain, new Map<unknown, unknown>()]));
  for (const [name, value] of Object.entries(entries)) {
    const [domain, id] = qualified(driver, name).split('/');
    domains.set(domain, (domains.get(domain) ?? new Map()).set(id, convert(value)));
  }
  return domains;
}

function attributeValue({ bool, int, string, version }: NonNullable<Device['attributes']>[string]): unknown {
  return bool ?? string ?? (int === undefined ? new Version(version ?? '') : BigInt(int));
}

function evaluate(
  program: Program,
  expression: string,
  driver: string,
  { attributes = {}, capacity = {} }: Device,
): boolean {
  const device = {
    driver,
    attributes: byDomain(driver, attributes, attributeValue, expression),
    capacity: byDomain(driver, capacity, ({ value }) => new Amount(milliValue(value)), expression),
  };
  try {
    return program({ device }) === true;
  } catch (error) {
    if (error instanceof EvaluationError) return false;
    throw error;
  }
}

const compiled = memoize(({ cel }: DeviceSelector) => ({
  program: compile(cel?.expression ?? 'true'),
  results: new WeakMap<Device, boolean>(),
}));

export function isReadable(selector: DeviceSelector): boolean {
  return compiled(selector).program !== undefined;
}

/** A selector that cannot be read selects every device, so that no finding rests on it. */
export function selectsDevice(selector: DeviceSelector, driver: string, device: Device): boolean {
  const { program, results } = compiled(selector);
  if (!program) return true;
  if (!results.has(device)) results.set(device, evaluate(program, selector.cel?.expression ?? '', driver, device));
  return results.get(device) === true;
}
