import type { View } from '../../control/view.ts';
import { podsOfWorkload, workloadIdentity } from '../../control/workloads.ts';
import { valueAt } from '../../kube/json.ts';
import { isActive } from '../../kube/pods.ts';
import type { Pod, Toleration } from '../../kube/types/index.ts';
import { nodeName, preferring } from '../affinity.ts';
import { GUARD_TAINT } from '../marks.ts';
import { tolerating } from '../place/admit.ts';

export const GUARD_TOLERATION: Toleration = { key: GUARD_TAINT, operator: 'Exists', effect: 'NoSchedule' };

/** Lets the pod onto guarded nodes. A single replica's successor prefers the node that was cleared for it. */
export function besideGuarded(pod: Pod, view: View): Pod {
  const tolerant = tolerating(pod, [GUARD_TOLERATION]);
  const workload = workloadIdentity(view, pod);
  if (valueAt(view.find(workload), ['spec', 'replicas']) !== 1) return tolerant;
  const node = podsOfWorkload(view, workload).find((other) => isActive(other) && other.spec.nodeName)?.spec.nodeName;
  return node ? preferring(tolerant, [{ weight: 100, preference: { matchFields: [nodeName('In', node)] } }]) : tolerant;
}
