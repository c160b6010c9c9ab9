import { workloadName } from '../control/workloads.ts';
import { answersFor } from '../drills/observing/subjects.ts';
import type { Identity } from '../kube/identity.ts';
import type { Inputs } from '../kube/inputs.ts';
import { identityOf } from '../kube/objects.ts';
import { templateOf } from '../kube/pods.ts';
import type { KubeObject, Labels } from '../kube/types/index.ts';
import { CREATE_FAILURES } from '../simulator/controllers/pod-control.ts';
import type { World } from '../simulator/world.ts';
import { isReplicated } from '../workloads/index.ts';
import { isInScope, type Scope } from './scope.ts';

/** A workload, or a pod of its own, for which the API server refuses to create a pod. */
export interface RefusedPod {
  readonly namespace: string;
  readonly workload: string;
  readonly message: string;
}

export function refusedPods(world: World, { applied }: Inputs, scope: Scope = {}): RefusedPod[] {
  const { view } = world;
  const failures = world.memory(CREATE_FAILURES);
  const given = new Map<Identity, KubeObject>(
    failures.size > 0 ? applied.map((object) => [identityOf(object), object]) : [],
  );
  const refused = failures.keys().flatMap((identity) => {
    const object = view.find(identity) ?? given.get(identity);
    return object ? { object, message: failures.get(identity)?.message ?? '' } : [];
  });
  const podLabels = (object: KubeObject): Labels | undefined => templateOf(object)?.metadata?.labels;
  return refused
    .filter(({ object }) => isInScope(scope, object.metadata.namespace, podLabels(object)))
    .map(({ object, message }) => {
      const workload = isReplicated(object) ? answersFor(view, object) : object;
      return { ...workloadName(identityOf(workload)), message };
    });
}
