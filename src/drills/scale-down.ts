import { groupBy } from '../collections/lists.ts';
import { identityOf } from '../kube/objects.ts';
import type { Pod } from '../kube/types/index.ts';
import type { Blocker, Candidate } from '../simulator/autoscaling/autoscaler.ts';
import { autoscalerOf } from '../simulator/autoscaling/autoscalers.ts';
import { isAvailable } from '../simulator/availability.ts';
import { autoscaledGroups, groupOfNode } from '../simulator/node-groups/nodes.ts';
import { servingCount } from '../simulator/serving.ts';
import { isReplicated, roleOf } from '../workloads/index.ts';
import { occupiedNodes } from './drain.ts';
import type { Drill, Observation, SharedCause } from './drill.ts';
import { atBound } from './observing/autoscaled.ts';
import { outagesIn, whereItRuns } from './observing/outage.ts';
import { whyNodesUnknown } from './observing/room.ts';
import { isTenant, subjectOf } from './observing/subjects.ts';
import type { Stage } from './staging/stage.ts';

const CAUSES: Partial<Record<Blocker['kind'], SharedCause>> = {
  'local-storage': {
    headline: 'keep a node alive with local storage',
    explanation:
      'The autoscaler evicts no pod with a hostPath or a disk-backed emptyDir, unless it is annotated cluster-autoscaler.kubernetes.io/safe-to-evict: "true".',
  },
};

/** The nodes that hold little enough to go, in groups that may shrink, and that are not exempt. */
function candidatesOn(stage: Stage): Candidate[] {
  const { world } = stage;
  return occupiedNodes(stage).flatMap((node) => {
    const group = groupOfNode(world, node);
    const candidate = group?.spec.autoscale && autoscalerOf(group).consider(world, group, node);
    return candidate && !('kept' in candidate) ? candidate : [];
  });
}

/** A Job's pod holds its node only until it is done, and a young system pod for an hour. */
function* blocked(stage: Stage, candidate: Candidate, blockers: readonly Blocker[]): Iterable<Observation> {
  const [{ world }, { name }] = [stage, candidate.node.metadata];
  const lasting = blockers.filter(
    ({ pod, until }) => until === undefined && roleOf(subjectOf(world.view, pod)) !== 'batch',
  );
  const move = lasting.length > 0 && autoscalerOf(candidate.group).relocate(world, candidate);
  if (!move || 'kept' in move) return;
  const trial = stage.play([{ scaleDown: name }]);
  for (const blocker of lasting) {
    const { pod, kind } = blocker;
    yield {
      rule: 'scale-down-blocked',
      severity: 'warning',
      subject: subjectOf(world.view, pod),
      trial,
      headline: 'keeps an unneeded node alive',
      cause: CAUSES[kind],
      related: kind === 'budget' ? world.view.selecting('PodDisruptionBudget', pod).map(identityOf) : undefined,
      explain: () =>
        `${name} could go: ${move.why}. It stays, and is paid for, because ${pod.metadata.name} ${blocker.why}.`,
    };
  }
}

/** Whether some workload cannot do without these pods. Trying the other nodes of a large cluster would find nothing. */
function holdsWholeWorkload({ world }: Stage, pods: readonly Pod[]): boolean {
  const here = groupBy(pods, (pod) => subjectOf(world.view, pod));
  return [...here].some(
    ([subject, { length }]) =>
      isReplicated(subject) && !isAvailable(world, subject, servingCount(world, subject) - length),
  );
}

function* shrink(stage: Stage): Iterable<Observation> {
  const blamed = new Set<string>();
  for (const candidate of candidatesOn(stage)) {
    const { blockers } = candidate;
    if (blockers.length > 0) {
      const news = blockers.filter(({ pod }) => !blamed.has(subjectOf(stage.world.view, pod)));
      for (const observation of blocked(stage, candidate, news)) {
        blamed.add(observation.subject);
        yield observation;
      }
      continue;
    }
    if (!holdsWholeWorkload(stage, candidate.pods)) continue;
    const move = autoscalerOf(candidate.group).relocate(stage.world, candidate);
    if ('kept' in move) continue;
    const trial = stage.play([{ scaleDown: candidate.node.metadata.name }]);
    yield* outagesIn(trial, {
      rule: 'scale-down-outage',
      occasion: 'when the autoscaler removes its node',
      why: (subject) =>
        `${whereItRuns(trial, subject)}. The autoscaler may remove that node, since ${move.why}, and it starts no replacement pod first`,
    });
  }
}

/** Autoscalers remove nodes in quiet times, so the HPAs are at their minimum: as things stand, and after a peak. */
export const scaleDownDrill: Drill = {
  name: 'scale-down',
  rules: ['scale-down-outage', 'scale-down-blocked'],
  concerns: (workload, { world, plan }) =>
    isTenant(workload) && (plan.builtIn?.isInferred || autoscaledGroups(world.view).length > 0),
  whyUnjudged: whyNodesUnknown,
  *run(stage): Iterable<Observation> {
    const nodes = stage.world.view.count('Node');
    if (autoscaledGroups(stage.world.view).length === 0) return;
    yield* shrink(atBound(stage, 'min'));
    const peak = stage.effort.triesPeak ? atBound(stage, 'max') : stage;
    if (peak.world.view.count('Node') > nodes) yield* shrink(atBound(peak, 'min'));
  },
};
