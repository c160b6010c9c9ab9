import { sumOf, unique } from '../collections/lists.ts';
import { selectorOf } from '../control/indexes.ts';
import type { View } from '../control/view.ts';
import { podsOfWorkload, workloadIdentity } from '../control/workloads.ts';
import type { Identity } from '../kube/identity.ts';
import { identityOf, namespaceOf } from '../kube/objects.ts';
import { claimNamesOf } from '../kube/pods.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import {
  isReplicated,
  lineageOf,
  podTemplateOf,
  wantedReplicas,
  workloadKind,
  workloadsIn,
} from '../workloads/index.ts';
import { podsFor, quorumSystemOf, statedMinimum } from '../workloads/quorums.ts';
import { servingCount } from './serving.ts';
import type { World } from './world.ts';

/**
 * What it takes for a workload to do its job: in each of `groups`, `count` serving pods.
 *
 * A plain Deployment has one group, itself, and needs one pod. If `web` and `web-canary` stand behind one Service, that
 * of `web` has both, so either will do. Three etcd members need two, and two MongoDB members with an arbiter in
 * another StatefulSet need two in a group of both sets.
 */
export interface Need {
  readonly count: number;
  /** The identities of workloads. Each group holds the workload itself. */
  readonly groups: readonly (readonly Identity[])[];
  /** The value of its `min-serving` annotation. */
  readonly stated?: string;
  /** The system that it was recognised as, which needs a majority. */
  readonly quorum?: string;
}

function quorumOf(workload: KubeObject, pod: Pod | undefined): string | undefined {
  const template = podTemplateOf(workload) ?? pod;
  const kind = workloadKind(workload);
  if (!template || !(kind?.isStateful || kind?.podSet) || /arbiter$/.test(workload.metadata.name)) return undefined;
  const keepsData =
    Boolean(kind.claimTemplates?.(workload).length) || (pod !== undefined && claimNamesOf(pod).length > 0);
  return quorumSystemOf(template, keepsData);
}

/** The other workloads that vote in the same quorum: a replica set's arbiter, and a Kafka's other controller pools. */
function fellowVoters(view: View, workload: KubeObject, quorum: string): KubeObject[] {
  const clusterOf = (each: KubeObject): string | undefined =>
    podTemplateOf(each)?.metadata?.labels?.['strimzi.io/cluster'];
  const isArbiter = ({ metadata: { name } }: KubeObject): boolean =>
    quorum === 'MongoDB' &&
    name.endsWith('-arbiter') &&
    workload.metadata.name.startsWith(name.replace(/-arbiter$/, ''));
  const isPool = (other: KubeObject): boolean =>
    clusterOf(workload) !== undefined &&
    clusterOf(other) === clusterOf(workload) &&
    quorumOf(other, undefined) === quorum;
  if (quorum !== 'MongoDB' && clusterOf(workload) === undefined) return [];
  return workloadsIn(view, namespaceOf(workload)).filter(
    (other) => other !== workload && (isArbiter(other) || isPool(other)),
  );
}

/** For each Service of the pod, the workloads behind it. Clients of headless Services alone pick their pod, so those do not count. */
function backingGroups(view: View, identity: Identity, pod: Pod | undefined): Identity[][] {
  const services = pod ? view.selecting('Service', pod) : [];
  if (services.every(({ spec }) => spec?.clusterIP === 'None')) return [[identity]];
  return services.map((service) => {
    const behind = view
      .selectPods(namespaceOf(service), selectorOf(service))
      .map((each) => workloadIdentity(view, each));
    return unique([identity, ...unique(behind).filter(isReplicated)]);
  });
}

/** `replicas` is for a workload that has had fewer than it has now, and is not to be held to the larger count's majority. */
export function needOf({ view }: World, identity: Identity, replicas = Number.POSITIVE_INFINITY): Need {
  const workload = view.find(identity);
  if (!workload || !isReplicated(workload)) return { count: 1, groups: [[identity]] };
  const pod = podsOfWorkload(view, identity).at(-1);
  const members = Math.min(replicas, wantedReplicas(workload) ?? 1);
  const stated = statedMinimum([...lineageOf(view, identity), podTemplateOf(workload) ?? pod]);
  if (stated) return { count: podsFor(stated, members), groups: [[identity]], stated };
  const quorum = quorumOf(workload, pod);
  if (!quorum) return { count: 1, groups: backingGroups(view, identity, pod) };
  const fellows = fellowVoters(view, workload, quorum);
  const voters = members + sumOf(fellows, (fellow) => wantedReplicas(fellow) ?? 0);
  return { count: podsFor('majority', voters), groups: [[identity, ...fellows.map(identityOf)]], quorum };
}

export function isMet({ count, groups }: Need, serving: (workload: Identity) => number): boolean {
  return groups.every((group) => sumOf(group, serving) >= count);
}

/** How many pods must serve for a workload to do its job. */
export function podsNeeded(world: World, workload: Identity): number {
  return needOf(world, workload).count;
}

/** The one meaning of "available": every outage, downtime and verified fix is judged by this. */
export function isAvailable(world: World, workload: Identity, serving = servingCount(world, workload)): boolean {
  return isMet(needOf(world, workload), (each) => (each === workload ? serving : servingCount(world, each)));
}
