import { memoize, minBy } from '../collections/lists.ts';
import { priorityOf } from '../control/admission/priority.ts';
import { identityOf, referenceTo } from '../kube/objects.ts';
import { isActive } from '../kube/pods.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { World } from '../simulator/world.ts';
import { isReplicated, podTemplateOf, roleOf, workloadKind } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { isToRun, rerun } from './job-retries.ts';
import { outagesIn } from './observing/outage.ts';
import { targetOf } from './observing/subjects.ts';
import type { Stage, Trial } from './staging/stage.ts';

const lowestPriority = memoize(({ view }: World): number => {
  const running = view.list('Pod').filter((pod) => pod.spec.nodeName && isActive(pod));
  return minBy(running, ({ spec }) => spec.priority ?? 0)?.spec.priority ?? 0;
});

function priorityIn({ view }: World, workload: KubeObject): number {
  const spec = podTemplateOf(workload)?.spec;
  return spec ? priorityOf(spec, view) : 0;
}

function mayPreempt(workload: KubeObject, { world }: Stage): boolean {
  return roleOf(workload) === 'batch' && priorityIn(world, workload) > lowestPriority(world);
}

function victimsOf(trial: Trial, run: KubeObject): Observation[] {
  return outagesIn(trial, {
    rule: 'preemption-outage',
    occasion: `when ${referenceTo(run)} runs`,
    counts: (subject) => isReplicated(subject) && trial.log.disruptionReasonOf(subject) === 'Preempted',
    why: () => 'It is preempted',
  }).map((outage) => ({ ...outage, related: [...(outage.related ?? []), identityOf(run)] }));
}

/** The Job that outranks all else in a change, and so is what preempts while the change is applied. */
export function preemptingJob({ changed, world }: Stage): KubeObject | undefined {
  const highest = minBy(changed.filter(podTemplateOf), (object) => -priorityIn(world, object));
  return highest && roleOf(highest) === 'batch' && !workloadKind(highest)?.isScheduled ? highest : undefined;
}

export const preemptionDrill: Drill = {
  name: 'preemption',
  rules: ['preemption-outage'],
  concerns: (workload, stage) => mayPreempt(workload, stage) && isToRun(workload, stage),
  *run(stage): Iterable<Observation> {
    const job = preemptingJob(stage);
    if (job) yield* victimsOf(stage.arrival, job);
    for (const workload of stage.workloads()) {
      if (!mayPreempt(workload, stage) || !isToRun(workload, stage)) continue;
      const { target, namespace } = targetOf(workload);
      yield* victimsOf(
        stage.play(workloadKind(workload)?.isScheduled ? [{ trigger: target, namespace }] : rerun(workload)),
        workload,
      );
    }
  },
};
