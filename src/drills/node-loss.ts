import { countOf } from '../collections/lists.ts';
import type { Identity } from '../kube/identity.ts';
import { controllerOf, isDeleting, keyOf } from '../kube/objects.ts';
import type { Pod } from '../kube/types/index.ts';
import { isMachineAlive, servingCount } from '../simulator/serving.ts';
import { isReplicated, workloadKind } from '../workloads/index.ts';
import { occupiedNodes, tenantsOf } from './drain.ts';
import type { Drill, Observation, SharedCause } from './drill.ts';
import { outagesIn, whereItRuns } from './observing/outage.ts';
import { isHeldByDisk } from './observing/room.ts';
import { isTenant, subjectOf } from './observing/subjects.ts';
import { troublesOf } from './observing/trouble.ts';
import { leewayOn } from './staging/leeway.ts';
import type { Trial } from './staging/stage.ts';

const CAUSES = {
  stateful: {
    headline: 'keep a pod Terminating on a dead node',
    singular: 'keeps a pod Terminating on a dead node',
    explanation:
      'Only its kubelet can confirm that a pod has stopped, and a StatefulSet makes no second pod of that name. It waits until someone deletes the Node, or taints it out-of-service.',
  },
  tolerant: {
    headline: 'never leave a dead node',
    explanation:
      'The pod tolerates an unreachable node with no tolerationSeconds, so it is never evicted and never replaced.',
  },
  ownerless: { headline: 'die with their node', explanation: 'The pod has no controller, so nothing makes it again.' },
  disk: {
    headline: 'wait for a disk that a dead node holds',
    singular: 'waits for a disk that a dead node holds',
    explanation:
      'The old pod stays Terminating on the dead node and keeps its ReadWriteOnce disk, so the replacement never starts. It waits until someone deletes the Node, or taints it out-of-service.',
  },
} satisfies Record<string, SharedCause>;

function whyNeverReplaced({ before, world }: Trial, subject: Identity, lost: Pod): SharedCause | undefined {
  if (!controllerOf(lost)) return CAUSES.ownerless;
  const pod = world.view.get('Pod', keyOf(lost));
  if (
    !pod ||
    pod.metadata.uid !== lost.metadata.uid ||
    !isReplicated(subject) ||
    servingCount(world, subject) >= servingCount(before, subject)
  )
    return undefined;
  if (!isDeleting(pod)) return CAUSES.tolerant;
  if (workloadKind(subject)?.isStateful) return CAUSES.stateful;
  return troublesOf(world, subject).some(({ kind }) => kind === 'no-volume') ? CAUSES.disk : undefined;
}

/** Every lone replica goes down with its node, and every disk stays in its zone. Few are kept down by their own rules. */
function findsNoOtherNode({ world }: Trial, subject: Identity): boolean {
  return troublesOf(world, subject).some(({ kind, pod }) => kind === 'no-room' && !isHeldByDisk(world, pod));
}

/** Of the pods that were on dead nodes, those that wait for a person. */
export function* neverReplaced(trial: Trial, lost: readonly Pod[]): Iterable<Observation> {
  for (const pod of lost) {
    const subject = subjectOf(trial.before.view, pod);
    const cause = whyNeverReplaced(trial, subject, pod);
    if (!cause) continue;
    yield {
      rule: 'node-loss-stuck',
      // Every stateful pod, and every ReadWriteOnce disk, waits for a dead node like this.
      severity: cause === CAUSES.stateful || cause === CAUSES.disk ? 'note' : 'warning',
      subject,
      trial,
      cause,
      headline: 'needs a person when its node dies',
      explain: () => cause.explanation,
    };
  }
}

export const nodeLossDrill: Drill = {
  name: 'node-loss',
  rules: ['node-loss-outage', 'node-loss-stuck'],
  concerns: isTenant,
  *run(stage): Iterable<Observation> {
    // When the last node dies there is nowhere to be replaced, whatever the workload does.
    const hasSurvivors =
      countOf(stage.world.view.list('Node'), ({ metadata }) => isMachineAlive(stage.world, metadata.name)) > 1;
    for (const {
      metadata: { name },
    } of occupiedNodes(stage)) {
      const tenants = tenantsOf(stage.world, name);
      if (leewayOn(stage)?.canLose(tenants)) continue;
      const trial = stage.play([{ fail: name }]);
      yield* outagesIn(trial, {
        rule: 'node-loss-outage',
        occasion: 'when its node dies',
        severity: (subject, usual) =>
          usual === 'note' && hasSurvivors && findsNoOtherNode(trial, subject) ? 'warning' : usual,
        why: (subject) =>
          `${whereItRuns(trial, subject)}, and Kubernetes waits minutes before it gives a silent node up`,
      });
      if (hasSurvivors && trial.settled) yield* neverReplaced(trial, tenants);
    }
  },
};
