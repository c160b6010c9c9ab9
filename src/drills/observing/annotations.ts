import { identityOf } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { DO_NOT_DISRUPT, protectionFrom } from '../../simulator/autoscaling/karpenter/blockers.ts';
import { groupOfNode } from '../../simulator/node-groups/nodes.ts';
import type { World } from '../../simulator/world.ts';
import { podTemplateOf, roleOf } from '../../workloads/index.ts';
import type { Observation } from '../drill.ts';
import type { Stage } from '../staging/stage.ts';
import { allPodsOf } from './trouble.ts';

export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
/** Karpenter read these until version 1.0. */
export const RETIRED_ANNOTATIONS = ['karpenter.sh/do-not-evict', 'karpenter.sh/do-not-consolidate'];

function runsUnderKarpenter(world: World, workload: KubeObject): boolean {
  return allPodsOf(world, identityOf(workload)).some(({ spec }) => {
    const node = world.view.get('Node', spec.nodeName ?? '');
    return node && groupOfNode(world, node)?.status?.karpenter;
  });
}

/** Why an annotation that is meant to keep Karpenter from moving the workload's pods does not, if there is one. */
export function whyUnprotected(world: World, workload: KubeObject): string | undefined {
  const annotations = podTemplateOf(workload)?.metadata?.annotations ?? {};
  const value = annotations[DO_NOT_DISRUPT];
  if (value !== undefined) {
    const isUnderstood = value === 'false' || protectionFrom(value) !== undefined;
    return isUnderstood ? undefined : `Karpenter takes only "true" or a duration such as 30m for ${DO_NOT_DISRUPT}.`;
  }
  const retired = RETIRED_ANNOTATIONS.find((key) => annotations[key] === 'true');
  if (retired) return `Karpenter has not read ${retired} since version 1.0. It reads ${DO_NOT_DISRUPT}.`;
  if (roleOf(workload) !== 'bare' && workload.metadata.annotations?.[DO_NOT_DISRUPT] === 'true')
    return `${DO_NOT_DISRUPT} is on the ${workload.kind}, and Karpenter reads it only on pods. It belongs in the pod template.`;
  return annotations[SAFE_TO_EVICT] === 'false' && runsUnderKarpenter(world, workload)
    ? `Its nodes are Karpenter's, and only Cluster Autoscaler reads safe-to-evict. Karpenter reads ${DO_NOT_DISRUPT}.`
    : undefined;
}

export function* annotationFlaws({ world, arrival }: Stage, workload: KubeObject): Iterable<Observation> {
  const why = whyUnprotected(world, workload);
  if (why === undefined) return;
  yield {
    rule: 'ineffective-constraint',
    severity: 'warning',
    subject: identityOf(workload),
    trial: arrival,
    headline: 'has an annotation that does not keep Karpenter from moving it',
    explain: () => why,
  };
}
