import { Slot } from '../memory.ts';

/** The last instant that the Scenario being played asks about, stored under the key ''. */
export const END_OF_SCENARIO = new Slot<number>();
