import type { Context } from '../control/reconciler.ts';
import type { DaemonSet, KubeObject, PodTemplate } from '../kube/types/index.ts';
import type { Cluster } from '../scheduler/cluster.ts';

/** What the administrator chose when installing the operator. */
export interface OperatorSettings {
  readonly operatorNamespace: string;
  /** No policy acts on the pods of these namespaces, even if it names them. */
  readonly excludedNamespaces?: readonly string[];
  /** False turns off the node-selector annotation of namespaces. */
  readonly namespaceNodeSelector?: boolean;
}

/** All that reading policies and undoing them takes. */
export interface Scope extends Context, OperatorSettings {
  /** A cluster-scoped object that goes when the operator is uninstalled, and so can own what must not outlive it. */
  readonly installation?: KubeObject;
}

export interface DaemonRevision {
  readonly hash: string;
  readonly template: PodTemplate;
}

export interface PolicyContext extends Scope {
  /** A fork of the cluster, free to change. */
  forkCluster(): Cluster;
  /** What the DaemonSet's controller makes pods from now. Undefined until it has caught up with the template. */
  latestRevision(daemonSet: DaemonSet): DaemonRevision | undefined;
}
