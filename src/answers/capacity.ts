import { countOf, groupBy, minBy } from '../collections/lists.ts';
import { validatePod } from '../control/admission/index.ts';
import { objectQuotaRefusal } from '../control/admission/object-quota.ts';
import type { Store } from '../control/store.ts';
import type { View } from '../control/view.ts';
import { autoscalerOf, podsOfWorkload } from '../control/workloads.ts';
import type { Refusal } from '../control/writes.ts';
import { InputError } from '../kube/errors.ts';
import type { Inputs } from '../kube/inputs.ts';
import { zoneOf } from '../kube/nodes.ts';
import { identityOf, keyFor, namespaceOf, referenceTo } from '../kube/objects.ts';
import { claimNamesOf, isActive } from '../kube/pods.ts';
import { amountOf } from '../kube/quantity.ts';
import { podRequests } from '../kube/requests.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import type { NodeVerdict, Obstacle, Verdict } from '../scheduler/cluster.ts';
import { mutateNewPod } from '../simulator/admission.ts';
import { type GroupOutlook, nodeOutlook } from '../simulator/autoscaling/outlook.ts';
import { type DeployOptions, deploy } from '../simulator/deploy.ts';
import { breakTie } from '../simulator/scheduling.ts';
import type { World } from '../simulator/world.ts';
import { roleOf } from '../workloads/index.ts';
import { type Basis, basisOf } from './basis.ts';
import { type Cause, causesOf } from './explain/causes.ts';
import { type Request, requestsOf } from './explain/requests.ts';
import { extraReplica, podOwner } from './extra-replica.ts';
import { isPending } from './pending.ts';
import { findDeployed, parseTarget, type Target } from './target.ts';

/** The most pods that Kubernetes supports in one cluster. */
const MOST_COUNTED = 150_000;

/** What a plugin's refusal means has run out. A spread only follows from some other shortage, so it comes last. */
const SHORTAGES: Readonly<Record<string, string>> = {
  NodePorts: 'host ports',
  NodeVolumeLimits: 'volume attachments',
  VolumeBinding: 'volumes',
  VolumeRestrictions: 'volumes',
  InterPodAffinity: 'pod affinity',
  PodTopologySpread: 'topology spread',
};

export interface CapacityResult extends Basis {
  readonly version: 1;
  readonly namespace: string;
  readonly workload: string;
  /** Its pods that have a node. */
  readonly replicas: number;
  readonly pending: number;
  /** How many more replicas the present nodes and the quotas take, without preempting any pod. */
  readonly more: number;
  /** The same, if there were no quota. */
  readonly moreWithoutQuota: number;
  /**
   * What runs out first: a resource such as `cpu` or `pods`, `quota`, `admission`, `matching nodes`, `host ports`,
   * `volumes`, `volume attachments`, `pod affinity` or `topology spread`. Null if counting stopped at 150,000.
   */
  readonly limitedBy: string | null;
  /** What the scheduler or the API server says to the first replica too many. */
  readonly message: string | null;
  /** Whether that replica could take the place of pods of lower priority. */
  readonly couldPreempt: boolean;
  /** The most that its HorizontalPodAutoscaler may ask for. */
  readonly maxReplicas?: number;
  readonly requests: readonly Request[];
  /** Where the further replicas land. */
  readonly nodes: readonly { readonly name: string; readonly zone: string | null; readonly more: number }[];
  /** Why each node takes no more, once all are full. */
  readonly causes: readonly Cause[];
  /** For each autoscaled node group, whether it would then add a node. */
  readonly outlook: readonly GroupOutlook[];
}

type Limit = Pick<CapacityResult, 'limitedBy' | 'message' | 'couldPreempt'>;

const NO_LIMIT: Limit = { limitedBy: null, message: null, couldPreempt: false };

interface Filled {
  readonly placed: readonly Pod[];
  readonly limit: Limit;
  /** The first replica that found no node. */
  readonly next?: Pod;
  readonly causes: readonly Cause[];
}

function shortageOf({ plugin, resource }: Obstacle): string | undefined {
  return resource ?? SHORTAGES[plugin];
}

/** The commonest shortage among the nodes that would take the pod if they were empty, or failing those among the rest. */
function firstShortage({ view }: World, pod: Pod, { nodes }: Verdict): string {
  const requests = [...podRequests(pod.spec)];
  const isBigEnough = ({ name }: NodeVerdict): boolean => {
    const allocatable = view.get('Node', name)?.status?.allocatable;
    return requests.every(([resource, amount]) => amount <= amountOf(resource, allocatable?.[resource] ?? 0));
  };
  const open = nodes.filter(({ obstacles }) => obstacles.every(shortageOf));
  const usable = (open.some(isBigEnough) ? open.filter(isBigEnough) : open).flatMap(({ obstacles }) =>
    obstacles.slice(0, 1),
  );
  const rank = ([shortage, { length }]: [string | undefined, Obstacle[]]): number =>
    shortage === SHORTAGES.PodTopologySpread ? 0 : -length;
  return minBy(groupBy(usable, shortageOf), rank)?.[0] ?? 'matching nodes';
}

/** Places replicas one by one as the scheduler would, since under spread and affinity the order decides how many fit. */
function fill(world: World, owner: KubeObject, progress: DeployOptions['progress']): Filled {
  const { cluster } = world;
  const placed: Pod[] = [];
  while (placed.length < MOST_COUNTED) {
    const reply = mutateNewPod(world, extraReplica(world, owner, placed.length));
    if (!reply.ok)
      return { placed, limit: { ...NO_LIMIT, limitedBy: 'admission', message: reply.message }, causes: [] };
    const pod = reply.object;
    const decision = cluster.decide(pod);
    if (!decision.fits) {
      const verdict = cluster.explain(pod);
      const limit = {
        limitedBy: firstShortage(world, pod, verdict),
        message: decision.message,
        couldPreempt: decision.preemption !== undefined,
      };
      return { placed, limit, next: pod, causes: causesOf(verdict) };
    }
    placed.push(cluster.bind(pod, breakTie(world, pod, decision.best)).at(-1)?.after as Pod);
    progress?.(`${placed.length} more replicas fit so far`);
  }
  return { placed, limit: NO_LIMIT, causes: [] };
}

/** A replica's claims are made before it is. Stores those that `view` lacks, and tells of the first that a quota refuses. */
function addClaims(view: Store, pod: Pod, full: View): Refusal | undefined {
  let refusal: Refusal | undefined;
  for (const name of claimNamesOf(pod)) {
    const claim = full.get('PersistentVolumeClaim', keyFor(pod.metadata.namespace, name));
    if (!claim || view.current(claim)) continue;
    refusal ??= objectQuotaRefusal(claim, view);
    view.put(claim);
  }
  return refusal;
}

/** The first of the pods that the API server would refuse. Each check counts a namespace's pods, so it bisects. */
function firstRefused(before: Store, pods: readonly Pod[], full: View): { position: number; limit: Limit } | undefined {
  let first: { position: number; limit: Limit } | undefined;
  let accepted = before;
  for (let [low, high] = [0, pods.length]; low < high; ) {
    const middle = Math.floor((low + high) / 2);
    const view = accepted.fork();
    const claims = pods.slice(low, middle + 1).map((pod) => {
      view.put(pod);
      return addClaims(view, pod, full);
    });
    const refusal = claims.at(-1) ?? validatePod(pods[middle] as Pod, view);
    if (!refusal) {
      [low, accepted] = [middle + 1, view];
    } else {
      high = middle;
      first = {
        position: middle,
        limit: {
          ...NO_LIMIT,
          limitedBy: refusal.cause?.kind === 'exceeded-quota' ? 'quota' : 'admission',
          message: refusal.message,
        },
      };
    }
  }
  return first;
}

/** Deploys the input, and counts how many more replicas of a workload fit. */
export function capacity(inputs: Inputs, options: Target & DeployOptions): CapacityResult {
  const target = parseTarget(options);
  const deployed = deploy(inputs, options);
  const { view } = deployed.world;
  const workload = findDeployed(target, view);
  if (roleOf(workload) === 'daemon') {
    const suggestion = `\`stowage explain ${referenceTo(workload)}\` tells which nodes take its pod.`;
    throw new InputError({ message: 'a DaemonSet has one pod on each node, and no replicas to add', suggestion });
  }
  const owner = podOwner(deployed.world, workload);
  const own = podsOfWorkload(view, identityOf(owner)).filter(isActive);
  const full = deployed.world.fork();
  for (const quota of view.list('ResourceQuota')) full.remove(quota);
  const { placed, limit, next, causes } = fill(full, owner, options.progress);
  const tried = next ? [...placed, next] : placed;
  const refused =
    view.count('ResourceQuota') + view.count('LimitRange') > 0 ? firstRefused(view, tried, full.view) : undefined;
  const added = groupBy(placed.slice(0, refused?.position), ({ spec }) => spec.nodeName);
  return {
    version: 1,
    namespace: namespaceOf(workload),
    workload: referenceTo(workload),
    replicas: own.length - countOf(own, isPending),
    pending: countOf(own, isPending),
    more: refused?.position ?? placed.length,
    moreWithoutQuota: placed.length,
    ...(refused?.limit ?? limit),
    maxReplicas: autoscalerOf(view, identityOf(owner))?.spec.maxReplicas,
    requests: tried[0] ? requestsOf(tried[0].spec) : [],
    nodes: view.list('Node').flatMap((node) => {
      const more = added.get(node.metadata.name)?.length;
      return more ? { name: node.metadata.name, zone: zoneOf(node) ?? null, more } : [];
    }),
    causes,
    outlook: next ? nodeOutlook(full, next) : [],
    ...basisOf(deployed),
  };
}
