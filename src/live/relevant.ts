import { AUTOSCALER_GROUPS_ANNOTATION, autoscalerGroups } from '../kube/autoscaler-status.ts';
import { isKind } from '../kube/kinds.ts';
import { controllerOf } from '../kube/objects.ts';
import { recordedFields, withRecordedFields } from '../kube/ownership.ts';
import type { ConfigMap, KubeEvent, KubeObject } from '../kube/types/index.ts';

const PLACEMENT_REASONS = new Set(['FailedScheduling', 'Preempted', 'TriggeredScaleUp', 'NotTriggerScaleUp']);

function isAboutPlacement({ reason = '', source, reportingComponent }: KubeEvent): boolean {
  const component = reportingComponent || source?.component || '';
  return PLACEMENT_REASONS.has(reason) || /scheduler$|cluster-autoscaler|karpenter/.test(component);
}

function withFiguresOnly(status: ConfigMap): ConfigMap {
  const { name, namespace } = status.metadata;
  const annotations = { [AUTOSCALER_GROUPS_ANNOTATION]: JSON.stringify(autoscalerGroups(status)) };
  return { apiVersion: status.apiVersion, kind: status.kind, metadata: { name, namespace, annotations } };
}

/** The object without what no answer needs, or nothing if none needs any of it. */
export function relevantPart(object: KubeObject): KubeObject | undefined {
  if (object.kind === 'ConfigMap') return withFiguresOnly(object);
  if (isKind(object, 'Event')) return isAboutPlacement(object) ? withRecordedFields(object, undefined) : undefined;
  const controller = controllerOf(object);
  // Other controllers keep whatever they like in revisions, such as a virtual machine's boot script.
  if (object.kind === 'ControllerRevision' && controller?.apiVersion !== 'apps/v1') return undefined;
  // Nobody applies a manifest over what a controller makes.
  return withRecordedFields(object, controller ? undefined : recordedFields(object));
}
