import type { JsonObject } from '../../kube/json.ts';
import { customResourceDefinitions } from './crds.ts';
import { accessRights } from './rbac.ts';
import { workload } from './workload.ts';

export { customResourceDefinitions };

/** The namespace, and what the chart renders into it, in an order that applies. */
export function installManifests(namespace: string, image: string): JsonObject[] {
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    ...customResourceDefinitions(),
    ...accessRights(namespace),
    ...workload(namespace, image),
  ];
}
