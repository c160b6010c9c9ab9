import { findCondition } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types/index.ts';
import { hasMark, PENDING_ANNOTATION, readMark, withAnnotations } from '../marks.ts';

/** What we note on a pod while the scheduler can find it no node. */
export interface PendingMark {
  /** The policy without which it would run, and the capability of that policy that is in its way. */
  readonly policy?: string;
  readonly capability?: string;
  /** A hash of the policies that restricted it. When they change, the pod is out of date and is made again. */
  readonly restrictions?: string;
}

export function isUnschedulable(pod: Pod): boolean {
  return !pod.spec.nodeName && isActive(pod) && findCondition(pod, 'PodScheduled')?.reason === 'Unschedulable';
}

/** In the scheduler's words. */
export function whyPending(pod: Pod): string {
  return findCondition(pod, 'PodScheduled')?.message ?? '';
}

export function pendingMarkOf(pod: Pod): PendingMark {
  if (!hasMark(pod, PENDING_ANNOTATION) || !isUnschedulable(pod)) return {};
  const entries = Object.entries(readMark(pod, PENDING_ANNOTATION));
  return Object.fromEntries(entries.filter(([, value]) => typeof value === 'string'));
}

export function withPendingMark(pod: Pod, mark: PendingMark): Pod {
  const text = mark.policy || mark.restrictions ? JSON.stringify(mark) : undefined;
  return text === pod.metadata.annotations?.[PENDING_ANNOTATION]
    ? pod
    : withAnnotations(pod, { [PENDING_ANNOTATION]: text });
}
