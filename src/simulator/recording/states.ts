/** Why a pod that is wanted does not serve, the causes that say the most first. */
export const DELAYS = [
  /** Its machine is dead, and the control plane still takes it for Ready. */
  'unnoticed',
  /** Its machine is known to be dead, and nothing has evicted it yet. */
  'tolerating',
  /** Its Node is deleted, and the garbage collector has yet to come. */
  'orphaned',
  /** Pending, with a node on its way for it. */
  'booting',
  'pending',
  /** Held back from the scheduler by a scheduling gate. */
  'gated',
  'attaching',
  'starting',
  /** Terminating on a dead machine. */
  'stranded',
  'stopping',
] as const;

export type Delay = (typeof DELAYS)[number];
export type PodState = Delay | 'serving' | 'succeeded' | 'failed' | 'gone';
export type NodeState = 'ready' | 'cordoned' | 'unnoticed' | 'unreachable' | 'gone';

/** A value that holds from `at`, in seconds since the start, until the next in its series. */
export interface Phase<T> {
  readonly at: number;
  readonly value: T;
}

export interface NodeHistory {
  readonly name: string;
  readonly zone?: string;
  readonly states: Phase<NodeState>[];
}

/** Adds a value. One that lasted no time is dropped, so that a series never changes twice in an instant. */
export function extend<T>(series: Phase<T>[], at: number, value: T): void {
  if (series.at(-1)?.at === at) series.pop();
  if (series.at(-1)?.value !== value) series.push({ at, value });
}
