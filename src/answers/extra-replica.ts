import { InputError } from '../kube/errors.ts';
import { isKind } from '../kube/kinds.ts';
import { controllerReference, identityOf, keyFor, referenceTo, withMetadata } from '../kube/objects.ts';
import { claimNameOf, claimNamesOf, isActive, templateOf } from '../kube/pods.ts';
import type { KubeObject, PersistentVolumeClaim, Pod } from '../kube/types/index.ts';
import { podFromTemplate } from '../simulator/controllers/pod-control.ts';
import { revisionsOf } from '../simulator/controllers/revisions.ts';
import { statefulPod } from '../simulator/controllers/stateful-set.ts';
import { templateFor } from '../simulator/custom/pod-sets.ts';
import type { World } from '../simulator/world.ts';
import { generationsOf } from '../workloads/deployment/generations.ts';
import { currentPart, podTemplateOf, templateHolderOf, workloadKind } from '../workloads/index.ts';
import type { Member } from '../workloads/workload-kind.ts';

interface Replica {
  readonly pod: Pod;
  readonly claims: readonly PersistentVolumeClaim[];
}

/** The workload whose pods stand for this one's: for a Knative Service, the Deployment of its latest revision. */
export function podOwner({ view }: World, workload: KubeObject): KubeObject {
  return currentPart(view, workload);
}

/** Where a controller does not say what its next pod is, that is taken to be like its last, with disks of its own. */
function likeSibling({ view }: World, set: KubeObject, name: string): Member | undefined {
  const sibling = view.controlledBy('Pod', set).findLast(isActive);
  if (!sibling) return undefined;
  const renamed = (claim: string): string => claim.replace(sibling.metadata.name, name);
  const claims = claimNamesOf(sibling).flatMap((claim) => {
    const spec = view.get('PersistentVolumeClaim', keyFor(set.metadata.namespace, claim))?.spec;
    return spec && renamed(claim) !== claim ? { name: renamed(claim), spec: { ...spec, volumeName: undefined } } : [];
  });
  const volumes = sibling.spec.volumes?.map((volume) => {
    const claimName = volume.persistentVolumeClaim?.claimName;
    return claimName ? { ...volume, persistentVolumeClaim: { claimName: renamed(claimName) } } : volume;
  });
  return { template: templateFor({ ...sibling, spec: { ...sibling.spec, volumes } }), claims };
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
  const podSet = workloadKind(workload)?.podSet;
  const member = podSet && (podSet.member(workload, name) ?? likeSibling(world, workload, name));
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
