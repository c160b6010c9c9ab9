import { unique } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import { findController, workloadIdentity } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { controllerOf, identityOf, keyOf } from '../../kube/objects.ts';
import { templateOf } from '../../kube/pods.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import type { Verdict } from '../../scheduler/cluster.ts';
import { nearMisses } from '../../scheduler/near-misses.ts';
import { type GroupOutlook, nodeOutlook } from '../../simulator/autoscaling/outlook.ts';
import type { World } from '../../simulator/world.ts';
import { asAdjustment } from './adjustments.ts';
import { type Cause, causesOf } from './causes.ts';
import { type Request, requestsOf } from './requests.ts';
import { type SchedulerMessage, testimonyOn } from './scheduler-message.ts';
import { smallestChanges, type TriedChange } from './smallest-change.ts';

/** What we can tell of a pod beyond kube-scheduler's verdict. */
export interface Diagnosis {
  readonly requests: readonly Request[];
  readonly causes: readonly Cause[];
  /** Near misses, such as a mistyped label. */
  readonly hints: readonly string[];
  /** Alternatives, the smallest first. */
  readonly changes: readonly TriedChange[];
  /** For each autoscaled node group, whether a node is coming for the pod. */
  readonly outlook: readonly GroupOutlook[];
  readonly cluster?: SchedulerMessage;
}

function givenAs(identity: Identity, objects: readonly KubeObject[]): KubeObject | undefined {
  return objects.findLast((object) => identity.endsWith(object.metadata.name) && identityOf(object) === identity);
}

/** The other pods of a workload that is not in the cluster yet. */
function unbornSiblings({ view }: World, pod: Pod, { existing }: Inputs): Pod[] {
  const controller = controllerOf(pod);
  if (!controller || !pod.spec.affinity || givenAs(workloadIdentity(view, pod), existing)) return [];
  return view.lookup('Pod', 'owner', ownerIdentity(pod, controller)).filter((other) => keyOf(other) !== keyOf(pod));
}

/** No edit of the new pod can cure this, since the old pods keep their rules and their room until it is Ready. */
function rolloutHints({ view }: World, pod: Pod, { nodes }: Verdict): string[] {
  const workload = workloadIdentity(view, pod);
  const isPredecessor = (other: Pod): boolean =>
    controllerOf(other)?.name !== controllerOf(pod)?.name && workloadIdentity(view, other) === workload;
  if (!nodes.some(({ obstacles }) => obstacles.some(({ pods }) => pods?.some(isPredecessor)))) return [];
  return ['Its own old pods are in the way, so the rollout waits for itself. `stowage check` offers fixes for that.'];
}

export function diagnose(world: World, pod: Pod, verdict: Verdict, inputs: Inputs): Diagnosis {
  const { cluster, view } = world;
  const author = findController(view, pod) ?? givenAs(identityOf(pod), inputs.applied);
  const facts = { requests: requestsOf(pod.spec, author && templateOf(author)?.spec), causes: causesOf(verdict) };
  const testimony = testimonyOn(pod, verdict.decision, inputs);
  if (verdict.decision.fits) return { ...facts, hints: [], changes: [], outlook: [], cluster: testimony };
  const misses = nearMisses(view, pod);
  const corrections = misses.flatMap(({ correction }) => (correction ? asAdjustment(correction) : []));
  const changes = smallestChanges({ cluster, pod, siblings: unbornSiblings(world, pod, inputs) }, verdict, corrections);
  return {
    ...facts,
    hints: [...unique(misses.map(({ hint }) => hint)), ...rolloutHints(world, pod, verdict)],
    changes,
    outlook: facts.causes[0]?.everywhere ? [] : nodeOutlook(world, pod),
    cluster: testimony,
  };
}
