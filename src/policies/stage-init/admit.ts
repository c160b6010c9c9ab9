import { validatePod } from '../../control/admission/index.ts';
import { type Reply, refusal } from '../../control/writes.ts';
import { namespaceOf } from '../../kube/objects.ts';
import { hasLabels } from '../../kube/selectors.ts';
import type { Pod } from '../../kube/types/index.ts';
import { withSpec } from '../affinity.ts';
import type { Decline } from '../capability.ts';
import type { PolicyContext, Scope } from '../context.ts';
import { outOfPool } from '../dedicated-nodes/admit.ts';
import { isStranger, opensPool } from '../dedicated-nodes/pools.ts';
import { ifItFits } from '../fit.ts';
import { STAGE_GATE, STAGE_LABEL } from '../marks.ts';
import { enforcedWith, governing, policiesFor } from '../matching.ts';
import { namedIn, reasonNotToStage, type StageSettings } from './contract.ts';
import { stagePod } from './stage-pod.ts';
import { attemptOf, canBeStaged, isGated, mainPodOf, stageName, templateFor } from './stages.ts';

export function reasonNotToGate(pod: Pod, stage: StageSettings, { view }: Scope): Decline | undefined {
  if (!canBeStaged(pod))
    return { reason: 'UnsupportedOwner', message: 'Only the pods of StatefulSets and Deployments are staged.' };
  // The cache may not hold the controller yet. The reconciler checks again, and has the pod made anew if need be.
  const template = templateFor(pod, view);
  if (template?.nodeName) return { reason: 'NamesItsNode', message: 'A pod with a nodeName cannot be gated.' };
  return reasonNotToStage(pod, pod.spec, stage, view) ?? (template && reasonNotToStage(pod, template, stage, view));
}

function gated(pod: Pod, stage: StageSettings): Pod {
  const moved = namedIn(pod.spec, stage);
  const staying = pod.spec.initContainers?.filter((container) => !moved.includes(container));
  return withSpec(pod, {
    initContainers: staying?.length ? staying : undefined,
    schedulingGates: [...(pod.spec.schedulingGates ?? []), { name: STAGE_GATE }],
  });
}

/** A quota must hold the waiting pod and its stage at once, which is more than the whole pod needs. */
export function quotaProblem(pod: Pod, stage: StageSettings, context: PolicyContext): Decline | undefined {
  if (context.view.list('ResourceQuota', namespaceOf(pod)).length === 0) return undefined;
  const cluster = context.forkCluster();
  cluster.put(gated(pod, stage));
  const refused = validatePod(stagePod(pod, pod.spec, stage, 1), cluster.view);
  return refused && { reason: 'Quota', message: `It runs whole, as its stage would be refused: ${refused.message}` };
}

/** Takes the heavy init containers out, and holds the pod back until they have run elsewhere. */
export function withStageGate(pod: Pod, context: PolicyContext): Pod {
  const stage = governing('stageInit', pod, context)?.spec.stageInit;
  if (!stage || isGated(pod) || pod.spec.nodeName || reasonNotToGate(pod, stage, context)) return pod;
  return (quotaProblem(pod, stage, context) && ifItFits(pod, context)) ?? gated(pod, stage);
}

/**
 * A stage pod is spared the policies, so the label alone proves nothing. A pod passes only with the placement that
 * its main pod's stage would get anyway. If the cache lags behind a real one, the reconciler tries again.
 */
export function admitStage(pod: Pod, scope: Scope): Reply<Pod> {
  const { view } = scope;
  const main = mainPodOf(pod, view);
  const stage = main && governing('stageInit', main, scope)?.spec.stageInit;
  const isGenuine =
    stage &&
    pod.metadata.name === stageName(main, attemptOf(pod)) &&
    !pod.spec.nodeName &&
    hasLabels(pod.spec.nodeSelector, stage.nodeSelector) &&
    pod.spec.runtimeClassName === main.spec.runtimeClassName &&
    policiesFor(main, scope).every(({ spec }) =>
      Object.keys(spec.place?.annotations ?? {}).every(
        (key) => pod.metadata.annotations?.[key] === main.metadata.annotations?.[key],
      ),
    );
  if (!isGenuine) return refusal(403, `the label ${STAGE_LABEL} is for the stage pods that the Stowage operator makes`);
  const closed = enforcedWith(view, 'dedicatedNodes').filter(
    (pool) =>
      opensPool(pod.spec.tolerations, pool, view) &&
      !opensPool(stage.tolerations, pool, view) &&
      isStranger(main, pool, scope),
  );
  return { ok: true, object: closed.reduce(outOfPool, pod) };
}
