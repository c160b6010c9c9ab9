import { shareOf } from '../../kube/quantity.ts';
import { parseDuration, SECOND } from '../../kube/time.ts';
import type { IntOrString } from '../../kube/types/index.ts';
import { rolloutLimits } from '../deployment/plan.ts';
import type { ArgoRollout, BlueGreen, Canary } from './types.ts';

/** The sizes that the new and the stable ReplicaSet go to, and how long they are then held. */
export interface Stage {
  readonly next: number;
  readonly stable: number;
  readonly hold: number;
}

const DEFAULT_SCALE_DOWN_DELAY = 30;

/** Whether the number of pods decides each version's share of the traffic, so that they are exchanged as in a Deployment. */
export function isBasicCanary({ spec: { strategy } }: ArgoRollout): boolean {
  return !strategy?.blueGreen && !strategy?.canary?.trafficRouting;
}

export function limitsOf(rollout: ArgoRollout): { surge: number; unavailable: number } {
  const { replicas = 1, strategy } = rollout.spec;
  if (!isBasicCanary(rollout)) return { surge: replicas, unavailable: 0 };
  const { maxSurge, maxUnavailable } = strategy?.canary ?? {};
  return rolloutLimits({ spec: { replicas, strategy: { rollingUpdate: { maxSurge, maxUnavailable } } } });
}

/** A pause without an end waits for a person, who is taken to promote at once. */
function lengthOf(duration: IntOrString | undefined): number {
  return /^\d+$/.test(String(duration)) ? Number(duration) * SECOND : (parseDuration(duration ?? 0) ?? 0);
}

function basicStages(replicas: number, { steps = [] }: Canary, surges: boolean): Stage[] {
  let weight = 0;
  return steps.map(({ setWeight, pause }) => {
    weight = setWeight ?? weight;
    // In between, each version keeps at least one pod, if need be by one pod of surge.
    const least = weight > 0 && weight < 100 && (replicas > 1 || surges) ? 1 : 0;
    const next = Math.max(least, Math.min(replicas - least, Math.round((replicas * weight) / 100)));
    return { next, stable: Math.max(least, replicas - next), hold: lengthOf(pause?.duration) };
  });
}

/** A router splits the traffic, so the stable pods all stay unless `dynamicStableScale` lets them follow their share. */
function routedStages(replicas: number, canary: Canary): Stage[] {
  const {
    steps = [],
    dynamicStableScale,
    minPodsPerReplicaSet = 1,
    scaleDownDelaySeconds = DEFAULT_SCALE_DOWN_DELAY,
  } = canary;
  const whole = canary.trafficRouting?.maxTrafficWeight || 100;
  const podsFor = (weight: number): number =>
    weight > 0 ? Math.max(Math.min(replicas, minPodsPerReplicaSet), Math.ceil((replicas * weight) / whole)) : 0;
  const stages: Stage[] = [];
  let [weight, stable] = [0, replicas];
  let pinned: number | undefined;
  for (const { setWeight, setCanaryScale: scale, pause } of steps) {
    weight = setWeight ?? weight;
    if (scale) pinned = scale.replicas ?? (scale.weight === undefined ? undefined : podsFor(scale.weight));
    const next = pinned ?? podsFor(weight);
    const wanted = dynamicStableScale ? podsFor(whole - weight) : replicas;
    // Traffic moves only once the canary has its pods, and the stable pods go only after that.
    stages.push(
      { next, stable: Math.max(stable, wanted), hold: 0 },
      { next, stable: wanted, hold: lengthOf(pause?.duration) },
    );
    stable = wanted;
  }
  return [...stages, { next: replicas, stable, hold: dynamicStableScale ? 0 : scaleDownDelaySeconds * SECOND }];
}

function blueGreenStages(replicas: number, strategy: BlueGreen): Stage[] {
  const { previewReplicaCount = replicas, autoPromotionSeconds = 0, maxUnavailable = 0 } = strategy;
  const { scaleDownDelaySeconds = DEFAULT_SCALE_DOWN_DELAY } = strategy;
  const enough = replicas - shareOf(maxUnavailable, replicas, 'down');
  return [
    { next: Math.min(previewReplicaCount, enough), stable: replicas, hold: autoPromotionSeconds * SECOND },
    { next: enough, stable: replicas, hold: scaleDownDelaySeconds * SECOND },
  ];
}

/** The way from the stable pods to new ones, if every analysis succeeds. After the last stage the new pods are stable. */
export function stagesOf(rollout: ArgoRollout): Stage[] {
  const { replicas = 1, strategy: { canary = {}, blueGreen } = {} } = rollout.spec;
  const stages = blueGreen
    ? blueGreenStages(replicas, blueGreen)
    : canary.trafficRouting
      ? routedStages(replicas, canary)
      : basicStages(replicas, canary, limitsOf(rollout).surge > 0);
  return [...stages, { next: replicas, stable: 0, hold: 0 }];
}
