import { podsOfWorkload } from '../../control/workloads.ts';
import { REQUIRED } from '../../fixes/pod-rules.ts';
import { isPassing } from '../../fixes/pools.ts';
import { PRICE } from '../../fixes/proposal.ts';
import { isEqual, withValueAt } from '../../kube/json.ts';
import { withMetadata } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { podRequests } from '../../kube/requests.ts';
import { formatSelector, labelValue, matchesNodeSelector } from '../../kube/selectors.ts';
import { formatTaint, taintsOf, UNSCHEDULABLE_TAINT, withTaints } from '../../kube/taints.ts';
import type { Node, Pod, PodAffinityTerm, PodSpec, SpreadConstraint } from '../../kube/types/index.ts';
import type { Cluster, Obstacle } from '../../scheduler/cluster.ts';
import { type Correction, replacing } from '../../scheduler/near-misses/correction.ts';
import { lowerRequest } from '../../scheduler/near-misses/lower-request.ts';

/**
 * A change that might let one pod fit. It is offered only once the scheduler has placed the pod with it. A remedy of
 * `fix` answers a larger question, whether the whole workload then passes its drills, but is priced on the same scale.
 */
export interface Adjustment {
  readonly title: string;
  readonly price: number;
  editSpec?(spec: PodSpec): PodSpec;
  /** Gets a fork that holds the pod. */
  editCluster?(cluster: Cluster): void;
}

type Suggest = (obstacle: Obstacle, pod: Pod, node: Node) => Adjustment[];

const uncordon: Suggest = (_obstacle, _pod, node) => {
  const open = withTaints(
    { ...node, spec: { ...node.spec, unschedulable: undefined } },
    taintsOf(node).filter(({ key }) => key !== UNSCHEDULABLE_TAINT),
  );
  return [
    { title: `uncordon ${node.metadata.name}`, price: PRICE.tuning, editCluster: (cluster) => cluster.put(open) },
  ];
};

const tolerate: Suggest = ({ taint }) => {
  if (!taint || isPassing(taint)) return [];
  const toleration = { key: taint.key, value: taint.value, effect: taint.effect };
  return [
    {
      title: `tolerate the taint ${formatTaint(taint)}`,
      price: taint.key.startsWith('node-role.kubernetes.io/') ? PRICE.drastic : PRICE.addition,
      editSpec: (spec) => ({ ...spec, tolerations: [...(spec.tolerations ?? []), toleration] }),
    },
  ];
};

const widenNodeChoice: Suggest = (_obstacle, pod, node) => {
  const adjustments = Object.entries(pod.spec.nodeSelector ?? {})
    .filter(([key, value]) => labelValue(node.metadata.labels, key) !== value)
    .map(
      ([key, value]): Adjustment => ({
        title: `take ${key}=${value} out of the nodeSelector`,
        // An image runs on one operating system and, as a rule, one architecture.
        price: /kubernetes\.io\/(os|arch)$/.test(key) ? PRICE.drastic : PRICE.loosening,
        editSpec: (spec) => withValueAt(spec, ['nodeSelector', key], undefined),
      }),
    );
  if (isDaemonPod(pod) || matchesNodeSelector(pod.spec.affinity?.nodeAffinity?.[REQUIRED], node)) return adjustments;
  const editSpec = (spec: PodSpec): PodSpec => withValueAt(spec, ['affinity', 'nodeAffinity', REQUIRED], undefined);
  return [
    ...adjustments,
    { title: 'make the node affinity preferred, not required', price: PRICE.loosening, editSpec },
  ];
};

const dropHostPorts: Suggest = (_obstacle, { spec }) => {
  const ports = spec.hostNetwork
    ? []
    : spec.containers.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort));
  return ports.map((port) => ({
    title: `give up the hostPort ${port.hostPort}`,
    price: PRICE.loosening,
    editSpec: replacing(port, { ...port, hostPort: undefined }),
  }));
};

const askForLess: Suggest = ({ resource = '', missing = 0 }, { spec }) => {
  const requested = podRequests(spec).get(resource) ?? 0;
  const lowered = missing < requested ? lowerRequest(spec, resource, missing) : undefined;
  if (!lowered) return [];
  const price = PRICE.slip + (PRICE.drastic * missing) / requested;
  const editSpec = (current: PodSpec): PodSpec =>
    lowerRequest(current, resource, (podRequests(current).get(resource) ?? 0) - requested + missing)?.spec ?? current;
  return [{ title: lowered.title, price, editSpec }];
};

const loosenSpread: Suggest = ({ topologyKey }, { spec }) => {
  const isBlocking = (each: SpreadConstraint): boolean =>
    each.topologyKey === topologyKey && each.whenUnsatisfiable === 'DoNotSchedule';
  const constraint = spec.topologySpreadConstraints?.find(isBlocking);
  if (!constraint) return [];
  const setting = (field: keyof SpreadConstraint, value: string | number, price: number): Adjustment => ({
    title: `set ${field}: ${value} on the spread over ${topologyKey}`,
    price,
    editSpec: (current) => ({
      ...current,
      topologySpreadConstraints: current.topologySpreadConstraints?.map((each) =>
        isBlocking(each) ? { ...each, [field]: value } : each,
      ),
    }),
  });
  return [
    setting('nodeTaintsPolicy', 'Honor', PRICE.tuning),
    ...(constraint.minDomains ? [setting('minDomains', 1, PRICE.tuning)] : []),
    setting('maxSkew', constraint.maxSkew + 1, PRICE.addition),
    setting('whenUnsatisfiable', 'ScheduleAnyway', PRICE.loosening),
  ];
};

const preferCompany: Suggest = (_obstacle, { spec }) =>
  (['podAffinity', 'podAntiAffinity'] as const).flatMap((side) =>
    (spec.affinity?.[side]?.[REQUIRED] ?? []).map((term): Adjustment => {
      const others = (current: PodSpec): PodAffinityTerm[] =>
        current.affinity?.[side]?.[REQUIRED]?.filter((each) => !isEqual(each, term)) ?? [];
      const rule = `${side === 'podAffinity' ? 'affinity' : 'anti-affinity'} to ${formatSelector(term.labelSelector) || 'other pods'}`;
      return {
        title: `make the ${rule} over ${term.topologyKey} preferred, not required`,
        price: PRICE.loosening,
        editSpec: (current) => withValueAt(current, ['affinity', side, REQUIRED], others(current)),
      };
    }),
  );

const openGates: Suggest = () => [
  {
    title: 'remove the scheduling gates',
    price: PRICE.tuning,
    editSpec: (spec) => ({ ...spec, schedulingGates: undefined }),
  },
];

const BY_PLUGIN: Readonly<Record<string, Suggest>> = {
  SchedulingGates: openGates,
  NodeUnschedulable: uncordon,
  TaintToleration: tolerate,
  NodeAffinity: widenNodeChoice,
  NodePorts: dropHostPorts,
  NodeResourcesFit: askForLess,
  PodTopologySpread: loosenSpread,
  InterPodAffinity: preferCompany,
};

/** All that might clear these obstacles of one node, needed or not. */
export function adjustmentsFor(obstacles: readonly Obstacle[], pod: Pod, node: Node): Adjustment[] {
  const adjustments = obstacles.flatMap((obstacle) => BY_PLUGIN[obstacle.plugin]?.(obstacle, pod, node) ?? []);
  return [...new Map(adjustments.map((adjustment) => [adjustment.title, adjustment])).values()];
}

export function asAdjustment({ title, editSpec, relabel }: Correction): Adjustment {
  const editCluster = (cluster: Cluster): void => {
    for (const pod of relabel ? podsOfWorkload(cluster.view, relabel.workload) : []) {
      cluster.put(withMetadata(pod, { labels: { ...pod.metadata.labels, ...relabel?.labels } }));
    }
  };
  return { title, price: PRICE.slip, editSpec, editCluster };
}
