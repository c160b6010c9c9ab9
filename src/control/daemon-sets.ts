import { memoize } from '../collections/lists.ts';
import { controllerOf } from '../kube/objects.ts';
import { selectsNode } from '../kube/selectors.ts';
import { NOT_READY_TAINT, repellingTaint, UNREACHABLE_TAINT, UNSCHEDULABLE_TAINT } from '../kube/taints.ts';
import type { DaemonSet, Node, Pod, PodSpec, Toleration } from '../kube/types/index.ts';
import type { View } from './view.ts';

/** A daemon's pod stays through whatever is wrong with its node. */
export const daemonTolerations = memoize((spec: PodSpec): Toleration[] => {
  const pressures = [
    'disk-pressure',
    'memory-pressure',
    'pid-pressure',
    ...(spec.hostNetwork ? ['network-unavailable'] : []),
  ];
  const added = [
    ...[NOT_READY_TAINT, UNREACHABLE_TAINT].map((key) => ({ key, operator: 'Exists', effect: 'NoExecute' })),
    ...[...pressures.map((name) => `node.kubernetes.io/${name}`), UNSCHEDULABLE_TAINT].map((key) => ({
      key,
      operator: 'Exists',
      effect: 'NoSchedule',
    })),
  ];
  const own =
    spec.tolerations?.filter((mine) => !added.some(({ key, effect }) => key === mine.key && effect === mine.effect)) ??
    [];
  return [...own, ...added];
});

export function selectsForDaemon({ spec: { template } }: DaemonSet, node: Node): boolean {
  return (template.spec.nodeName || node.metadata.name) === node.metadata.name && selectsNode(template.spec, node);
}

export function shouldRunOn(set: DaemonSet, node: Node): boolean {
  return selectsForDaemon(set, node) && !repellingTaint(node, daemonTolerations(set.spec.template.spec));
}

/** The spec of a DaemonSet's pod for one node. It goes through the scheduler, tied to the node by affinity. */
export function daemonSpec(spec: PodSpec, node: string): PodSpec {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  const nodeAffinity = {
    ...spec.affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return { ...spec, affinity: { ...spec.affinity, nodeAffinity }, tolerations: daemonTolerations(spec) };
}

export function daemonPodsOn(view: View, set: DaemonSet, node: string): Pod[] {
  const { name, namespace } = set.metadata;
  return view
    .lookup('Pod', 'daemon', node)
    .filter((pod) => pod.metadata.namespace === namespace && controllerOf(pod)?.name === name);
}
