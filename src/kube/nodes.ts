import { findCondition } from './objects.ts';
import type { Node } from './types/index.ts';

export const HOSTNAME_LABEL = 'kubernetes.io/hostname';
export const ZONE_LABEL = 'topology.kubernetes.io/zone';
export const REGION_LABEL = 'topology.kubernetes.io/region';

/** Our own mark for the nodes of a spot NodeGroup. */
export const SPOT_LABEL = 'stowage.dev/spot';

/** How EKS, Karpenter, GKE, AKS and we mark a node that can be taken away. */
export const SPOT_LABELS: Readonly<Record<string, string>> = {
  'eks.amazonaws.com/capacityType': 'SPOT',
  'karpenter.sh/capacity-type': 'spot',
  'cloud.google.com/gke-spot': 'true',
  'cloud.google.com/gke-preemptible': 'true',
  'kubernetes.azure.com/scalesetpriority': 'spot',
  'node.kubernetes.io/lifecycle': 'spot',
  [SPOT_LABEL]: 'true',
};

export function zoneOf({ metadata: { labels } }: Node): string | undefined {
  return labels?.[ZONE_LABEL] ?? labels?.['failure-domain.beta.kubernetes.io/zone'];
}

export function isSpot(node: Node): boolean {
  return Object.entries(SPOT_LABELS).some(([key, value]) => node.metadata.labels?.[key] === value);
}

/** A Node without conditions is Ready. */
export function isNodeReady(node: Node): boolean {
  return (findCondition(node, 'Ready')?.status ?? 'True') === 'True';
}
