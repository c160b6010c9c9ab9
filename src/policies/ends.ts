import { parseTimestamp } from '../kube/time.ts';
import type { Pod } from '../kube/types/index.ts';

/** When a finished pod ended: the last thing that is known to have happened to it. */
export function endOf({ metadata, status }: Pod): number {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const times = [
    metadata.creationTimestamp,
    ...(status?.conditions ?? []).map(({ lastTransitionTime }) => lastTransitionTime),
    ...containers.map(({ state }) => state?.terminated?.finishedAt),
  ];
  return Math.max(...times.map((time) => parseTimestamp(time) ?? 0));
}
