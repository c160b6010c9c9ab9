import { budgetStatus } from '../../control/budgets.ts';
import type { View } from '../../control/view.ts';
import { controllerOf } from '../../kube/objects.ts';
import { TEMPLATE_HASH_LABEL } from '../../kube/pods.ts';
import type { IntOrString, Pod } from '../../kube/types/index.ts';
import type { Decline } from '../capability.ts';
import { claimOf, isSingleNode } from '../claims.ts';
import { deploymentOf } from './detachment.ts';

function isZero(limit: IntOrString | undefined): boolean {
  return limit === 0 || limit === '0%';
}

function budgetProblem(pod: Pod, replicas: number, view: View): Decline | undefined {
  const [budget, second] = view.selecting('PodDisruptionBudget', pod);
  if (second) return { reason: 'Budget', message: 'The API server evicts no pod that has two disruption budgets.' };
  if (!budget) return undefined;
  const { maxUnavailable, minAvailable } = budget.spec;
  // Kubernetes documents both as the way to forbid evictions, whatever the number of pods.
  if (isZero(maxUnavailable) || minAvailable === '100%')
    return { reason: 'Budget', message: `The budget ${budget.metadata.name} forbids every eviction.` };
  const { desiredHealthy, expectedPods } = budgetStatus(view, budget);
  const message = `The budget ${budget.metadata.name} would refuse the eviction even with a replacement.`;
  return desiredHealthy > Math.max(expectedPods, replicas) ? { reason: 'Budget', message } : undefined;
}

/** Why a replacement cannot run beside this pod. Its eviction is then an ordinary one. */
export function reasonNotToHold(pod: Pod, view: View): Decline | undefined {
  const deployment = controllerOf(pod)?.kind === 'ReplicaSet' ? deploymentOf(pod, view) : undefined;
  if (!deployment || pod.metadata.labels?.[TEMPLATE_HASH_LABEL] === undefined)
    return { reason: 'NoDeployment', message: "Only a Deployment's pod can have its replacement started first." };
  if (deployment.spec.strategy?.type === 'Recreate')
    return { reason: 'Recreate', message: 'The Recreate strategy asks that old and new pods never run together.' };
  if (isZero(deployment.spec.strategy?.rollingUpdate?.maxSurge))
    return { reason: 'NoSurge', message: 'With maxSurge: 0 the Deployment asks that no pod beyond its replicas run.' };
  const exclusive = pod.spec.volumes?.find((volume) => {
    const claim = volume.persistentVolumeClaim && claimOf(pod, volume, view);
    return claim && isSingleNode(claim);
  });
  if (exclusive)
    return { reason: 'ReadWriteOnce', message: `The volume ${exclusive.name} cannot serve two pods on two nodes.` };
  const service = view.selecting('Service', pod).find(({ spec }) => spec?.selector?.[TEMPLATE_HASH_LABEL]);
  if (service) {
    const message = `The Service ${service.metadata.name} selects on ${TEMPLATE_HASH_LABEL}, and would lose the pod at once.`;
    return { reason: 'ServiceSelectsHash', message };
  }
  return budgetProblem(pod, deployment.spec.replicas ?? 1, view);
}
