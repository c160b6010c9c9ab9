import { podsOfWorkload } from '../../control/workloads.ts';
import type { Edit } from '../../kube/edits.ts';
import { isReady } from '../../kube/pods.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { servingCount } from '../../simulator/serving.ts';
import type { Rollout, RolloutLimits } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const setting = 'strategy';
const safety = 'if it keeps serving';

function within(symptom: Symptom, workload: KubeObject, rollout: Rollout, limits: RolloutLimits): Edit[] {
  const written = symptom.draft.written(symptom.observation.subject);
  return written ? symptom.change(workload, rollout.withLimits?.(written, limits)) : [];
}

function* unblock(symptom: Symptom, workload: KubeObject, rollout: Rollout): Iterable<Proposal> {
  if (rollout.strategy(workload) === 'recreate') return;
  const room = rollout.makeRoom?.(workload);
  if (room)
    yield {
      title: room.title,
      price: PRICE.tuning,
      edits: symptom.change(workload, room.changes),
      tradeOff: room.tradeOff,
      setting,
    };
  // Pods that are down already use the allowance up.
  const down = symptom.replicas - servingCount(symptom.world, symptom.observation.subject);
  const maxUnavailable = Math.max(rollout.limits(workload).unavailable, down) + 1;
  const title =
    maxUnavailable === 1 ? 'let one old pod stop first' : `let ${maxUnavailable} pods be unavailable in a rollout`;
  if (maxUnavailable <= symptom.replicas)
    yield {
      title,
      price: PRICE.tuning,
      safety,
      edits: within(symptom, workload, rollout, { maxUnavailable }),
      setting,
    };
  // Two pods of a disk's one writer may still overlap on one node, unless it is Recreate.
  const holdsDisk = symptom.trouble?.kind === 'no-volume' || symptom.obstacles('VolumeRestrictions').length > 0;
  yield {
    title: `stop the old pod${symptom.replicas === 1 ? '' : 's'} first, with the Recreate strategy`,
    price: holdsDisk ? PRICE.slip : symptom.replicas === 1 ? PRICE.addition : PRICE.drastic,
    edits: symptom.change(workload, rollout.toRecreate),
    setting,
  };
}

function* keepServing(symptom: Symptom, workload: KubeObject, rollout: Rollout): Iterable<Proposal> {
  const recreates = rollout.strategy(workload) === 'recreate';
  const surges = !recreates && rollout.limits(workload).surge > 0;
  const tradeOff = surges ? undefined : 'An old and a new pod then run side by side for a while.';
  // Whoever chose Recreate probably cannot have two releases running at once.
  const price = recreates ? PRICE.drastic : PRICE.tuning;
  // Nor can a drill tell whether a program that never ran twice, or twice on one node, is able to.
  const ranSideBySide = surges || (!recreates && symptom.kind?.role === 'replicated' && symptom.replicas > 1);
  yield {
    title: 'start a new pod before an old one stops',
    price,
    safety: ranSideBySide ? safety : undefined,
    edits: within(symptom, workload, rollout, { ...(!surges && { maxSurge: 1 }), maxUnavailable: 0 }),
    tradeOff: ranSideBySide ? undefined : tradeOff,
    setting,
  };
  if (symptom.replicas < 2) return;
  yield {
    title: 'stop only one old pod at a time',
    price: price + 0.5,
    safety: recreates ? undefined : safety,
    edits: within(symptom, workload, rollout, { maxUnavailable: 1 }),
    tradeOff: recreates ? tradeOff : undefined,
    setting,
  };
}

/** A cluster may be read while a rollout hangs. Then the Pending pod is of another revision than one that runs. */
function hangsAlready({ view, observation, trouble }: Symptom, { revisionLabel }: Rollout): boolean {
  if (!revisionLabel || !trouble?.pod) return false;
  const revision = trouble.pod.metadata.labels?.[revisionLabel];
  return podsOfWorkload(view, observation.subject).some(
    (pod) => isReady(pod) && pod.metadata.labels?.[revisionLabel] !== revision,
  );
}

export function* rolloutStrategy(symptom: Symptom): Iterable<Proposal> {
  const { workload, kind } = symptom;
  if (!workload || !kind?.rollout?.withLimits) return;
  if (symptom.is('rollout-outage')) yield* keepServing(symptom, workload, kind.rollout);
  if (!symptom.is('rollout-stuck') && !(symptom.is('unschedulable') && hangsAlready(symptom, kind.rollout))) return;
  if (kind.role !== 'daemon') yield* unblock(symptom, workload, kind.rollout);
  else if (kind.rollout.limits(workload).surge > 0) {
    const edits = within(symptom, workload, kind.rollout, { maxSurge: 0, maxUnavailable: 1 });
    yield { title: "stop each node's old pod first", price: PRICE.tuning, safety, edits, setting };
  }
}
