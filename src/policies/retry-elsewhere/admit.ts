import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { controllerOf } from '../../kube/objects.ts';
import type { NodeSelectorTerm, Pod } from '../../kube/types/index.ts';
import { nodeName, preferring, requiring, withSpec } from '../affinity.ts';
import type { PolicyContext } from '../context.ts';
import { freeNodeFor } from '../fit.ts';
import { governing } from '../matching.ts';
import { failuresOf, jobOf, placesToAvoid, type Retry, topologyKeyOf } from './failures.ts';

function awayFrom(places: readonly string[], retry: Retry): NodeSelectorTerm {
  const key = topologyKeyOf(retry);
  if (key === HOSTNAME_LABEL) return { matchFields: places.map((place) => nodeName('NotIn', place)) };
  return { matchExpressions: places.map((place) => ({ key, operator: 'NotIn', values: [place] })) };
}

/**
 * The pod barred from these places, if the scheduler would then still find it a node. `replacePendingPods` asks that
 * pods wait for their siblings' room rather than take the bad node's, so with it that room counts as free.
 */
export function barredFrom(pod: Pod, places: readonly string[], retry: Retry, context: PolicyContext): Pod | undefined {
  const barred = requiring(withSpec(pod, { nodeName: undefined }), [awayFrom(places, retry)]);
  const cluster = context.forkCluster();
  const job = retry.replacePendingPods ? jobOf(pod, context.view) : undefined;
  for (const sibling of job ? context.view.controlledBy('Pod', job) : []) cluster.remove(sibling);
  return freeNodeFor(barred, cluster) === undefined ? undefined : barred;
}

export function withRetryElsewhere(pod: Pod, context: PolicyContext): Pod {
  if (controllerOf(pod)?.kind !== 'Job' || pod.spec.nodeName) return pod;
  const retry = governing('retryElsewhere', pod, context)?.spec.retryElsewhere;
  if (!retry) return pod;
  const { view } = context;
  const attempt = retry.restartInNewPod ? withSpec(pod, { restartPolicy: 'Never' }) : pod;
  const job = jobOf(pod, view);
  const places = job ? placesToAvoid(pod, retry, failuresOf(job, retry, view)) : [];
  if (places.length === 0) return attempt;
  // With nowhere new left, the place that failed longest ago scores best.
  const preferences = places.map((place, rank) => ({
    weight: Math.ceil(100 / (rank + 1)),
    preference: awayFrom([place], retry),
  }));
  return barredFrom(attempt, places, retry, context) ?? preferring(attempt, preferences);
}
