import { podsOfWorkload } from '../../control/workloads.ts';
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

/** How far a change strays from what the pod's author meant. */
const COST = { slip: 1, slight: 2, fair: 3, loosening: 4, drastic: 7 } as const;

/** A change that might let a pod fit. It is offered only once it has been tried. */
export interface Remedy {
  readonly title: string;
  readonly cost: number;
  editSpec?(spec: PodSpec): PodSpec;
  /** Gets a fork that holds the pod. */
  editCluster?(cluster: Cluster): void;
}

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
/** These say that a node is unwell or on its way out, which is nothing to tolerate. */
const PASSING_TAINT = /^(node\.(cloudprovider\.)?kubernetes\.io\/|karpenter\.sh\/|ToBeDeletedByClusterAutoscaler$)/;

type Suggest = (obstacle: Obstacle, pod: Pod, node: Node) => Remedy[];

const uncordon: Suggest = (_obstacle, _pod, node) => {
  const open = withTaints(
    { ...node, spec: { ...node.spec, unschedulable: undefined } },
    taintsOf(node).filter(({ key }) => key !== UNSCHEDULABLE_TAINT),
  );
  return [{ title: `uncordon ${node.metadata.name}`, cost: COST.slight, editCluster: (cluster) => cluster.put(open) }];
};

const tolerate: Suggest = ({ taint }) => {
  if (!taint || PASSING_TAINT.test(taint.key)) return [];
  const toleration = { key: taint.key, value: taint.value, effect: taint.effect };
  return [
    {
      title: `tolerate the taint ${formatTaint(taint)}`,
      cost: taint.key.startsWith('node-role.kubernetes.io/') ? COST.drastic : COST.fair,
      editSpec: (spec) => ({ ...spec, tolerations: [...(spec.tolerations ?? []), toleration] }),
    },
  ];
};

const widenNodeChoice: Suggest = (_obstacle, pod, node) => {
  const remedies = Object.entries(pod.spec.nodeSelector ?? {})
    .filter(([key, value]) => labelValue(node.metadata.labels, key) !== value)
    .map(
      ([key, value]): Remedy => ({
        title: `take ${key}=${value} out of the nodeSelector`,
        // An image runs on one operating system and, as a rule, one architecture.
        cost: /kubernetes\.io\/(os|arch)$/.test(key) ? COST.drastic : COST.loosening,
        editSpec: (spec) => withValueAt(spec, ['nodeSelector', key], undefined),
      }),
    );
  if (isDaemonPod(pod) || matchesNodeSelector(pod.spec.affinity?.nodeAffinity?.[REQUIRED], node)) return remedies;
  const editSpec = (spec: PodSpec): PodSpec => withValueAt(spec, ['affinity', 'nodeAffinity', REQUIRED], undefined);
  return [...remedies, { title: 'make the node affinity preferred, not required', cost: COST.loosening, editSpec }];
};

const dropHostPorts: Suggest = (_obstacle, { spec }) => {
  const ports = spec.hostNetwork
    ? []
    : spec.containers.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort));
  return ports.map((port) => ({
    title: `give up the hostPort ${port.hostPort}`,
    cost: COST.loosening,
    editSpec: replacing(port, { ...port, hostPort: undefined }),
  }));
};

const askForLess: Suggest = ({ resource = '', missing = 0 }, { spec }) => {
  const requested = podRequests(spec).get(resource) ?? 0;
  const lowered = missing < requested ? lowerRequest(spec, resource, missing) : undefined;
  if (!lowered) return [];
  const cost = COST.slip + (COST.drastic * missing) / requested;
  const editSpec = (current: PodSpec): PodSpec =>
    lowerRequest(current, resource, (podRequests(current).get(resource) ?? 0) - requested + missing)?.spec ?? current;
  return [{ title: lowered.title, cost, editSpec }];
};

const loosenSpread: Suggest = ({ topologyKey }, { spec }) => {
  const isBlocking = (each: SpreadConstraint): boolean =>
    each.topologyKey === topologyKey && each.whenUnsatisfiable === 'DoNotSchedule';
  const constraint = spec.topologySpreadConstraints?.find(isBlocking);
  if (!constraint) return [];
  const setting = (field: keyof SpreadConstraint, value: string | number, cost: number): Remedy => ({
    title: `set ${field}: ${value} on the spread over ${topologyKey}`,
    cost,
    editSpec: (current) => ({
      ...current,
      topologySpreadConstraints: current.topologySpreadConstraints?.map((each) =>
        isBlocking(each) ? { ...each, [field]: value } : each,
      ),
    }),
  });
  return [
    setting('nodeTaintsPolicy', 'Honor', COST.slight),
    ...(constraint.minDomains ? [setting('minDomains', 1, COST.slight)] : []),
    setting('maxSkew', constraint.maxSkew + 1, COST.fair),
    setting('whenUnsatisfiable', 'ScheduleAnyway', COST.loosening),
  ];
};

const preferCompany: Suggest = (_obstacle, { spec }) =>
  (['podAffinity', 'podAntiAffinity'] as const).flatMap((side) =>
    (spec.affinity?.[side]?.[REQUIRED] ?? []).map((term): Remedy => {
      const others = (current: PodSpec): PodAffinityTerm[] =>
        current.affinity?.[side]?.[REQUIRED]?.filter((each) => !isEqual(each, term)) ?? [];
      const rule = `${side === 'podAffinity' ? 'affinity' : 'anti-affinity'} to ${formatSelector(term.labelSelector) || 'other pods'}`;
      return {
        title: `make the ${rule} over ${term.topologyKey} preferred, not required`,
        cost: COST.loosening,
        editSpec: (current) => withValueAt(current, ['affinity', side, REQUIRED], others(current)),
      };
    }),
  );

const openGates: Suggest = () => [
  {
    title: 'remove the scheduling gates',
    cost: COST.slight,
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
export function remediesFor(obstacles: readonly Obstacle[], pod: Pod, node: Node): Remedy[] {
  const remedies = obstacles.flatMap((obstacle) => BY_PLUGIN[obstacle.plugin]?.(obstacle, pod, node) ?? []);
  return [...new Map(remedies.map((remedy) => [remedy.title, remedy])).values()];
}

export function asRemedy({ title, editSpec, relabel }: Correction): Remedy {
  const editCluster = (cluster: Cluster): void => {
    for (const pod of relabel ? podsOfWorkload(cluster.view, relabel.workload) : []) {
      cluster.put(withMetadata(pod, { labels: { ...pod.metadata.labels, ...relabel?.labels } }));
    }
  };
  return { title, cost: COST.slip, editSpec, editCluster };
}
