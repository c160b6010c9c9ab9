import type { Context } from '../control/reconciler.ts';
import type { Cluster } from '../scheduler/cluster.ts';

/** All that reading policies and undoing them takes. */
export interface Scope extends Context {
  readonly operatorNamespace: string;
}

export interface PolicyContext extends Scope {
  /** A fork of the cluster, free to change. */
  forkCluster(): Cluster;
}
