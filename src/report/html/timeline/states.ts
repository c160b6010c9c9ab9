import type { NodeState, PodState } from '../../../simulator/recording/states.ts';

/** A colour of page.css. */
export type Tone = 'good' | 'busy' | 'wait' | 'bad' | 'idle';

interface Look {
  readonly tone: Tone;
  readonly words: string;
}

export const POD_LOOKS: Readonly<Record<PodState, Look>> = {
  pending: { tone: 'wait', words: 'Pending' },
  gated: { tone: 'wait', words: 'held by a scheduling gate' },
  booting: { tone: 'wait', words: 'Pending while a node boots' },
  attaching: { tone: 'wait', words: 'waiting for its disk' },
  starting: { tone: 'busy', words: 'starting' },
  serving: { tone: 'good', words: 'serving' },
  unnoticed: { tone: 'bad', words: 'on a dead node, unnoticed' },
  tolerating: { tone: 'bad', words: 'on an unreachable node, not yet evicted' },
  orphaned: { tone: 'bad', words: 'on a node that is gone' },
  stranded: { tone: 'idle', words: 'Terminating on a dead node' },
  stopping: { tone: 'idle', words: 'Terminating' },
  succeeded: { tone: 'idle', words: 'succeeded' },
  failed: { tone: 'bad', words: 'failed' },
  gone: { tone: 'idle', words: 'gone' },
};

export const NODE_LOOKS: Readonly<Record<NodeState, Look>> = {
  ready: { tone: 'good', words: 'Ready' },
  cordoned: { tone: 'wait', words: 'cordoned' },
  unnoticed: { tone: 'bad', words: 'dead, unnoticed' },
  unreachable: { tone: 'bad', words: 'NotReady' },
  gone: { tone: 'idle', words: 'gone' },
};

export const LEGEND: readonly Look[] = [
  { tone: 'wait', words: 'Pending, or waiting for a disk' },
  { tone: 'busy', words: 'starting' },
  { tone: 'good', words: 'serving' },
  { tone: 'bad', words: 'on a dead node' },
  { tone: 'idle', words: 'Terminating' },
];
