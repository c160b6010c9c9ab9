import type { View } from '../../control/view.ts';
import { controllerOf } from '../../kube/objects.ts';
import { NOT_READY_TAINT, tolerates, UNREACHABLE_TAINT } from '../../kube/taints.ts';
import type { Job, Pod, Toleration } from '../../kube/types/index.ts';
import { withSpec } from '../affinity.ts';
import type { Decline } from '../capability.ts';
import type { Scope } from '../context.ts';
import { FAILOVER_ANNOTATION, hasMark, readMark, withAnnotations } from '../marks.ts';
import { governing, type PolicyWith } from '../matching.ts';
import { jobOf } from '../retry-elsewhere/failures.ts';

const DEAD_NODE_TAINTS = [NOT_READY_TAINT, UNREACHABLE_TAINT];
const DEFAULT_SECONDS = 30;
/** The limit that the API server gives a pod which names none. */
const KUBERNETES_SECONDS = 300;

export function secondsOf({ spec }: PolicyWith<'failover'>): number {
  return spec.failover.tolerationSeconds ?? DEFAULT_SECONDS;
}

/** The first toleration that matches sets the limit: null for none, and 0 with no toleration at all. */
function limitOf(pod: Pod, key: string): number | null {
  const first = pod.spec.tolerations?.find((toleration) => tolerates(toleration, { key, effect: 'NoExecute' }));
  return first ? (first.tolerationSeconds ?? null) : 0;
}

/** Only retimes, reorders and adds, which is all that the API server allows on a running pod. */
function withLimit(pod: Pod, key: string, seconds: number | null): Pod {
  if (limitOf(pod, key) === seconds) return pod;
  const own = pod.spec.tolerations ?? [];
  const isForKey = (toleration: Toleration): boolean => toleration.key === key && toleration.effect === 'NoExecute';
  const forKey = own.some(isForKey) ? own.filter(isForKey) : [{ key, operator: 'Exists', effect: 'NoExecute' }];
  const retimed = forKey.map((toleration) => ({ ...toleration, tolerationSeconds: seconds ?? undefined }));
  return withSpec(pod, { tolerations: [...retimed, ...own.filter((toleration) => !isForKey(toleration))] });
}

export function withoutFailover(pod: Pod): Pod {
  if (!hasMark(pod, FAILOVER_ANNOTATION)) return pod;
  const former = readMark(pod, FAILOVER_ANNOTATION);
  const restored = DEAD_NODE_TAINTS.reduce((result, key) => {
    const seconds = former[key];
    return seconds === null || Number.isSafeInteger(seconds)
      ? withLimit(result, key, seconds as number | null)
      : result;
  }, pod);
  return withAnnotations(restored, { [FAILOVER_ANNOTATION]: undefined });
}

/** Whether the Job starts a pod again, uncounted, after an eviction. */
function ignoresDisruptions(job: Job | undefined): boolean {
  const [first] = job?.spec.podFailurePolicy?.rules ?? [];
  return first?.action === 'Ignore' && Boolean(first.onPodConditions?.some(({ type }) => type === 'DisruptionTarget'));
}

/** Why an earlier eviction could only hurt this pod, which would have outlived a short outage of its node. */
export function reasonNotToHurry(pod: Pod, view: View): Decline | undefined {
  const kind = controllerOf(pod)?.kind;
  if (!kind || kind === 'Pod')
    return { reason: 'NoController', message: 'Nothing would make the pod again elsewhere.' };
  if (kind === 'DaemonSet') return { reason: 'DaemonSet', message: 'Its pods have no other node to go to.' };
  if (kind === 'StatefulSet') {
    const message =
      'Its pod is replaced only once the node is deleted or marked out of service, however soon it is evicted.';
    return { reason: 'StatefulSet', message };
  }
  if (kind !== 'Job' || ignoresDisruptions(jobOf(pod, view))) return undefined;
  const message =
    'An eviction would count as a failure. Start its podFailurePolicy with a rule that ignores DisruptionTarget.';
  return { reason: 'Job', message };
}

/** Whether the pod's author asked that it stay on a dead node, in either of the two ways in which a node can be dead. */
export function staysForEver(pod: Pod): boolean {
  return DEAD_NODE_TAINTS.some((key) => limitOf(withoutFailover(pod), key) === null);
}

/** The policy replaces the default limit, and otherwise only ever shortens one that the pod has. */
function wantedLimit(own: number | null, seconds: number): number | null {
  if (own === null) return null;
  return own === KUBERNETES_SECONDS ? seconds : Math.min(own, seconds);
}

export function withFailover(pod: Pod, scope: Scope): Pod {
  const policy = governing('failover', pod, scope);
  const own = withoutFailover(pod);
  if (!policy || reasonNotToHurry(pod, scope.view)) return own;
  const limits = DEAD_NODE_TAINTS.map((key) => ({ key, former: limitOf(own, key) }));
  if (limits.every(({ former }) => wantedLimit(former, secondsOf(policy)) === former)) return own;
  const retimed = limits.reduce(
    (result, { key, former }) => withLimit(result, key, wantedLimit(former, secondsOf(policy))),
    pod,
  );
  const mark = JSON.stringify(Object.fromEntries(limits.map(({ key, former }) => [key, former])));
  return withAnnotations(retimed, { [FAILOVER_ANNOTATION]: mark });
}
