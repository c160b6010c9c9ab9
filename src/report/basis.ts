import type { Basis } from '../answers/basis.ts';
import { counted, listed } from '../collections/words.ts';
import { notModelledLines } from './not-modelled.ts';
import { type Style, type Terminal, wrap } from './terminal.ts';

/** Wrapped, printable text in one style. */
export function styled(text: string, style: Style, { width, paint }: Terminal, indent = ''): string[] {
  return wrap(text, width, indent).map((line) => paint(style, line));
}

/** The sections that have anything to say, with an empty line between them. */
export function sections(...parts: readonly (readonly string[])[]): string[] {
  return parts.filter((lines) => lines.length > 0).flatMap((lines, i) => (i === 0 ? lines : ['', ...lines]));
}

export function zoneTitle(zone: string | null): string {
  if (zone === null) return 'no zone';
  return zone.startsWith('zone') ? zone : `zone ${zone}`;
}

/** What was assumed in place of a cluster, if anything was. */
export function builtInSentence({ builtInNodes, assumed }: Basis): string | undefined {
  if (builtInNodes === undefined) return undefined;
  return (
    assumed ??
    `On the built-in cluster: ${counted(builtInNodes, 'node')} of 8 CPU and 32Gi. For your own, add --live or --snapshot.`
  );
}

export function basisLines(basis: Basis, terminal: Terminal): string[] {
  const { addedNodes = [], notModelled } = basis;
  const notes = [
    builtInSentence(basis),
    addedNodes.length > 0 &&
      `This counts ${counted(addedNodes.length, 'node')} that the autoscaler would add first: ${listed(addedNodes)}.`,
  ].flatMap((note) => (note ? ['', ...styled(note, 'dim', terminal)] : []));
  return [...notes, ...notModelledLines(notModelled, terminal)];
}
