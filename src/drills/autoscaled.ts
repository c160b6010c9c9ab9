import { identityOf } from '../kube/objects.ts';
import type { HorizontalPodAutoscaler, KubeObject } from '../kube/types/index.ts';
import { scaleTargetOf } from '../simulator/autoscaling/hpa.ts';
import type { Action, Stage } from './stage.ts';
import { targetOf } from './subjects.ts';

/** A maximum beyond this is a way of saying "no limit", and trying all of it would take minutes. */
const MOST_REPLICAS = 10_000;

export interface Autoscaled {
  readonly workload: KubeObject;
  readonly autoscaler: HorizontalPodAutoscaler;
  readonly replicas: number;
  readonly min: number;
  readonly max: number;
}

/** The stage's workloads that an HPA scales. It leaves one with no replicas alone. */
export function autoscaledWorkloads(stage: Stage): Autoscaled[] {
  const { view } = stage.world;
  return view.list('HorizontalPodAutoscaler').flatMap((autoscaler) => {
    const [workload, { minReplicas = 1, maxReplicas }] = [scaleTargetOf(view, autoscaler), autoscaler.spec];
    if (!workload?.spec.replicas || !stage.concerns(identityOf(workload))) return [];
    const bounds = { min: Math.max(1, minReplicas), max: Math.min(MOST_REPLICAS, maxReplicas) };
    return { workload, autoscaler, replicas: workload.spec.replicas, ...bounds };
  });
}

export function scaleTo(workload: KubeObject, replicas: number): Action {
  const { target, namespace } = targetOf(workload);
  return { scale: { target, replicas }, namespace };
}

/** The stage once every HPA has gone to one of its bounds; the same stage if they all are there. */
export function atBound(stage: Stage, bound: 'min' | 'max'): Stage {
  const moving = autoscaledWorkloads(stage).filter((each) => each.replicas !== each[bound]);
  const actions = moving.map((each) => scaleTo(each.workload, each[bound]));
  return moving.length > 0
    ? stage.after(
        actions,
        moving.map(({ workload }) => workload),
      )
    : stage;
}
