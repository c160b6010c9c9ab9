import { keyFor } from '../kube/objects.ts';
import { claimNameOf } from '../kube/pods.ts';
import type { Pod, Volume } from '../kube/types/index.ts';
import type { Cluster, Decision } from '../scheduler/cluster.ts';
import { withSpec } from './affinity.ts';
import type { PolicyContext } from './context.ts';
import { HEADROOM_LABEL } from './marks.ts';

/** The pod as the scheduler will see it, once its gates have lifted and the claims of its ephemeral volumes are made. */
export function whenReleased(pod: Pod, cluster: Cluster): Pod {
  const isUnmade = (volume: Volume): boolean =>
    volume.ephemeral !== undefined &&
    !cluster.view.get('PersistentVolumeClaim', keyFor(pod.metadata.namespace, claimNameOf(pod, volume) ?? ''));
  const volumes = pod.spec.volumes?.filter((volume) => !isUnmade(volume));
  return withSpec(pod, { volumes, schedulingGates: undefined });
}

export function decisionFor(pod: Pod, cluster: Cluster): Decision {
  return cluster.decide(whenReleased(pod, cluster));
}

/** The nodes that the scheduler would choose from, by preemption if need be. None if the pod would stay Pending. */
export function nodesFor(pod: Pod, cluster: Cluster): readonly string[] {
  const decision = decisionFor(pod, cluster);
  if (decision.fits) return decision.best;
  return decision.preemption ? [decision.preemption.node] : [];
}

export function canRun(pod: Pod, cluster: Cluster): boolean {
  return nodesFor(pod, cluster).length > 0;
}

/** The node that would take the pod now at nobody's cost. Headroom's placeholders are there to be preempted. */
export function freeNodeFor(pod: Pod, cluster: Cluster): string | undefined {
  const decision = decisionFor(pod, cluster);
  if (decision.fits) return decision.best[0];
  const isFree = decision.preemption?.victims.every(({ metadata }) => metadata.labels?.[HEADROOM_LABEL]);
  return isFree ? decision.preemption?.node : undefined;
}

/** A pod's affinity can never be relaxed, so a restriction that no policy asked for by name must pass this first. */
export function ifItFits(restricted: Pod, context: PolicyContext): Pod | undefined {
  return freeNodeFor(restricted, context.forkCluster()) === undefined ? undefined : restricted;
}
