import type { KubeObject } from '../kube/types/index.ts';

const PREFIX = '00000000-0000-4000-a000-';
/** Objects that exist before time 0 are numbered from here, clear of those that the simulated API server makes. */
export const FIRST_EXISTING_UID = 2 ** 44;

export function uidFor(number: number): string {
  return PREFIX + number.toString(16).padStart(12, '0');
}

/** The highest number below `limit` that is taken. One simulation's final objects may be the next one's snapshot. */
export function highestUid(objects: readonly KubeObject[], limit = Number.POSITIVE_INFINITY): number {
  let highest = 0;
  for (const { metadata } of objects) {
    const number = metadata.uid?.startsWith(PREFIX) ? Number.parseInt(metadata.uid.slice(PREFIX.length), 16) : 0;
    if (number > highest && number < limit) highest = number;
  }
  return highest;
}
