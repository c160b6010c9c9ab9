import { groupBy } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import type { NotModelled } from '../kube/inputs.ts';
import { type Terminal, wrap } from './terminal.ts';

/** The closing section of every text report: one entry a cause, with the objects that it concerns. */
export function notModelledLines(entries: readonly NotModelled[], { width, paint }: Terminal): string[] {
  if (entries.length === 0) return [];
  const lines = [...groupBy(entries, ({ message }) => message)].flatMap(([message, group]) => {
    const objects = group.flatMap(({ object }) => object ?? []);
    return wrap(objects.length > 0 ? `${listed(objects)}: ${message}` : message, width, '  - ', '    ');
  });
  return ['', paint('bold', 'Not modelled'), ...lines];
}
