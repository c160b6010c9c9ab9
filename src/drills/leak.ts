import { memoize, unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import { podsOfWorkload } from '../control/workloads.ts';
import type { Identity } from '../kube/identity.ts';
import { isSpot } from '../kube/nodes.ts';
import { identityOf } from '../kube/objects.ts';
import { isActive } from '../kube/pods.ts';
import { matchesNodeTerm, selectsNode } from '../kube/selectors.ts';
import { formatTaint, isTolerated, repellingTaint, taintsOf, tolerates } from '../kube/taints.ts';
import type { KubeObject, Node, Pod, Taint } from '../kube/types/index.ts';
import type { World } from '../simulator/world.ts';
import { isReplicated, podTemplateOf, wantedReplicas, workloadKind, workloadsIn } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { whyNodesUnknown } from './observing/room.ts';
import { targetOf } from './observing/subjects.ts';
import type { Stage, Trial } from './staging/stage.ts';

/** Taints that tell of a node's state or nature. To tolerate one is to accept such nodes, not to ask for them. */
const NOT_A_POOL =
  /^(node|node-role|node\.cloudprovider)\.kubernetes\.io\/|^kubernetes\.io\/arch$|^CriticalAddonsOnly$|ClusterAutoscaler$|cluster-autoscaler\.|^karpenter\.sh\/|agent-not-ready|spot|preemptible|scalesetpriority/i;

const HEADLINES = {
  outward: 'can land outside its pool',
  inward: 'can land in a pool that is not its own',
  system: 'can land on a node of another operating system',
};

interface Tenant {
  readonly workload: KubeObject;
  /** As admitted, with what runtime classes and policies added. */
  readonly pod: Pod;
}

/** Where a workload should not be, and why it can get there. */
interface Leak {
  readonly wrong: readonly Node[];
  readonly direction: keyof typeof HEADLINES;
  readonly why: string;
}

export function poolTaintsOf(node: Node): Taint[] {
  return isSpot(node) ? [] : taintsOf(node).filter(({ key }) => !NOT_A_POOL.test(key));
}

/** The pool taints of the node that the pod tolerates by name. */
function invitations({ spec }: Pod, node: Node): Taint[] {
  return poolTaintsOf(node).filter((taint) =>
    spec.tolerations?.some((toleration) => toleration.key && tolerates(toleration, taint)),
  );
}

export function admits(node: Node, { spec }: Pod): boolean {
  return selectsNode(spec, node) && !repellingTaint(node, spec.tolerations);
}

function outward({ pod }: Tenant, nodes: readonly Node[], pools: readonly Node[]): Leak | undefined {
  const direction = 'outward';
  const home = pools.filter((node) => admits(node, pod) && invitations(pod, node).length > 0);
  const [taint] = home.flatMap((node) => invitations(pod, node));
  // A spot node counts as no pool, but one that bears the pool's own taint is part of it.
  const isOutside = (node: Node): boolean =>
    poolTaintsOf(node).length === 0 && !taintsOf(node).some(({ key }) => key === taint?.key);
  const wrong = (): Node[] => nodes.filter((node) => admits(node, pod) && isOutside(node));
  // One that selects its pool by a label is at home wherever that label is.
  if (taint)
    return selectsPool(pod, nodes, home)
      ? undefined
      : {
          wrong: wrong(),
          direction,
          why: `It tolerates ${formatTaint(taint)}, but a toleration only opens the pool's nodes to it: nothing keeps it there`,
        };
  const preferences = pod.spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  const preferred =
    preferences.length > 0
      ? nodes.filter((node) => preferences.some(({ preference }) => matchesNodeTerm(preference, node)))
      : [];
  const barriers = preferred.map((node) =>
    poolTaintsOf(node).find((each) => each.effect !== 'PreferNoSchedule' && !isTolerated(each, pod.spec.tolerations)),
  );
  const [barrier] = barriers;
  return barrier && barriers.every(Boolean)
    ? {
        wrong: wrong(),
        direction,
        why: `It prefers nodes that are tainted ${formatTaint(barrier)}, and does not tolerate that`,
      }
    : undefined;
}

/** Labels that say what a node is or where, and not whose. */
const PLATFORM_LABEL = /(^|\.)kubernetes\.io\/(os|arch|zone|region)$/;

/** The labels by which the pod chooses a pool. */
export function selectorKeys({ spec }: Pod): string[] {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const required = terms.flatMap(({ matchExpressions = [] }) =>
    matchExpressions.filter(({ operator }) => operator === 'In' || operator === 'Exists').map(({ key }) => key),
  );
  return [...Object.keys(spec.nodeSelector ?? {}), ...required].filter((key) => !PLATFORM_LABEL.test(key));
}

function selectsPool(pod: Pod, nodes: readonly Node[], home: readonly Node[]): boolean {
  return home.length > 0 && selectorKeys(pod).length > 0 && nodes.some((node) => !selectsNode(pod.spec, node));
}

/** The nodes that a workload has claimed with both a selector and a toleration for the same pool. */
function claimedBy({ pod }: Tenant, nodes: readonly Node[]): Node[] {
  const named = pod.spec.tolerations?.filter(({ key }) => key && !NOT_A_POOL.test(key)) ?? [];
  const keys = selectorKeys(pod);
  const selected = named.length > 0 && keys.length > 0 ? nodes.filter((node) => selectsNode(pod.spec, node)) : [];
  const isSamePool = (node: Node): boolean =>
    invitations(pod, node).length > 0 ||
    named.some(({ key = '', value }) =>
      keys.some((label) => label === key || (value && node.metadata.labels?.[label] === value)),
    );
  return selected.length < nodes.length && selected.some(isSamePool) ? selected : [];
}

function inward({ pod }: Tenant, reserved: readonly Node[]): Leak | undefined {
  if (selectorKeys(pod).length > 0) return undefined;
  const wrong = reserved.filter((node) => admits(node, pod) && invitations(pod, node).length === 0);
  const [node] = wrong;
  if (!node) return undefined;
  const taint = poolTaintsOf(node).find(({ effect }) => effect !== 'PreferNoSchedule');
  const why = taint
    ? `It tolerates every taint, ${formatTaint(taint)} too`
    : `Others select and tolerate that pool, but ${node.metadata.name} has no NoSchedule taint to keep strangers out`;
  return { wrong, why, direction: 'inward' };
}

function nodesHolding({ view }: World, subject: Identity, among: ReadonlySet<string>): string[] {
  return unique(
    podsOfWorkload(view, subject)
      .filter(isActive)
      .flatMap(({ spec: { nodeName = '' } }) => (among.has(nodeName) ? nodeName : [])),
  );
}

/** Shows the leak: as deployed, or else with one more replica while the right nodes are closed. */
export function demonstrate(stage: Stage, { workload, pod }: Tenant, { wrong, direction, why }: Leak): Observation[] {
  const [subject, names] = [identityOf(workload), new Set(wrong.map(({ metadata }) => metadata.name))];
  let trial: Trial = stage.arrival;
  if (names.size > 0 && isScalable(workload) && nodesHolding(trial.world, subject, names).length === 0) {
    const right = stage.world.view.list('Node').filter((node) => !names.has(node.metadata.name) && admits(node, pod));
    const { target, namespace } = targetOf(workload);
    const cordons = right.map(({ metadata }) => ({ cordon: metadata.name }));
    trial = stage.play([...cordons, { scale: { target, replicas: (wantedReplicas(workload) ?? 1) + 1 }, namespace }], {
      limit: 0,
    });
  }
  const landed = nodesHolding(trial.world, subject, names);
  const when = trial === stage.arrival ? 'It runs on' : 'When the other nodes are full, it goes to';
  return landed.length > 0
    ? [
        {
          rule: 'placement-leak',
          severity: 'warning',
          subject,
          trial,
          leak: direction,
          headline: HEADLINES[direction],
          explain: () => `${why}. ${when} ${listed(landed)}.`,
        },
      ]
    : [];
}

function tenantsAmong({ view }: World, workloads: readonly KubeObject[]): Tenant[] {
  return workloads.flatMap((workload) => {
    const pod = podsOfWorkload(view, identityOf(workload)).findLast(isActive);
    return pod ? { workload, pod } : [];
  });
}

function isScalable(workload: KubeObject): boolean {
  return isReplicated(workload) && workloadKind(workload)?.scale !== undefined;
}

/** The tainted nodes, and those that are set aside by a taint or by what their tenants select and tolerate. */
const poolsIn = memoize((world: World): { pools: Node[]; reserved: Node[] } => {
  const nodes = world.view.list('Node');
  const pools = nodes.filter((node) => poolTaintsOf(node).length > 0);
  const candidates = workloadsIn(world.view).filter(
    (each) => isReplicated(each) && podTemplateOf(each)?.spec.tolerations,
  );
  // Workloads that claim the same pool say it in the same words, so one of them is enough.
  const claims = new Map(
    tenantsAmong(world, candidates).map((tenant) => {
      const { nodeSelector, affinity, tolerations } = tenant.pod.spec;
      return [JSON.stringify([nodeSelector, affinity?.nodeAffinity, tolerations]), tenant];
    }),
  );
  const reserved = unique([
    ...pools.filter((node) => poolTaintsOf(node).some(({ effect }) => effect !== 'PreferNoSchedule')),
    ...[...claims.values()].flatMap((tenant) => claimedBy(tenant, nodes)),
  ]);
  return { pools, reserved };
});

/** The built-in cluster's pools are read from the manifests, so only a taint that they spell out in full is trusted. */
function hasPools({ world, plan }: Stage): boolean {
  const { pools, reserved } = poolsIn(world);
  return pools.length + (plan.builtIn ? 0 : reserved.length) > 0;
}

export const leakDrill: Drill = {
  name: 'pools',
  rules: ['placement-leak'],
  concerns: (workload, stage) => isScalable(workload) && (stage.plan.builtIn?.isInferred || hasPools(stage)),
  whyUnjudged: whyNodesUnknown,
  *run(stage): Iterable<Observation> {
    if (!hasPools(stage)) return;
    const { world, plan } = stage;
    const [nodes, { pools, reserved }] = [world.view.list('Node'), poolsIn(world)];
    for (const tenant of tenantsAmong(world, stage.workloads().filter(isScalable))) {
      const leak = outward(tenant, nodes, pools) ?? inward(tenant, plan.builtIn ? pools : reserved);
      if (leak) yield* demonstrate(stage, tenant, leak);
    }
  },
};
