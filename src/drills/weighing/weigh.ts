import type { Inputs } from '../../kube/inputs.ts';
import { BUILT_IN_NODES, sizeOf } from '../../simulator/built-in/nodes.ts';
import type { Observation } from '../drill.ts';
import { ALL_RULES, atMost, isWorse, ruleInfo, type Severity } from '../rules.ts';
import { type ExamineOptions, examine, type Found, keyOfObservation } from '../staging/examine.ts';
import { redeployRuns } from '../staging/runs.ts';
import type { Stage } from '../staging/stage.ts';
import { guessBehind } from './guesses.ts';
import { isForLackOfRoom, NodeCounter } from './node-count.ts';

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

/** What a small built-in cluster has beyond the roomy one: the pods that have nowhere to go on three nodes. */
export function foundOnSmallCluster(
  inputs: Inputs,
  runs: readonly Stage[],
  known: readonly Found[],
  { rules, progress }: ExamineOptions,
): Found[] {
  const builtIn = runs[0]?.plan.builtIn;
  const small = builtIn && { ...builtIn.cluster, nodes: BUILT_IN_NODES };
  if (!small || builtIn.isSizeStated || sizeOf(small) === sizeOf(builtIn.cluster)) return [];
  const wanted = new Set(ALL_RULES.filter((rule) => ruleInfo(rule).needsRoom && (rules?.has(rule) ?? true)));
  const keys = new Set(known.map(({ observation }) => keyOfObservation(observation)));
  return examine(redeployRuns(runs, inputs, small), { rules: wanted, progress }).filter(
    ({ observation, stage }) => !keys.has(keyOfObservation(observation)) && isForLackOfRoom(observation, stage),
  );
}

/** Whether the observation holds whatever was assumed of the cluster. */
export function isCertain(observation: Observation, stage: Stage): boolean {
  const isOfSmallCluster = !stage.plan.builtIn?.isSizeStated && isForLackOfRoom(observation, stage);
  return !isOfSmallCluster && guessBehind(observation, stage.plan) === undefined;
}

/** Holds each finding against what was only assumed of the cluster. */
export function weigher(inputs: Inputs): (found: Found) => Weighed {
  const counter = new NodeCounter(inputs);
  return function weigh(found: Found): Weighed {
    const { observation, stage } = found;
    const { severity } = observation;
    const isTight = isForLackOfRoom(observation, stage);
    const isOfSmallCluster = isTight && !stage.plan.builtIn?.isSizeStated;
    const { nodesNeeded, lasting } = isTight && isWorse(severity, 'note') ? counter.grow(found) : {};
    if (isOfSmallCluster && lasting) return weigh(lasting);
    const lacksCount = isOfSmallCluster && nodesNeeded === undefined && severity === 'error';
    const guess = isOfSmallCluster ? (lacksCount ? UNKNOWN_ROOM : undefined) : guessBehind(observation, stage.plan);
    const limit = guess !== undefined || isOfSmallCluster ? 'warning' : 'error';
    return { ...found, severity: atMost(limit, severity), nodesNeeded, isOfSmallCluster, guess };
  };
}
