import type { Identity } from '../../kube/identity.ts';
import { rootOwnerOf } from '../../workloads/index.ts';
import type { Fault, Observation } from '../drill.ts';
import { isCrowdedOut, isForLackOfRoom } from '../observing/room.ts';
import { guessBehind } from '../weighing/guesses.ts';
import type { Stage } from './stage.ts';
import { type Script, scriptOf } from './trial.ts';

/**
 * An observation as plain data, so that its trial's forks can be freed. All that a report needs is read off the forks
 * at once. What needs the cluster itself, as the remedies do, has the stage play the script again.
 */
export interface Recorded extends Fault {
  readonly explanation: string;
  /** The identity of the object that a person wrote. */
  readonly rootOwner: Identity;
  /** What it rests on that was only assumed, as a sentence. */
  readonly guess?: string;
  /** Its stuck pod would have a node if the built-in cluster were larger. */
  readonly lacksRoom: boolean;
  /** Its stuck pod would have a node but for what other pods have requested. */
  readonly isCrowded: boolean;
  readonly script: Script;
}

/** A workload that the trial removed is still known to the cluster as it was before. */
export function rootOwnerIn(observation: Observation | Recorded): Identity {
  if ('rootOwner' in observation) return observation.rootOwner;
  const { subject, trial } = observation;
  return rootOwnerOf((trial.world.view.find(subject) ? trial.world : trial.before).view, subject);
}

export function recordOf(observation: Observation, { plan }: Stage): Recorded {
  const { trial, explain, ...fault } = observation;
  return {
    ...fault,
    explanation: explain(),
    rootOwner: rootOwnerIn(observation),
    guess: guessBehind(observation, plan),
    lacksRoom: isForLackOfRoom(observation, plan),
    isCrowded: fault.trouble?.kind === 'no-room' && isCrowdedOut(trial.world, fault.trouble.pod),
    script: scriptOf(trial),
  };
}

/** The observation with its trial, which is played again on the stage where it was recorded. */
export function replayed({ script, explanation, ...fault }: Recorded, stage: Stage): Observation {
  return { ...fault, trial: stage.replay(script), explain: () => explanation };
}
