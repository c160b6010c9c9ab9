import { milliValue } from '../../kube/quantity.ts';
import type { Quantity } from '../../kube/types/index.ts';

const SUFFIXES = {
  binary: ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'],
  decimal: ['k', 'M', 'G', 'T', 'P', 'E'],
  exponent: ['e3', 'e6', 'e9', 'e12', 'e15', 'e18'],
};

/** An amount in thousandths that remembers its notation, since the API server's messages keep it. */
export interface Written {
  readonly milli: number;
  readonly notation: keyof typeof SUFFIXES;
}

export const ZERO: Written = { milli: 0, notation: 'decimal' };

export function written(quantity: Quantity): Written {
  const text = String(quantity);
  if (text.endsWith('i')) return { milli: milliValue(quantity), notation: 'binary' };
  return { milli: milliValue(quantity), notation: /e[+-]?\d/i.test(text) ? 'exponent' : 'decimal' };
}

/** A sum keeps the notation of its first term that is not zero. */
export function plus(a: Written, b: Written): Written {
  return { milli: a.milli + b.milli, notation: a.milli === 0 ? b.notation : a.notation };
}

/** The canonical form in which Kubernetes prints a quantity. */
export function canonical({ milli, notation }: Written): string {
  if (milli % 1000 !== 0) return `${milli}${notation === 'exponent' ? 'e-3' : 'm'}`;
  let value = milli / 1000;
  const shown = notation === 'binary' && value < 1024 ? 'decimal' : notation;
  const base = shown === 'binary' ? 1024 : 1000;
  let suffix = '';
  for (const next of SUFFIXES[shown]) {
    if (value === 0 || value % base !== 0) break;
    value /= base;
    suffix = next;
  }
  return `${value}${suffix}`;
}

export function printed(quantity: Quantity): string {
  return canonical(written(quantity));
}
