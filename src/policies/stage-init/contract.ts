import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { findController, workloadIdentity } from '../../control/workloads.ts';
import { valueAt } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { namespaceOf, referenceTo } from '../../kube/objects.ts';
import { selects } from '../../kube/selectors.ts';
import type { Container, KubeObject, Pod, PodSpec, Volume } from '../../kube/types/index.ts';
import type { Decline } from '../capability.ts';
import { claimOf, isSingleNode } from '../claims.ts';
import { withLabels } from '../marks.ts';
import type { Settings } from '../schema.ts';
import { isSidecar } from './stages.ts';
import { isNodeLocal } from './volumes.ts';

export type StageSettings = Settings<'stageInit'>;

export function namedIn(spec: PodSpec, stage: StageSettings): Container[] {
  return (spec.initContainers ?? []).filter(({ name }) => stage.containers.includes(name));
}

/** The moved containers and all that start before them. */
export function leadingRun(spec: PodSpec, stage: StageSettings): Container[] {
  const all = spec.initContainers ?? [];
  return all.slice(0, all.findLastIndex(({ name }) => stage.containers.includes(name)) + 1);
}

export function uses({ volumeMounts = [], volumeDevices = [] }: Container, volume: Volume): boolean {
  return [...volumeMounts, ...volumeDevices].some(({ name }) => name === volume.name);
}

function orderProblem(spec: PodSpec, stage: StageSettings): Decline | undefined {
  const moved = namedIn(spec, stage);
  if (moved.length === 0)
    return { reason: 'NoSuchContainer', message: `It has no init container ${listed(stage.containers, 3, 'or')}.` };
  const sidecar = moved.find(isSidecar);
  if (sidecar) return { reason: 'Sidecar', message: `${sidecar.name} is a sidecar, which must run beside the pod.` };
  const ahead = leadingRun(spec, stage).find((container) => !moved.includes(container) && !isSidecar(container));
  return ahead && { reason: 'NotLeading', message: `${ahead.name} comes first, and would run after the stage.` };
}

function scratchProblem(spec: PodSpec, stage: StageSettings): Decline | undefined {
  const moved = namedIn(spec, stage);
  const staying = [...(spec.initContainers ?? []), ...spec.containers].filter((other) => !moved.includes(other));
  const lost = spec.volumes?.find(
    (volume) =>
      (volume.emptyDir || volume.hostPath) &&
      moved.some(({ volumeMounts }) => volumeMounts?.some(({ name, readOnly }) => name === volume.name && !readOnly)) &&
      staying.some((container) => uses(container, volume)),
  );
  return lost && { reason: 'LocalOutput', message: `What it writes to ${lost.name} would stay on the stage's node.` };
}

function volumeProblem(pod: Pod, spec: PodSpec, stage: StageSettings, view: View): Decline | undefined {
  const workload = view.find(workloadIdentity(view, pod));
  const overlaps = workload && isKind(workload, 'Deployment') && workload.spec.strategy?.type !== 'Recreate';
  for (const volume of pod.spec.volumes ?? []) {
    if (!namedIn(spec, stage).some((container) => uses(container, volume))) continue;
    const claim = claimOf(pod, volume, view);
    if (claim && isNodeLocal(claim, view))
      return { reason: 'LocalVolume', message: `The volume ${volume.name} would be tied to the stage's node.` };
    if (claim && overlaps && !volume.ephemeral && isSingleNode(claim)) {
      const message = `In a rolling update the stage would wait for ${volume.name} behind the old pod. Use the Recreate strategy.`;
      return { reason: 'RollingUpdate', message };
    }
  }
  return undefined;
}

/** A stage pod that a selector matches becomes an endpoint, breaks a budget, or displaces a real pod. */
function labelProblem(pod: Pod, { labels }: StageSettings, view: View): Decline | undefined {
  if (!labels) return undefined;
  const stagePod = withLabels({ ...pod, metadata: { name: '', namespace: namespaceOf(pod) } }, labels);
  const controller = findController(view, pod);
  const [selecting]: KubeObject[] = [
    ...view.selecting('Service', stagePod),
    ...view.selecting('PodDisruptionBudget', stagePod),
    ...(controller && selects(valueAt(controller, ['spec', 'selector']) ?? undefined, labels) ? [controller] : []),
  ];
  return selecting && { reason: 'SelectedLabels', message: `${referenceTo(selecting)} selects the stage's labels.` };
}

/** Why the init containers of `spec`, the pod's own or its template's, cannot run apart from the pod. */
export function reasonNotToStage(pod: Pod, spec: PodSpec, stage: StageSettings, view: View): Decline | undefined {
  return (
    orderProblem(spec, stage) ??
    scratchProblem(spec, stage) ??
    volumeProblem(pod, spec, stage, view) ??
    labelProblem(pod, stage, view)
  );
}
