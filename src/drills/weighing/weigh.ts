import type { Inputs } from '../../kube/inputs.ts';
import type { Observation } from '../drill.ts';
import { isForLackOfRoom } from '../observing/room.ts';
import { atMost, isWorse, type Severity } from '../rules.ts';
import type { Found } from '../staging/examine.ts';
import type { Stage } from '../staging/stage.ts';
import { guessBehind } from './guesses.ts';
import { NodeCounter } from './node-count.ts';

/** A finding with the severity that it is reported with. */
export interface Weighed extends Found {
  readonly severity: Severity;
  /** The size of the built-in cluster that ends it. */
  readonly nodesNeeded?: number;
  /** Its cause is a size that nobody stated, so it is no error, and no file is to be changed for it. */
  readonly isOfSmallCluster?: boolean;
  /** What it rests on that was only assumed, as a sentence. */
  readonly guess?: string;
}

const UNKNOWN_ROOM = 'No size of the built-in cluster was found that ends it, and yours may have the room.';

/** Whether the observation holds whatever was assumed of the cluster. */
export function isCertain(observation: Observation, stage: Stage): boolean {
  const isOfSmallCluster = !stage.plan.builtIn?.isSizeStated && isForLackOfRoom(observation, stage.plan);
  return !isOfSmallCluster && guessBehind(observation, stage.plan) === undefined;
}

/** Holds each finding against what was only assumed of the cluster. */
export function weigher(inputs: Inputs): (found: Found) => Weighed {
  const counter = new NodeCounter(inputs);
  return function weigh(found: Found): Weighed {
    const { observation, stage } = found;
    const { severity, lacksRoom } = observation;
    const isOfSmallCluster = lacksRoom && !stage.plan.builtIn?.isSizeStated;
    const { nodesNeeded, lasting } = lacksRoom && isWorse(severity, 'note') ? counter.grow(found) : {};
    if (isOfSmallCluster && lasting) return weigh(lasting);
    const lacksCount = isOfSmallCluster && nodesNeeded === undefined && severity === 'error';
    const guess = isOfSmallCluster ? (lacksCount ? UNKNOWN_ROOM : undefined) : observation.guess;
    const limit = guess !== undefined || isOfSmallCluster ? 'warning' : 'error';
    return { ...found, severity: atMost(limit, severity), nodesNeeded, isOfSmallCluster, guess };
  };
}
