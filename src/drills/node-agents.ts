import { unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import type { View } from '../control/view.ts';
import { identityOf, keyFor } from '../kube/objects.ts';
import { claimNamesOf, daemonNodeOf, isActive } from '../kube/pods.ts';
import { selectsNode } from '../kube/selectors.ts';
import { formatTaint, isTolerated, taintsOf } from '../kube/taints.ts';
import type { KubeObject, Node, Pod, Taint } from '../kube/types/index.ts';
import { isDrainable } from '../simulator/operations/drain.ts';
import { podsOf, podTemplateOf, roleOf } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { nameOf, subjectOf } from './observing/subjects.ts';

/** What a DaemonSet does for the other pods of a node. */
interface Agent {
  /** Continues "without it". */
  readonly loss: string;
  serves(view: View, pod: Pod): boolean;
}

const CSI_SOCKETS = /\/kubelet\/plugins(?:_registry)?(?:\/([^/]+))?\/?$/;
const CNI_FOLDERS = /\/cni\/(net\.d|bin)\/?$/;
const PROXY_IMAGE = /(^|\/)kube-proxy(:|@|$)/;
/** Taints of a node that is starting, failing or leaving. */
const PASSING = /^node\.(cloudprovider\.)?kubernetes\.io\/|ClusterAutoscaler$|^karpenter\.sh\/(disrupt|unregistered)/;

const NETWORK: Agent = { loss: 'they have no network', serves: (_, { spec }) => !spec.hostNetwork };

function driversOf(view: View, pod: Pod): string[] {
  const claimed = claimNamesOf(pod).map((name) => {
    const claim = view.get('PersistentVolumeClaim', keyFor(pod.metadata.namespace, name));
    const volume = view.get('PersistentVolume', claim?.spec.volumeName ?? '');
    return volume?.spec.csi?.driver ?? view.get('StorageClass', claim?.spec.storageClassName ?? '')?.provisioner;
  });
  return [...claimed, ...(pod.spec.volumes ?? []).map(({ csi }) => csi?.driver)].flatMap((driver) => driver ?? []);
}

/** An agent shows what it is by the folders of the node that it mounts. A CSI driver's is mostly named after it. */
function agentIn(workload: KubeObject): Agent | undefined {
  const spec = roleOf(workload) === 'daemon' ? podTemplateOf(workload)?.spec : undefined;
  const paths = spec?.volumes?.flatMap(({ hostPath }) => hostPath?.path ?? []) ?? [];
  if (
    paths.some((path) => CNI_FOLDERS.test(path)) ||
    spec?.containers.some(({ image = '' }) => PROXY_IMAGE.test(image))
  )
    return NETWORK;
  const sockets = paths.flatMap((path) => CSI_SOCKETS.exec(path)?.slice(1) ?? []);
  if (sockets.length === 0) return undefined;
  const driver = sockets.find((folder) => folder?.includes('.'));
  return {
    loss: 'their volumes cannot be mounted',
    serves: (view, pod) => driversOf(view, pod).some((each) => each === (driver ?? each)),
  };
}

/** The tainted nodes that an agent selects and has no pod on, although pods there depend on it. */
export function skippedNodes(view: View, workload: KubeObject): { node: Node; taints: Taint[]; pods: Pod[] }[] {
  const [agent, spec] = [agentIn(workload), podTemplateOf(workload)?.spec];
  if (!agent || !spec) return [];
  const covered = new Set(podsOf(view, workload).filter(isActive).map(daemonNodeOf));
  return view.list('Node').flatMap((node) => {
    const taints = taintsOf(node).filter(
      (taint) =>
        taint.effect !== 'PreferNoSchedule' && !PASSING.test(taint.key) && !isTolerated(taint, spec.tolerations),
    );
    if (taints.length === 0 || covered.has(node.metadata.name) || !selectsNode(spec, node)) return [];
    const pods = view
      .podsOn(node.metadata.name)
      .filter((pod) => isActive(pod) && isDrainable(pod) && agent.serves(view, pod));
    return pods.length > 0 ? { node, taints, pods } : [];
  });
}

export const nodeAgentsDrill: Drill = {
  name: 'node-agents',
  rules: ['daemonset-skips-nodes'],
  concerns: (workload) => agentIn(workload) !== undefined,
  *run(stage): Iterable<Observation> {
    const { view } = stage.world;
    for (const workload of stage.workloads()) {
      const skipped = skippedNodes(view, workload);
      if (skipped.length === 0) continue;
      const dependents = unique(skipped.flatMap(({ pods }) => pods.map((pod) => subjectOf(view, pod))));
      const taints = listed(unique(skipped.flatMap((each) => each.taints.map(formatTaint))));
      yield {
        rule: 'daemonset-skips-nodes',
        severity: 'warning',
        subject: identityOf(workload),
        trial: stage.arrival,
        related: dependents,
        headline: `has no pod on ${listed(skipped.map(({ node }) => node.metadata.name))}`,
        explain: () =>
          `It does not tolerate ${taints}. Pods of ${listed(dependents.map(nameOf))} run there, and without it ${agentIn(workload)?.loss}.`,
      };
    }
  },
};
