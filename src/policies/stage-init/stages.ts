import { nameSuffix } from '../../collections/random.ts';
import type { View } from '../../control/view.ts';
import { findController } from '../../control/workloads.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, keyFor } from '../../kube/objects.ts';
import type { Container, KubeObject, Pod, PodSpec } from '../../kube/types/index.ts';
import { STAGE_GATE, STAGE_LABEL } from '../marks.ts';

export const REVISION_LABEL = 'controller-revision-hash';

export function isGated(pod: Pod): boolean {
  return pod.spec.schedulingGates?.some(({ name }) => name === STAGE_GATE) ?? false;
}

export function isStage(pod: Pod): boolean {
  return pod.metadata.labels?.[STAGE_LABEL] !== undefined && controllerOf(pod)?.kind === 'Pod';
}

export function isSidecar(container: Container): boolean {
  return container.restartPolicy === 'Always';
}

/** The object's controller, and not a later one of the same name. */
export function liveController(object: KubeObject, view: View): KubeObject | undefined {
  const controller = findController(view, object);
  return controller?.metadata.uid === controllerOf(object)?.uid ? controller : undefined;
}

/** The gated pod that a stage pod works for. */
export function mainPodOf(stage: Pod, view: View): Pod | undefined {
  const main = isStage(stage) ? liveController(stage, view) : undefined;
  return main && isKind(main, 'Pod') && isGated(main) ? main : undefined;
}

/** From the uid, so that a repeated create is refused and a later pod of the same name gets its own. */
export function stageName({ metadata }: Pod, attempt: number): string {
  return `${metadata.name.slice(0, 40).replace(/[.-]+$/, '')}-stage-${nameSuffix(metadata.uid ?? '', 5)}-${attempt}`;
}

export function attemptOf(stage: Pod): number {
  return Number(/-(\d{1,9})$/.exec(stage.metadata.name)?.[1] ?? 0);
}

/** The latest attempt last. */
export function stagesOf(main: Pod, view: View): Pod[] {
  return view
    .controlledBy('Pod', main)
    .filter(isStage)
    .sort((a, b) => attemptOf(a) - attemptOf(b));
}

/** Only these make a pod again, whole and at no cost, when a gated one has to be deleted. */
export function canBeStaged(pod: Pod): boolean {
  const controller = controllerOf(pod);
  return controller?.apiVersion === 'apps/v1' && ['ReplicaSet', 'StatefulSet'].includes(controller.kind);
}

/**
 * The spec that the pod was made from. Staged containers are read from here, never from an annotation, which
 * anyone who can edit the pod could fill with a container that no admission check has seen.
 */
export function templateFor(pod: Pod, view: View): PodSpec | undefined {
  const controller = liveController(pod, view);
  if (controller && isKind(controller, 'ReplicaSet')) return controller.spec.template.spec;
  if (!controller || !isKind(controller, 'StatefulSet')) return undefined;
  const name = pod.metadata.labels?.[REVISION_LABEL] ?? '';
  const revision = view.get('ControllerRevision', keyFor(pod.metadata.namespace, name));
  if (revision && liveController(revision, view) === controller) return revision.data?.spec?.template?.spec;
  return name === '' || controller.status?.updateRevision === name ? controller.spec.template.spec : undefined;
}

/** The template's init containers that admission took out of the pod. */
export function takenOut(pod: Pod, template: PodSpec): Container[] {
  return (template.initContainers ?? []).filter(
    ({ name }) => !pod.spec.initContainers?.some((own) => own.name === name),
  );
}
