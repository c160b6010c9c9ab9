import type { KubeObject } from '../kube/types/index.ts';

/** Of the Deployment, Service, ServiceAccount, roles, Lease and webhook configurations: a cluster has one operator. */
export const NAME = 'stowage';
export const SECRET_NAME = 'stowage-webhook';
export const DEFAULT_NAMESPACE = 'stowage-system';
export const WEBHOOK_PORT = 9443;
export const METRICS_PORT = 8080;

/** On what the operator makes for itself. No `instance` label: Argo CD would take it for its own and prune the object. */
export const MANAGED_BY = { 'app.kubernetes.io/managed-by': NAME } as const;

export function isOurs({ metadata }: KubeObject): boolean {
  return Object.entries(MANAGED_BY).every(([key, value]) => metadata.labels?.[key] === value);
}
