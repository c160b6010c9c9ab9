import { minBy } from '../../collections/lists.ts';
import { admitPod } from '../../control/admission/index.ts';
import { podsOfWorkload, workloadIdentity, workloadName } from '../../control/workloads.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, identityOf, keyOf, namespaceOf, referenceTo } from '../../kube/objects.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { DaemonSet, KubeObject, Pod } from '../../kube/types/index.ts';
import { admitNewPod } from '../../simulator/admission.ts';
import { daemonPod } from '../../simulator/controllers/daemon-pods.ts';
import { type Deployed, type DeployOptions, deploy, standing } from '../../simulator/deploy.ts';
import type { World } from '../../simulator/world.ts';
import { podsOf } from '../../workloads/index.ts';
import { extraReplica, podOwner } from '../extra-replica.ts';
import { isPending } from '../pending.ts';
import { refusedPods } from '../refusals.ts';
import { findDeployed, findGiven, type ParsedTarget } from '../target.ts';
import { refusalMessage } from './scheduler-message.ts';

/** The pod to explain, and the world to judge it in. */
export interface Subject extends Deployed {
  readonly pod: Pod;
  /**
   * `unbound`: it waits for a node. `bound`: it has one, and is judged as if it came anew. `extra`: one more replica than
   * the workload wants. `daemon`: a DaemonSet's pod, not tied to any one node.
   */
  readonly role: 'unbound' | 'bound' | 'extra' | 'daemon';
  readonly workload?: string;
  readonly boundTo?: string;
  /** Why the API server would not create it. */
  readonly refusal?: string;
}

function admitted(subject: Subject): Subject {
  const reply = admitNewPod(subject.world, subject.pod);
  return reply.ok ? { ...subject, pod: reply.object } : { ...subject, refusal: reply.message };
}

function podSubject(deployed: Deployed, pod: Pod): Subject {
  const { world } = deployed;
  const workload = controllerOf(pod) && workloadName(workloadIdentity(world.view, pod)).workload;
  const boundTo = pod.spec.nodeName;
  if (!boundTo) return { ...deployed, pod, workload, role: 'unbound' };
  const fork = world.fork();
  fork.cluster.remove(pod);
  const anew = { ...pod, spec: { ...pod.spec, nodeName: undefined }, status: undefined };
  return { ...deployed, world: fork, pod: anew, workload, role: 'bound', boundTo };
}

function daemonSubject(deployed: Deployed, set: DaemonSet): Subject {
  const fork = deployed.world.fork();
  for (const pod of podsOfWorkload(fork.view, identityOf(set))) fork.cluster.remove(pod);
  const tied = daemonPod(set, '', '');
  const pod = { ...tied, spec: { ...tied.spec, affinity: set.spec.template.spec.affinity } };
  return admitted({ ...deployed, world: fork, pod, workload: referenceTo(set), role: 'daemon' });
}

function firstPending(world: World, workload: KubeObject): Pod | undefined {
  const pending = podsOf(world.view, podOwner(world, workload)).filter(isPending);
  return minBy(pending, ({ metadata }) => parseTimestamp(metadata.creationTimestamp) ?? 0);
}

function workloadSubject(inputs: Inputs, deployed: Deployed, workload: KubeObject): Subject {
  const pending = firstPending(deployed.world, workload);
  if (pending) return { ...podSubject(deployed, pending), workload: referenceTo(workload) };
  const owner = podOwner(deployed.world, workload);
  const refused = refusedPods(deployed.world, inputs, { namespace: namespaceOf(owner) }).find(
    (each) => each.workload === referenceTo(owner),
  );
  if (isKind(owner, 'DaemonSet') && !refused) return daemonSubject(deployed, owner);
  const world = deployed.world.fork();
  const next = { ...deployed, world, pod: extraReplica(world, owner), workload: referenceTo(workload) };
  return refused ? { ...next, role: 'unbound', refusal: refused.message } : admitted({ ...next, role: 'extra' });
}

/** A pod that a real scheduler has turned away is the one to explain, even if ours would place it given time. */
function turnedAway(inputs: Inputs, workload: KubeObject, options: DeployOptions): Subject | undefined {
  const isRefused = (object: KubeObject): boolean =>
    isKind(object, 'Pod') && namespaceOf(object) === namespaceOf(workload) && refusalMessage(object) !== undefined;
  if (inputs.applied.length > 0 || !inputs.existing.some(isRefused)) return undefined;
  const asItStands = standing(inputs, options);
  const pod = firstPending(asItStands.world, workload);
  return pod && refusalMessage(pod) !== undefined ? podSubject(asItStands, pod) : undefined;
}

function givenPod(asItStands: Deployed, given: Pod): Subject {
  const pod = asItStands.world.view.get('Pod', keyOf(given));
  if (!pod) return admitted({ ...asItStands, pod: given, role: 'unbound' });
  // A pod that was written by hand has met no API server, even if it is given as one that exists.
  const reply = given.metadata.uid || pod.spec.nodeName ? undefined : admitPod(pod, asItStands.world.view);
  return podSubject(asItStands, reply?.ok ? reply.object : pod);
}

export function findSubject(inputs: Inputs, target: ParsedTarget, options: DeployOptions): Subject {
  const given = findGiven(target, inputs);
  if (given && isKind(given, 'Pod')) return givenPod(standing(inputs, options), given);
  const real = given && turnedAway(inputs, given, options);
  if (real) return real;
  // What is not in the input may be something that deploying it makes, such as a pod that `place` named.
  const deployed = deploy(inputs, options);
  const found = findDeployed(target, deployed.world.view);
  return isKind(found, 'Pod') ? podSubject(deployed, found) : workloadSubject(inputs, deployed, found);
}
