import { listed } from '../../collections/words.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, identityOf } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { flagOf, unflaggedFields } from '../../workloads/knative/config.ts';
import { deploymentsOf } from '../../workloads/knative/revisions.ts';
import { CREATE_FAILURES } from '../controllers/pod-control.ts';
import type { World } from '../world.ts';

/** What is assumed of a Knative Service, or why it has no pods. */
export function knativeGap(object: KubeObject, world: World): string | undefined {
  if (!isKind(object, 'KnativeService')) return undefined;
  const refusal = world.memory(CREATE_FAILURES).get(identityOf(object));
  if (refusal) return `it gets no new pods: ${refusal.message}`;
  const latest = deploymentsOf(world.view, object).at(-1);
  if (latest && controllerOf(latest)?.kind !== object.kind)
    return latest.spec.replicas === 0 ? 'it is scaled to zero, so none of its pods is placed' : undefined;
  const fields = unflaggedFields(world.view, object);
  return fields.length > 0
    ? `Knative refuses ${listed(fields)} unless config-features enables ${listed(fields.map(flagOf))}; that ConfigMap is not in the input, so it is assumed to`
    : undefined;
}
