import { InputError } from '../kube/errors.ts';
import { isKind } from '../kube/kinds.ts';
import { controllerReference, identityOf, referenceTo, withMetadata } from '../kube/objects.ts';
import { claimNameOf, templateOf } from '../kube/pods.ts';
import type { KubeObject, PersistentVolumeClaim, Pod } from '../kube/types/index.ts';
import { podFromTemplate } from '../simulator/controllers/pod-control.ts';
import { revisionsOf } from '../simulator/controllers/revisions.ts';
import { statefulPod } from '../simulator/controllers/stateful-set.ts';
import type { World } from '../simulator/world.ts';
import { generationsOf } from '../workloads/deployment/generations.ts';
import { currentPart, podTemplateOf, templateHolderOf, workloadKind } from '../workloads/index.ts';

interface Replica {
  readonly pod: Pod;
  readonly claims: readonly PersistentVolumeClaim[];
}

/** The workload whose pods stand for this one's: for a Knative Service, the Deployment of its latest revision. */
export function podOwner({ view }: World, workload: KubeObject): KubeObject {
  return currentPart(view, workload);
}

function replicaOf(world: World, workload: KubeObject, index: number): Replica {
  if (isKind(workload, 'StatefulSet')) {
    const { replicas = 1, ordinals } = workload.spec;
    return statefulPod(workload, (ordinals?.start ?? 0) + replicas + index, revisionsOf(world, workload).latest);
  }
  const name = `${workload.metadata.name}-extra-${index + 1}`;
  if (isKind(workload, 'Pod')) {
    return {
      pod: {
        ...withMetadata(workload, { name, uid: undefined }),
        spec: { ...workload.spec, nodeName: undefined },
        status: undefined,
      },
      claims: [],
    };
  }
  // A ReplicaSet's pods carry its hash, and are spread by its selector.
  const owner = (isKind(workload, 'Deployment') && generationsOf(world.view, workload).current) || workload;
  const member = workloadKind(workload)?.podSet?.member(workload, name);
  const template = member?.template ?? podTemplateOf(templateHolderOf(world.view, owner)) ?? templateOf(owner);
  if (!template)
    throw new InputError({ message: `${referenceTo(workload)} has no pod template`, object: identityOf(workload) });
  const claims = (member?.claims ?? []).map(({ name: claim, spec }) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: claim, namespace: workload.metadata.namespace },
    spec,
  }));
  return { pod: podFromTemplate(owner, template, { name }), claims };
}

function ephemeralClaims(pod: Pod): PersistentVolumeClaim[] {
  return (pod.spec.volumes ?? []).flatMap((volume) => {
    const template = volume.ephemeral?.volumeClaimTemplate;
    if (!template) return [];
    const metadata = {
      name: claimNameOf(pod, volume) ?? '',
      namespace: pod.metadata.namespace,
      ownerReferences: [controllerReference(pod)],
    };
    return {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { ...template.metadata, ...metadata },
      spec: template.spec,
    };
  });
}

/**
 * Imagines the workload's next replica, or with `index` a later one, as its controller would make it. The pod is not
 * stored, so no controller takes it for a surplus; its claims are, so the world must be a fork.
 */
export function extraReplica(world: World, workload: KubeObject, index = 0): Pod {
  const { pod, claims } = replicaOf(world, workload, index);
  const wanted = [...claims, ...ephemeralClaims(pod)].filter((claim) => !world.view.find(identityOf(claim)));
  for (const claim of wanted) world.write({ verb: 'create', object: claim });
  if (wanted.length > 0) world.reconcile();
  return pod;
}
