import type { ClaimSpec, KubeObject, Quantity } from '../../kube/types/index.ts';

export interface Storage {
  size?: Quantity;
  storageClass?: string;
  pvcTemplate?: ClaimSpec;
}

export interface PostgresCluster extends KubeObject {
  spec: {
    instances?: number;
    imageName?: string;
    enablePDB?: boolean;
    stopDelay?: number;
    storage?: Storage;
    walStorage?: Storage;
    nodeMaintenanceWindow?: { inProgress?: boolean; reusePVC?: boolean };
    affinity?: { enablePodAntiAffinity?: boolean; podAntiAffinityType?: string; topologyKey?: string };
  };
  status?: { currentPrimary?: string };
}

declare module '../../kube/kinds.ts' {
  interface Kinds {
    Cluster: PostgresCluster;
  }
}
