import { milliValue } from '../../kube/quantity.ts';
import type { Quantity } from '../../kube/types/index.ts';

/** An amount in thousandths that remembers its notation, since the API server's messages keep it. */
export interface Written {
  readonly milli: number;
  readonly binary: boolean;
}

export const ZERO: Written = { milli: 0, binary: false };

export function written(quantity: Quantity): Written {
  return { milli: milliValue(quantity), binary: String(quantity).endsWith('i') };
}

/** A sum keeps the notation of its first term that is not zero. */
export function plus(a: Written, b: Written): Written {
  return { milli: a.milli + b.milli, binary: a.milli === 0 ? b.binary : a.binary };
}

/** The canonical form in which Kubernetes prints a quantity. */
export function canonical({ milli, binary }: Written): string {
  if (milli % 1000 !== 0) return `${milli}m`;
  let value = milli / 1000;
  const [base, suffixes] =
    binary && value >= 1024 ? [1024, ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei']] : [1000, ['k', 'M', 'G', 'T', 'P', 'E']];
  let suffix = '';
  for (const next of suffixes) {
    if (value === 0 || value % base !== 0) break;
    value /= base;
    suffix = next;
  }
  return `${value}${suffix}`;
}

export function printed(quantity: Quantity): string {
  return canonical(written(quantity));
}
