import type { View } from '../../control/view.ts';
import { HOSTNAME_LABEL, isNodeReady } from '../../kube/nodes.ts';
import { controllerOf } from '../../kube/objects.ts';
import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import { selectsNode } from '../../kube/selectors.ts';
import { repellingTaint } from '../../kube/taints.ts';
import type { NodeSelectorTerm, Pod } from '../../kube/types/index.ts';
import { nodeName, preferring, requiring, withSpec } from '../affinity.ts';
import type { Scope } from '../context.ts';
import { governing } from '../matching.ts';
import { failuresOf, jobOf, placesToAvoid, type Retry, topologyKeyOf } from './failures.ts';

function awayFrom(places: readonly string[], retry: Retry): NodeSelectorTerm {
  const key = topologyKeyOf(retry);
  if (key === HOSTNAME_LABEL) return { matchFields: places.map((place) => nodeName('NotIn', place)) };
  return { matchExpressions: places.map((place) => ({ key, operator: 'NotIn', values: [place] })) };
}

/** Whether some node could take the pod once it has room: a full node frees up, a small one never grows. */
function hasEligibleNode({ spec }: Pod, view: View): boolean {
  const requests = [...podRequests(spec)];
  return view
    .list('Node')
    .some(
      (node) =>
        isNodeReady(node) &&
        !node.spec?.unschedulable &&
        selectsNode(spec, node) &&
        !repellingTaint(node, spec.tolerations) &&
        requests.every(([resource, amount]) => amount <= amountOf(resource, node.status?.allocatable?.[resource] ?? 0)),
    );
}

/** The pod barred from these places, unless that leaves it no node: affinity cannot be relaxed later. */
export function barredFrom(pod: Pod, places: readonly string[], retry: Retry, view: View): Pod | undefined {
  const barred = requiring(pod, [awayFrom(places, retry)]);
  return hasEligibleNode(barred, view) ? barred : undefined;
}

export function withRetryElsewhere(pod: Pod, scope: Scope): Pod {
  if (controllerOf(pod)?.kind !== 'Job' || pod.spec.nodeName) return pod;
  const retry = governing('retryElsewhere', pod, scope)?.spec.retryElsewhere;
  if (!retry) return pod;
  const { view } = scope;
  const attempt = retry.restartInNewPod ? withSpec(pod, { restartPolicy: 'Never' }) : pod;
  const job = jobOf(pod, view);
  const places = job ? placesToAvoid(pod, retry, failuresOf(job, retry, view)) : [];
  if (places.length === 0) return attempt;
  // With nowhere new left, the place that failed longest ago scores best.
  const preferences = places.map((place, rank) => ({
    weight: Math.ceil(100 / (rank + 1)),
    preference: awayFrom([place], retry),
  }));
  return barredFrom(attempt, places, retry, view) ?? preferring(attempt, preferences);
}
