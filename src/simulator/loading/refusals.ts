import { autoscalerOf } from '../../control/workloads.ts';
import { applyOver } from '../../kube/apply.ts';
import type { Identity } from '../../kube/identity.ts';
import { type Path, valueAt } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { identityOf } from '../../kube/objects.ts';
import { withRecordedFields } from '../../kube/ownership.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { changedImmutableField } from '../../workloads/immutable.ts';
import { wantedReplicas, workloadKind } from '../../workloads/index.ts';
import { finishOf } from '../batch/job.ts';
import { Slot } from '../memory.ts';
import type { World } from '../world.ts';

/** The immutable field for which the last apply of an object was refused, by the object's identity. */
export const REFUSED_CHANGES = new Slot<Path, Identity>();

export interface ScaleDown {
  readonly from: number;
  readonly to: number;
  /** `removed`: the manifest no longer gives a count. `reset`: it gives one, although an autoscaler has raised that. */
  readonly cause: 'removed' | 'reset';
}

/** The workloads that lost replicas to their last apply without being meant to, by identity. */
export const ACCIDENTAL_SCALE_DOWNS = new Slot<ScaleDown, Identity>();

/** Admission adds much to a pod, so only what the manifest states is compared, but for the fields that may change. */
function statedOver(existing: Pod, manifest: Pod, salt: string | undefined): Pod {
  const { spec } = applyOver(withRecordedFields(existing, {}), manifest, salt) as Pod;
  const { tolerations, activeDeadlineSeconds, schedulingGates, affinity } = existing.spec;
  const [containers = [], initContainers] = (['containers', 'initContainers'] as const).map((list) =>
    spec[list]?.map((container) => ({
      ...container,
      image: existing.spec[list]?.find(({ name }) => name === container.name)?.image,
    })),
  );
  const merged = manifest.spec.affinity && affinity ? affinity : spec.affinity;
  return {
    ...existing,
    spec: {
      ...spec,
      containers,
      initContainers,
      tolerations,
      activeDeadlineSeconds,
      schedulingGates,
      affinity: merged,
    },
  };
}

/** The field that keeps the API server from taking `merged`, which is what applying the manifest makes of `existing`. */
export function refusedField(
  existing: KubeObject,
  manifest: KubeObject,
  merged: KubeObject,
  salt: string | undefined,
): Path | undefined {
  const isPod = isKind(existing, 'Pod') && isKind(manifest, 'Pod');
  return changedImmutableField(existing, isPod ? statedOver(existing, manifest, salt) : merged);
}

/** Whether Argo CD or Flux is told to delete what it cannot change, or a finished Job is about to delete itself. */
export function isMadeAnew(existing: KubeObject, { metadata: { annotations = {}, labels } }: KubeObject): boolean {
  const fluxForce = 'kustomize.toolkit.fluxcd.io/force';
  return (
    /\bForce=true\b/.test(annotations['argocd.argoproj.io/sync-options'] ?? '') ||
    /^enabled$/i.test(annotations[fluxForce] ?? labels?.[fluxForce] ?? '') ||
    (isKind(existing, 'Job') && existing.spec.ttlSecondsAfterFinished !== undefined && finishOf(existing) !== undefined)
  );
}

/** A manifest that lowers its own count means to, unless that count is an autoscaler's to set. */
export function noteScaleDown(world: World, existing: KubeObject, manifest: KubeObject, merged: KubeObject): void {
  const { replicasField, role } = workloadKind(existing) ?? {};
  if (!replicasField || role !== 'replicated') return;
  const identity = identityOf(existing);
  const [from = 0, to = 0] = [wantedReplicas(existing), wantedReplicas(merged)];
  const isStated = valueAt(manifest, replicasField) !== undefined;
  // Zero replicas switch an HPA off, which is how a workload is stopped on purpose.
  if (to < from && (!isStated || (to > 0 && autoscalerOf(world.view, identity))))
    world.memory(ACCIDENTAL_SCALE_DOWNS).set(identity, { from, to, cause: isStated ? 'reset' : 'removed' });
  else world.memory(ACCIDENTAL_SCALE_DOWNS).delete(identity);
}
