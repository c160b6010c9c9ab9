// What a check judged and what it did not, so that a green result can be told from an empty one.
import { groupBy } from '../collections/lists.ts';
import { type WorkloadName, workloadName } from '../control/workloads.ts';
import { drillsFor } from '../drills/index.ts';
import { finishedJobs } from '../drills/job-retries.ts';
import { answersFor } from '../drills/observing/subjects.ts';
import type { Stage } from '../drills/staging/stage.ts';
import { type Verdict, verdictsOn } from '../drills/weighing/verdicts.ts';
import type { Inputs } from '../kube/inputs.ts';
import type { Kind } from '../kube/kinds.ts';
import { identityOf, keyFor, referenceTo } from '../kube/objects.ts';
import { isActive } from '../kube/pods.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { podsOf, rootOwnerOf, successorOf, WORKLOAD_KINDS, workloadKind } from '../workloads/index.ts';
import { type InvestigateOptions, type Investigation, isReported } from './findings.ts';

export interface NotJudged extends WorkloadName {
  readonly environment?: string;
  readonly drills: readonly string[];
  readonly reason: string;
}

export interface CheckedWorkload extends WorkloadName {
  readonly environment?: string;
  /** By drill. One that does not concern the workload is absent. */
  readonly verdicts: Readonly<Record<string, Verdict['outcome']>>;
}

export interface Coverage {
  readonly workloads: readonly CheckedWorkload[];
  readonly notJudged: readonly NotJudged[];
  /** The input may make pods, and none of them was judged in any drill. */
  readonly judgedNothing: boolean;
}

/** What is left of the past is not to be judged: a Job that has ended, a revision that another has replaced. */
function isHistory(workload: KubeObject, { plan, world: { view } }: Stage): boolean {
  const identity = identityOf(workload);
  if (finishedJobs(plan).has(identity)) return true;
  return (
    successorOf(view, rootOwnerOf(view, identity), identity) !== identity && !podsOf(view, workload).some(isActive)
  );
}

function workloadsOf(stage: Stage): KubeObject[] {
  const { view } = stage.world;
  const barePods = stage.objects('Pod').filter((pod) => !pod.metadata.ownerReferences?.length && isActive(pod));
  // With no part to stand for it, a custom resource would otherwise go unmentioned.
  const withoutParts = WORKLOAD_KINDS.flatMap(({ kind, parts }): KubeObject[] =>
    parts
      ? stage.objects(kind as Kind).filter((object) => workloadKind(object) && parts(view, object).length === 0)
      : [],
  );
  const own = stage.workloads().filter((each) => answersFor(view, each) === each && !isHistory(each, stage));
  return [...own, ...withoutParts, ...barePods];
}

export function coverageOf(
  inputs: Inputs,
  { runs, findings, ignored, notModelled }: Investigation,
  { rules, scope = {} }: InvestigateOptions,
): Coverage {
  const drills = drillsFor(rules);
  const first = runs[0] as Stage;
  const { view } = first.world;
  const verdictsOf = verdictsOn(drills, runs, [...findings, ...ignored]);
  const applied = new Set<string>(inputs.applied.map(identityOf));
  const appliedNames = new Set(inputs.applied.map((object) => keyFor(object.metadata.namespace, referenceTo(object))));
  const drilled = workloadsOf(first)
    .filter((workload) => isReported(view, identityOf(workload), scope))
    .map((workload) => ({
      name: workloadName(identityOf(workload)),
      verdicts: [...verdictsOf(workload)],
      isApplied: applied.has(rootOwnerOf(view, identityOf(workload))),
    }));
  const unseen = notModelled
    .filter(({ mayMakePods }) => mayMakePods)
    .map((gap) => ({
      name: { namespace: gap.namespace ?? '', workload: gap.object ?? '' },
      verdicts: drills.map(({ name }): [string, Verdict] => [name, { outcome: 'not-judged', reason: gap.message }]),
      isApplied: inputs.notModelled?.includes(gap) || appliedNames.has(keyFor(gap.namespace, gap.object ?? '')),
    }));
  const all = [...drilled, ...unseen];
  // That the rest of a cluster is fine says nothing of a change that could not be judged.
  const asked = all.some(({ isApplied }) => isApplied) ? all.filter(({ isApplied }) => isApplied) : all;
  const outcomes = asked.flatMap(({ verdicts }) => verdicts.map(([, { outcome }]) => outcome));
  return {
    workloads: drilled.map(({ name, verdicts }) => ({
      ...name,
      verdicts: Object.fromEntries(verdicts.map(([drill, { outcome }]) => [drill, outcome])),
    })),
    notJudged: all.flatMap(({ name, verdicts }) =>
      [...groupBy(verdicts, ([, { reason }]) => reason)].flatMap(([reason, group]) =>
        reason === undefined ? [] : { ...name, drills: group.map(([drill]) => drill), reason },
      ),
    ),
    judgedNothing: outcomes.length > 0 && outcomes.every((outcome) => outcome === 'not-judged'),
  };
}
