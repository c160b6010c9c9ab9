import { Slot } from '../memory.ts';

/** The CPU that all the pods of a workload use together, in millicores, by its identity. Serving pods share it evenly. */
export const LOADS = new Slot<number>();
