import { autoscalerOf } from '../../control/workloads.ts';
import { identityOf } from '../../kube/objects.ts';
import type { HorizontalPodAutoscaler, KubeObject } from '../../kube/types/index.ts';
import { scaleTargetOf } from '../../simulator/autoscaling/hpa.ts';
import type { Action, Stage } from '../staging/stage.ts';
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
  const autoscalers = stage.focus
    ? [...stage.focus].flatMap((identity) => autoscalerOf(view, identity) ?? [])
    : view.list('HorizontalPodAutoscaler');
  return autoscalers.flatMap((autoscaler) => {
    const [workload, { minReplicas = 1, maxReplicas }] = [scaleTargetOf(view, autoscaler), autoscaler.spec];
    if (!workload?.spec.replicas) return [];
    const bounds = { min: Math.max(1, minReplicas), max: Math.min(MOST_REPLICAS, maxReplicas) };
    return { workload, autoscaler, replicas: workload.spec.replicas, ...bounds };
  });
}

/** Whether the workload has an HPA, and is not at this bound of it already. */
export function canGoTo(bound: 'min' | 'max', workload: KubeObject, stage: Stage): boolean {
  if (!autoscalerOf(stage.world.view, identityOf(workload))) return false;
  return autoscaledWorkloads(stage.focusedOn([identityOf(workload)])).some((each) => each.replicas !== each[bound]);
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
