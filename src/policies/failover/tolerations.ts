import { isDaemonPod } from '../../kube/pods.ts';
import { NOT_READY_TAINT, tolerates, UNREACHABLE_TAINT } from '../../kube/taints.ts';
import type { Pod, Toleration } from '../../kube/types/index.ts';
import { withSpec } from '../affinity.ts';
import type { Scope } from '../context.ts';
import { FAILOVER_ANNOTATION, hasMark, readMark, withAnnotations } from '../marks.ts';
import { governing, type PolicyWith } from '../matching.ts';

const DEAD_NODE_TAINTS = [NOT_READY_TAINT, UNREACHABLE_TAINT];
const DEFAULT_SECONDS = 30;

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

/** A DaemonSet's pod has no other node to go to, so it keeps its tolerations without a limit. */
export function withFailover(pod: Pod, scope: Scope): Pod {
  const policy = isDaemonPod(pod) ? undefined : governing('failover', pod, scope);
  if (!policy) return withoutFailover(pod);
  const retimed = DEAD_NODE_TAINTS.reduce((result, key) => withLimit(result, key, secondsOf(policy)), pod);
  if (retimed === pod || hasMark(pod, FAILOVER_ANNOTATION)) return retimed;
  const former = Object.fromEntries(DEAD_NODE_TAINTS.map((key) => [key, limitOf(pod, key)]));
  return withAnnotations(retimed, { [FAILOVER_ANNOTATION]: JSON.stringify(former) });
}
