import { listed } from '../../collections/words.ts';
import { DONE, type Outcome, on, RETRY, type Reconciler } from '../../control/reconciler.ts';
import { event, remove, type Writes } from '../../control/writes.ts';
import { controllerOf, keyFor, keyOf } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import { selectsNode } from '../../kube/selectors.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { Job, Pod } from '../../kube/types/index.ts';
import { bringTo, outcomeOf, succeeded } from '../capability.ts';
import type { PolicyContext, Scope } from '../context.ts';
import { endOf } from '../ends.ts';
import { FAILURES_ANNOTATION, hasMark, withAnnotations } from '../marks.ts';
import { governing } from '../matching.ts';
import { isHalfReplaced, replace } from '../pending/replace.ts';
import { differs, onPolicyChange, policiesWith } from '../triggers.ts';
import { barredFrom } from './admit.ts';
import {
  type Failure,
  failedByItself,
  failuresOf,
  placesToAvoid,
  type Retry,
  recordedFailures,
  withFailures,
} from './failures.ts';

export function withoutFailures(job: Job): Job {
  return withAnnotations(job, { [FAILURES_ANNOTATION]: undefined });
}

/** The Job's pods differ from its template only in labels that no policy is likely to select. */
function retryFor(job: Job, pods: readonly Pod[], scope: Scope): Retry | undefined {
  const { metadata, spec } = job.spec.template;
  const sample = pods[0] ?? { ...job, metadata: { ...metadata, name: '', namespace: job.metadata.namespace }, spec };
  return governing('retryElsewhere', sample as Pod, scope)?.spec.retryElsewhere;
}

/** Unscheduled pods that could still land where a sibling has failed, and have somewhere else to go. */
export function waitingForBadNode(
  pods: readonly Pod[],
  retry: Retry,
  failures: readonly Failure[],
  context: PolicyContext,
): Pod[] {
  const { view } = context;
  return pods.filter((pod) => {
    const places = isActive(pod) && !pod.spec.nodeName ? placesToAvoid(pod, retry, failures) : [];
    const barred = places.length > 0 && barredFrom(pod, places, retry, context);
    return barred && view.list('Node').some((node) => selectsNode(pod.spec, node) && !selectsNode(barred.spec, node));
  });
}

function* record(job: Job, retry: Retry, failures: readonly Failure[]): Writes<boolean> {
  const known = new Set(recordedFailures(job, retry).map(({ place }) => place));
  if (!(yield* bringTo(job, withFailures(job, retry, failures)))) return false;
  const added = failures.map(({ place }) => place).filter((place) => !known.has(place));
  if (added.length > 0)
    yield event(job, 'RetryElsewhere', `further attempts of ${job.metadata.name} avoid ${listed(added)}`);
  return true;
}

export const recordFailures: Reconciler<PolicyContext> = {
  name: 'retry-elsewhere',
  triggers: [
    on('Pod', (change, view) => {
      const pod = change.after;
      const controller = pod && controllerOf(pod);
      if (!pod || controller?.kind !== 'Job') return [];
      const hasFailed = failedByItself(pod) && differs(change, failedByItself);
      const isDue = (hasFailed || !change.before) && policiesWith('retryElsewhere', view).length > 0;
      return isDue || isHalfReplaced(pod) ? [keyFor(pod.metadata.namespace, controller.name)] : [];
    }),
    on('Job', ({ key, before, after }) => (!before && hasMark(after, FAILURES_ANNOTATION) ? [key] : [])),
    ...onPolicyChange('retryElsewhere', (view, namespace) => view.list('Job', namespace).map(keyOf)),
  ],
  *reconcile(key, context): Writes<Outcome> {
    const { view } = context;
    const job = view.get('Job', key);
    if (!job) return DONE;
    const pods = view.controlledBy('Pod', job);
    for (const pod of pods.filter(isHalfReplaced)) if (!succeeded(yield remove(pod))) return RETRY;
    const retry = retryFor(job, pods, context);
    if (!retry) return outcomeOf(!hasMark(job, FAILURES_ANNOTATION) || (yield* bringTo(job, withoutFailures(job))));
    const failures = failuresOf(job, retry, view);
    let success = failures.length === 0 || (yield* record(job, retry, failures));
    if (!retry.replacePendingPods || failures.length === 0) return outcomeOf(success);
    // A later pod that may still land there was missed by the webhook, and so would its replacement be.
    const failedAt = pods.filter(failedByItself).reduce((latest, pod) => Math.max(latest, endOf(pod)), 0);
    const older = pods.filter(
      (pod) => !isHalfReplaced(pod) && (parseTimestamp(pod.metadata.creationTimestamp) ?? 0) <= failedAt,
    );
    for (const pod of waitingForBadNode(older, retry, failures, context))
      success = (yield* replace(pod, 'it might start where a sibling has failed')) && success;
    return outcomeOf(success);
  },
};
