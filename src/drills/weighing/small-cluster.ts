// The drills run on a built-in cluster that has room. Here they run again on three nodes, to tell what only a small
// cluster has.

import { groupBy, minBy, sumOf } from '../../collections/lists.ts';
import { autoscalerOf } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { identityOf } from '../../kube/objects.ts';
import { isActive, isDaemonPod } from '../../kube/pods.ts';
import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import { selects } from '../../kube/selectors.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { hardTopologyKeys, hostPortsOf } from '../../simulator/built-in/demands.ts';
import { BUILT_IN_NODES, sizeOf } from '../../simulator/built-in/nodes.ts';
import { podsOf, roleOf } from '../../workloads/index.ts';
import { subjectOf } from '../observing/subjects.ts';
import { ALL_RULES, type Rule, ruleInfo } from '../rules.ts';
import { type ExamineOptions, examine, type Found, keyOfObservation } from '../staging/examine.ts';
import { redeployRuns } from '../staging/runs.ts';
import type { Stage } from '../staging/stage.ts';

/** When more workloads than this are crowded out alike, the cause is the input's sum, and none of them. */
const MOST_TOLD_APART = 3;

/** Whether two nodes could hold all the pods, with any one workload at twice its size, however they were packed. */
function isRoomAmple({ world: { view } }: Stage, pods: readonly Pod[]): boolean {
  const workloads = [...groupBy(pods, (pod) => subjectOf(view, pod)).values()];
  return Object.entries(view.list('Node')[0]?.status?.allocatable ?? {}).every(([resource, offered]) => {
    const asked = ({ spec }: Pod): number => (resource === 'pods' ? 1 : (podRequests(spec).get(resource) ?? 0));
    const most = (amounts: number[]): number => amounts.reduce((a, b) => Math.max(a, b), 0);
    const peak = sumOf(pods, asked) + most(workloads.map((own) => sumOf(own, asked)));
    return peak + 2 * most(pods.map(asked)) <= 2 * amountOf(resource, offered);
  });
}

function isChoosy({ spec }: Pod): boolean {
  const hasClaim = spec.volumes?.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral);
  return Boolean(hasClaim || spec.resourceClaims?.length || hardTopologyKeys(spec).length || hostPortsOf(spec).length);
}

function repelsOthers({ spec, metadata }: Pod): boolean {
  const terms = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.some(({ labelSelector }) => !selects(labelSelector, metadata.labels));
}

/** The only workloads that could lack a node on a small cluster, or undefined if any could. */
function suspectsOn(stage: Stage): Identity[] | undefined {
  const { view } = stage.world;
  const { pools = [], zones } = stage.plan.builtIn?.cluster ?? {};
  const pods = view.list('Pod').filter(isActive);
  const isPlain = pools.length <= 1 && !pools[0]?.hostnames && !zones && !stage.world.wiring.webhook;
  if (!isPlain || pods.some(repelsOthers) || !isRoomAmple(stage, pods)) return undefined;
  // A daemon has its own node, and so needs no other.
  const choosy = new Set(pods.filter((pod) => isChoosy(pod) && !isDaemonPod(pod)).map((pod) => subjectOf(view, pod)));
  // A run's pods may be gone by now, and an HPA's are yet to come, so the sum above has not counted them.
  const others = stage
    .workloads()
    .filter((each) => autoscalerOf(view, identityOf(each)) ?? (roleOf(each) === 'batch' && !isModest(stage, each)));
  return [...choosy, ...others.map(identityOf)];
}

/** A run that has ended, and whose pods asked for nothing at all, has no need of room. */
function isModest({ world: { view } }: Stage, workload: KubeObject): boolean {
  const pod = podsOf(view, workload).at(-1);
  return pod !== undefined && !isChoosy(pod) && podRequests(pod.spec).size === 0;
}

/** Of many workloads that lack room in one way, keeps the one with the largest pods, to stand for them all. */
function withoutCrowds(found: readonly Found[]): Found[] {
  const crowdOf = ({ observation: { rule, isCrowded } }: Found): string | undefined =>
    rule !== 'scale-up-stuck' && isCrowded ? rule : undefined;
  const cpuOf = ({ observation }: Found): number =>
    podRequests(observation.trouble?.pod?.spec ?? { containers: [] }).get('cpu') ?? 0;
  return [...groupBy(found, crowdOf)].flatMap(([rule, crowd]) =>
    rule === undefined || crowd.length <= MOST_TOLD_APART
      ? crowd
      : { ...(minBy(crowd, (each) => -cpuOf(each)) as Found), standsForAll: true },
  );
}

/** What three nodes show beyond the `known` findings of the roomy cluster: pods that have nowhere to go. */
export function foundOnSmallCluster(
  inputs: Inputs,
  runs: readonly Stage[],
  known: readonly Found[],
  { rules, progress }: ExamineOptions,
  suspectsOf = suspectsOn,
): Found[] {
  const builtIn = runs[0]?.plan.builtIn;
  const cluster = builtIn && { ...builtIn.cluster, nodes: BUILT_IN_NODES };
  if (!cluster || builtIn.isSizeStated || sizeOf(cluster) === sizeOf(builtIn.cluster)) return [];
  const suspects = suspectsOf(runs[0] as Stage);
  if (suspects?.length === 0) return [];
  const small = redeployRuns(runs, inputs, cluster).map((stage) => (suspects ? stage.focusedOn(suspects) : stage));
  const keys = new Set(known.map(({ observation }) => keyOfObservation(observation)));
  const examined = (wanted: readonly Rule[]): Found[] =>
    examine(small, { rules: new Set(wanted.filter((rule) => rules?.has(rule) ?? true)), progress }).filter(
      ({ observation }) => !keys.has(keyOfObservation(observation)) && observation.lacksRoom,
    );
  const atDeploy = withoutCrowds(examined(['unschedulable']));
  // Where the input as a whole does not fit, it says nothing new that its pods cannot be moved either.
  if (atDeploy.some(({ standsForAll }) => standsForAll)) return atDeploy;
  const later = ALL_RULES.filter((rule) => ruleInfo(rule).needsRoom && rule !== 'unschedulable');
  return [...atDeploy, ...withoutCrowds(examined(later))];
}
