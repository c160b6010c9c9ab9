import { asSentence, capitalised } from '../../collections/words.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import { podsOfWorkload } from '../../control/workloads.ts';
import type { Refusal } from '../../control/writes.ts';
import type { Identity } from '../../kube/identity.ts';
import { identityOf, keyOf } from '../../kube/objects.ts';
import { isActive, isReady } from '../../kube/pods.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { nearMisses } from '../../scheduler/near-misses.ts';
import { nodeOutlook } from '../../simulator/autoscaling/outlook.ts';
import { awaitsVolume } from '../../simulator/controllers/attachments.ts';
import { isRejected } from '../../simulator/controllers/kubelet-admission.ts';
import { CREATE_FAILURES } from '../../simulator/controllers/pod-control.ts';
import { whyPending } from '../../simulator/diagnosis.ts';
import type { World } from '../../simulator/world.ts';
import { podsOf, workloadKind } from '../../workloads/index.ts';

/** What keeps a pod from running, for good. */
export type Trouble =
  | { readonly kind: 'no-room'; readonly pod: Pod }
  | { readonly kind: 'no-volume'; readonly pod: Pod; readonly claim: string; readonly attachedTo?: string }
  | { readonly kind: 'no-such-node'; readonly pod: Pod }
  | { readonly kind: 'rejected'; readonly pod: Pod }
  | { readonly kind: 'not-created'; readonly pod?: undefined; readonly refusal: Refusal };

export function podTrouble(world: World, pod: Pod): Trouble | undefined {
  if (isRejected(pod)) return { kind: 'rejected', pod };
  if (!isActive(pod) || isReady(pod)) return undefined;
  const { nodeName } = pod.spec;
  // A gated pod, or one for another scheduler, was never refused: it is not ours to judge.
  if (!nodeName) return world.queue.refusedAt(keyOf(pod)) === undefined ? undefined : { kind: 'no-room', pod };
  if (!world.view.get('Node', nodeName)) return { kind: 'no-such-node', pod };
  const wait = awaitsVolume(world, pod);
  return wait && { kind: 'no-volume', pod, ...wait };
}

/** The controllers that make this workload's pods. */
function makersOf(world: World, identity: Identity): Identity[] {
  const below = [...world.view.lookup('ReplicaSet', 'owner', identity), ...world.view.lookup('Job', 'owner', identity)];
  return [identity, ...below.map(identityOf)];
}

/** The workload's pods, with its Jobs' and with the helper pods that a policy made for them. */
export function allPodsOf(world: World, identity: Identity): Pod[] {
  const { view } = world;
  const workload = view.find(identity);
  const own = workload && workloadKind(workload) ? podsOf(view, workload) : podsOfWorkload(view, identity);
  const helpers = own.flatMap((pod) =>
    pod.spec.schedulingGates?.length
      ? view.lookup('Pod', 'owner', ownerIdentity(pod, { ...pod, name: pod.metadata.name }))
      : [],
  );
  return [...own, ...helpers];
}

/** All that is stuck in a workload, in a cluster at rest. */
export function troublesOf(world: World, identity: Identity): Trouble[] {
  const failures = world.memory(CREATE_FAILURES);
  const refusals = failures.size > 0 ? makersOf(world, identity).flatMap((maker) => failures.get(maker) ?? []) : [];
  return [
    ...allPodsOf(world, identity).flatMap((pod) => podTrouble(world, pod) ?? []),
    ...refusals.map((refusal): Trouble => ({ kind: 'not-created', refusal })),
  ];
}

/** For the drills that pass over a workload that is stuck as it stands, and has been reported for that. */
export function whyAlreadyStuck(workload: KubeObject, { world }: { world: World }): string | undefined {
  return troublesOf(world, identityOf(workload)).length > 0 ? 'some of its pods do not start' : undefined;
}

/** What else a reader wants to know of a Pending pod: a likely typing error, and why no node comes. */
function prospects(world: World, pod: Pod): string[] {
  const hints = nearMisses(world.view, pod).map(({ hint }) => hint);
  const outlooks = nodeOutlook(world, pod)
    .filter(({ state, widenings }) => state === 'at-maximum' || widenings)
    .map(({ message }) => capitalised(message));
  return [...hints.slice(0, 1), ...outlooks.slice(0, 1)];
}

function predicateOf(world: World, trouble: Trouble): string {
  switch (trouble.kind) {
    case 'no-room':
      return [`has nowhere to go: ${whyPending(world, trouble.pod)}`, ...prospects(world, trouble.pod)]
        .map(asSentence)
        .join(' ');
    case 'no-volume':
      return trouble.attachedTo
        ? `waits on ${trouble.pod.spec.nodeName} for the ReadWriteOnce disk of ${trouble.claim}, which stays attached to ${trouble.attachedTo}`
        : `waits for a volume for its claim ${trouble.claim}, and none comes`;
    case 'no-such-node':
      return `names the node ${trouble.pod.spec.nodeName}, which does not exist`;
    case 'rejected':
      return `names ${trouble.pod.spec.nodeName}, whose kubelet rejects it: ${trouble.pod.status?.message?.replace('Pod was rejected: ', '')}`;
    case 'not-created':
      return `cannot be created: ${trouble.refusal.reason ?? trouble.refusal.message}`;
  }
}

/** Finishes a sentence that starts with a pod's name or description: `has nowhere to go: node-1 is cordoned.` */
export function describeTrouble(world: World, trouble: Trouble): string {
  return asSentence(predicateOf(world, trouble));
}
