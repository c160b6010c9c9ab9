import { unique } from '../collections/lists.ts';
import { ownerIdentity } from '../control/indexes.ts';
import type { View } from '../control/view.ts';
import { isKind } from '../kube/kinds.ts';
import { identityOf, namespaceOf } from '../kube/objects.ts';
import { templateOf } from '../kube/pods.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { deploymentsOf } from '../simulator/knative/revisions.ts';
import { dependentsOf, needsOf } from './dependencies.ts';
import type { Stage } from './stage.ts';
import { subjectOf } from './subjects.ts';

function workloadsIn(view: View, namespace: string | undefined): string[] {
  return (['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'] as const).flatMap((kind) =>
    view.list(kind, namespace).map(identityOf),
  );
}

/** The workloads on which an object bears. One that belongs to no namespace may bear on all. */
export function bearsOn(view: View, object: KubeObject): string[] {
  if (isKind(object, 'KnativeService')) return deploymentsOf(view, object).map(identityOf);
  if (templateOf(object)) return [];
  if (isKind(object, 'PodDisruptionBudget'))
    return view.selectPods(namespaceOf(object), object.spec.selector).map((pod) => subjectOf(view, pod));
  if (isKind(object, 'HorizontalPodAutoscaler'))
    return [ownerIdentity(object, { apiVersion: 'apps/v1', ...object.spec.scaleTargetRef })];
  if (['Service', 'ConfigMap'].includes(object.kind)) return [];
  return workloadsIn(view, object.metadata.namespace);
}

/** The identities of what the stage's change altered, bears on or disturbed, with what needs those and what they need. */
export function reachOf({ changed, arrival, world: { view } }: Stage): string[] {
  const direct = unique([
    ...changed.flatMap((object) => [identityOf(object), ...bearsOn(view, object)]),
    ...arrival.log.touched(),
  ]);
  return unique([
    ...direct,
    ...direct.flatMap((identity) => [...dependentsOf(view, identity), ...needsOf(view, identity)]),
  ]);
}
