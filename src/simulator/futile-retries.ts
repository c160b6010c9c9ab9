import { Table } from '../collections/table.ts';
import type { Change } from '../control/view.ts';
import { keyOf } from '../kube/objects.ts';
import { taintsOf } from '../kube/taints.ts';
import type { Node, Pod, PodSpec } from '../kube/types/index.ts';
import { allocatableOf } from '../scheduler/cache/snapshot.ts';
import type { Cluster, Decision } from '../scheduler/cluster.ts';
import { DEVICE_KINDS } from '../scheduler/plugins/dynamic-resources.ts';

const OTHER_KINDS = new Set([...DEVICE_KINDS, 'KubeSchedulerConfiguration']);

/** False if the node has only gone, or been cordoned or tainted, or has reported on itself. */
function mayTakeMore({ before, after }: Change<Node>): boolean {
  if (!before || !after) return after !== undefined;
  return (
    before.metadata.labels !== after.metadata.labels ||
    allocatableOf(before) !== allocatableOf(after) ||
    Boolean(before.spec?.unschedulable && !after.spec?.unschedulable) ||
    taintsOf(before).some((taint) => !taintsOf(after).includes(taint))
  );
}

/**
 * The Pending pods that every node refuses for what that node is. Most real clusters have a few, and kube-scheduler tries
 * them again whenever any pod goes. Until a node or a device changes, such a retry can alter nothing but the counts in the pod's
 * message, so a trial that nobody reads gives it the earlier answer.
 */
export class FutileRetries {
  constructor(private refusals = new Table<{ readonly spec: PodSpec; readonly decision: Decision }>()) {}

  fork(): FutileRetries {
    return new FutileRetries(this.refusals.fork());
  }

  /** What the scheduler decides, or for such a pod what it decided before. */
  decide(cluster: Cluster, pod: Pod): Decision {
    const known = this.refusals.get(keyOf(pod));
    if (known?.spec === pod.spec) return known.decision;
    const decision = cluster.decide(pod);
    if (!decision.fits && !pod.status?.nominatedNodeName && cluster.isHopeless(pod))
      this.refusals.set(keyOf(pod), { spec: pod.spec, decision });
    return decision;
  }

  observe(change: Change): void {
    const mayHelp = change.kind === 'Node' ? mayTakeMore(change as Change<Node>) : OTHER_KINDS.has(change.kind);
    if (mayHelp) this.refusals = new Table();
  }
}
