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

export function builtInSentence(nodes: number): string {
  return `On the built-in cluster: ${counted(nodes, 'node')} of 8 CPU and 32Gi. For your own, add --live or --snapshot.`;
}

export function basisLines({ builtInNodes, addedNodes = [], notModelled }: Basis, terminal: Terminal): string[] {
  const notes = [
    builtInNodes !== undefined && builtInSentence(builtInNodes),
    addedNodes.length > 0 &&
      `This counts ${counted(addedNodes.length, 'node')} that the autoscaler would add first: ${listed(addedNodes)}.`,
  ].flatMap((note) => (note ? ['', ...styled(note, 'dim', terminal)] : []));
  return [...notes, ...notModelledLines(notModelled, terminal)];
}
