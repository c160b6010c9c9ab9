import { groupBy } from '../../collections/lists.ts';
import { identityOf } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { servingCount } from '../../simulator/serving.ts';
import { podTemplateOf, roleOf, wantedReplicas, workloadKind } from '../../workloads/index.ts';
import type { Drill } from '../drill.ts';
import { troublesOf } from '../observing/trouble.ts';
import type { Stage } from '../staging/stage.ts';
import type { Weighed } from './weigh.ts';

/** How one workload came out of one drill. A drill that does not concern the workload gives none. */
export type Verdict =
  | { readonly outcome: 'passed' | 'failed'; readonly reason?: undefined }
  | { readonly outcome: 'not-judged'; readonly reason: string };

/** Why no drill had a pod of the workload to try, if none had. */
function whyNeverRan(workload: KubeObject, { world, arrival }: Stage): string | undefined {
  const [subject, template] = [identityOf(workload), podTemplateOf(workload)];
  if (world.loop) return 'the simulated cluster never comes to rest';
  if (servingCount(world, subject) > 0) return undefined;
  if (roleOf(workload) === 'batch' && arrival.log.pointsOf(subject).some(({ count }) => count > 0)) return undefined;
  if (template?.spec.schedulingGates?.length) return 'its pods wait behind a scheduling gate';
  if (template && !world.cluster.handles(template))
    return `its scheduler, ${template.spec.schedulerName}, is not modelled`;
  // The deploy drill starts one run of whatever has a schedule.
  const isScheduled = workloadKind(workload)?.isScheduled?.(workload);
  if (isScheduled !== undefined) return isScheduled ? undefined : 'it is suspended';
  if (troublesOf(world, subject).length > 0) return 'its pods do not start';
  if (wantedReplicas(workload) !== 0) return 'none of its pods is running';
  return roleOf(workload) === 'daemon' ? 'it selects no node' : 'it is scaled to zero';
}

function verdictOf(
  workload: KubeObject,
  drill: Drill,
  runs: readonly Stage[],
  found: readonly Weighed[],
): Verdict | undefined {
  if (found.some(({ guess }) => guess === undefined)) return { outcome: 'failed' };
  if (found[0]?.guess) return { outcome: 'not-judged', reason: 'what it shows rests on an assumption' };
  let reason: string | undefined;
  for (const stage of runs) {
    const current = stage.world.view.current(workload) ?? workload;
    if (!drill.concerns(current, stage)) continue;
    const obstacle = whyNeverRan(current, stage) ?? drill.whyUnjudged?.(current, stage);
    if (obstacle === undefined) return { outcome: 'passed' };
    reason ??= obstacle;
  }
  return reason === undefined ? undefined : { outcome: 'not-judged', reason };
}

/** Gives each workload its verdicts, by the names of the drills. It has passed only a drill that ran on its pods. */
export function verdictsOn(
  drills: readonly Drill[],
  runs: readonly Stage[],
  found: readonly Weighed[],
): (workload: KubeObject) => Map<string, Verdict> {
  const bySubject = groupBy(found, ({ observation }) => observation.subject);
  return (workload) => {
    const own = bySubject.get(identityOf(workload)) ?? [];
    return new Map(
      drills.flatMap((drill) => {
        const verdict = verdictOf(
          workload,
          drill,
          runs,
          own.filter((each) => each.drills.has(drill)),
        );
        return verdict ? [[drill.name, verdict] as const] : [];
      }),
    );
  };
}
