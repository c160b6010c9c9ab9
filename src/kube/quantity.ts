import type { IntOrString, Quantity } from './types/index.ts';

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
/** Beyond this the value is far outside 64 bits either way, and the power would only burn time. */
const LARGEST_EXPONENT = 100;
const MOST_CACHED = 50_000;

/** The value times 10^scale, rounded away from zero; exact, since `1.1 * 1000` is not. NaN if it is no quantity. */
function scaled(quantity: Quantity, scale: number): number {
  const text = String(quantity).trim();
  const match = text === '' ? null : QUANTITY.exec(text);
  if (!match) return Number.NaN;
  const [, sign, whole = '', fraction = '', binary, decimal, exponent] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY.indexOf(binary ?? '') + 1);
  const power = scale - fraction.length + (decimal ? (DECIMAL[decimal] ?? 0) : Number(exponent ?? 0));
  const factor = 10n ** BigInt(Math.min(Math.abs(power), LARGEST_EXPONENT));
  const magnitude = Number(power >= 0 ? digits * factor : (digits + factor - 1n) / factor);
  return sign === '-' && magnitude !== 0 ? -magnitude : magnitude;
}

function cached(scale: number): (quantity: Quantity) => number {
  const known = new Map<Quantity, number>();
  return (quantity) => {
    let value = known.get(quantity);
    if (value === undefined) {
      if (known.size >= MOST_CACHED) known.clear();
      value = scaled(quantity, scale);
      known.set(quantity, value);
    }
    return value;
  };
}

export const wholeValue: (quantity: Quantity) => number = cached(0);
export const milliValue: (quantity: Quantity) => number = cached(3);

export function isQuantity(value: unknown): value is Quantity {
  return (typeof value === 'string' || typeof value === 'number') && !Number.isNaN(wholeValue(value));
}

/** A quantity as the scheduler counts it: millicores for CPU, whole units for the rest. */
export function amountOf(resource: string, quantity: Quantity): number {
  return resource === 'cpu' ? milliValue(quantity) : wholeValue(quantity);
}

/** The inverse of `amountOf`, exact and as short as it can be. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === 'cpu') return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  if (amount === 0 || !/memory|storage|hugepages-/.test(resource)) return String(amount);
  const units: [string, number][] = [
    ...BINARY.map((suffix, index): [string, number] => [suffix, 1024 ** (index + 1)]),
    ...['k', 'M', 'G', 'T'].map((suffix, index): [string, number] => [suffix, 1000 ** (index + 1)]),
  ];
  const [suffix, size] = units.filter(([, size]) => amount % size === 0).sort((a, b) => b[1] - a[1])[0] ?? ['', 1];
  return `${amount / size}${suffix}`;
}

/** Resolves a count or a percentage, such as `maxSurge`, against a total. */
export function shareOf(value: IntOrString, total: number, rounding: 'up' | 'down'): number {
  if (typeof value === 'number' || !value.endsWith('%')) return Number(value);
  const exact = (Number(value.slice(0, -1)) * total) / 100;
  return rounding === 'up' ? Math.ceil(exact) : Math.floor(exact);
}
