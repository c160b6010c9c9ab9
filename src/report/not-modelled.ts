import { groupBy, unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import type { NotModelled } from '../kube/inputs.ts';
import { type Terminal, wrap } from './terminal.ts';

/** One sentence a cause, with the objects that it concerns. */
export function notModelledSentences(entries: readonly NotModelled[]): string[] {
  return [...groupBy(entries, ({ message }) => message)].map(([message, group]) => {
    const objects = unique(group.flatMap(({ object }) => object ?? []));
    return objects.length > 0 ? `${listed(objects)}: ${message}` : message;
  });
}

/** The closing section of every text report. */
export function notModelledLines(entries: readonly NotModelled[], { width, paint }: Terminal): string[] {
  if (entries.length === 0) return [];
  const lines = notModelledSentences(entries).flatMap((sentence) => wrap(sentence, width, '  - ', '    '));
  return ['', paint('bold', 'Not modelled'), ...lines];
}
