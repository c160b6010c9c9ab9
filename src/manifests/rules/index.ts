import type { Check } from '../check.ts';

/** What the API server asks of a value beyond its shape, by the name of its type. */
export const RULES: ReadonlyMap<string, (value: never, check: Check) => void> = new Map([]);
