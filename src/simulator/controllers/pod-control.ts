import type { View } from '../../control/view.ts';
import { create, type Refusal, type Reply, update, type Writes, warning } from '../../control/writes.ts';
import type { Identity } from '../../kube/identity.ts';
import { controllerOf, controllerReference, identityOf, namespaceOf, withMetadata } from '../../kube/objects.ts';
import { readySince } from '../../kube/pods.ts';
import { SECOND } from '../../kube/time.ts';
import type { KubeObject, LabelSelector, ObjectMeta, Pod, PodTemplate } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import type { World } from '../world.ts';

/** Why the API server refused a controller's last pod, by the controller's identity. */
export const CREATE_FAILURES = new Slot<Refusal, Identity>();

/** The pod that `owner` would make next. It shares the template's parts, which lets the scheduler see that siblings are alike. */
export function podFromTemplate(owner: KubeObject, template: PodTemplate, metadata: Partial<ObjectMeta> = {}): Pod {
  const { labels, annotations } = template.metadata ?? {};
  const { name, namespace } = owner.metadata;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: '',
      generateName: `${name}-`,
      namespace,
      labels,
      annotations,
      ownerReferences: [controllerReference(owner)],
      ...metadata,
    },
    spec: template.spec,
  };
}

/** Creates a pod, or what must be there before one, and notes a refusal against the owner. */
export function* createFor<T extends KubeObject>(world: World, owner: KubeObject, object: T): Writes<Reply<T>> {
  const reply = yield* create(object);
  const failures = world.memory(CREATE_FAILURES);
  if (reply.ok) {
    if (failures.size > 0) failures.delete(identityOf(owner));
  } else if (failures.get(identityOf(owner))?.message !== reply.message) {
    failures.set(identityOf(owner), reply);
    yield warning(
      owner,
      'FailedCreate',
      `${owner.metadata.name} cannot create a ${object.kind === 'Pod' ? 'pod' : object.kind}: ${reply.message}`,
    );
  }
  return reply;
}

/** When the pod counts as available: after `minReadySeconds` of being Ready. Infinity while it is not Ready. */
export function availableAt(pod: Pod, minReadySeconds = 0): number {
  return (readySince(pod) ?? Number.POSITIVE_INFINITY) + minReadySeconds * SECOND;
}

/** The next instant at which one of the pods turns available; infinity if none will by itself. */
export function nextAvailability(pods: readonly Pod[], minReadySeconds: number | undefined, now: number): number {
  let next = Number.POSITIVE_INFINITY;
  if (!minReadySeconds) return next;
  for (const pod of pods) {
    const at = availableAt(pod, minReadySeconds);
    if (at > now && at < next) next = at;
  }
  return next;
}

export function* adopt(owner: KubeObject, candidates: readonly KubeObject[]): Writes<void> {
  for (const orphan of candidates.filter((candidate) => !controllerOf(candidate))) {
    yield* update(
      withMetadata(orphan, {
        ownerReferences: [...(orphan.metadata.ownerReferences ?? []), controllerReference(owner)],
      }),
    );
  }
}

/** A new controller takes over the ownerless pods that it selects. */
export function* adoptPods(
  view: View,
  owner: KubeObject & { spec: { selector?: LabelSelector }; status?: object },
  belongs: (pod: Pod) => boolean = () => true,
): Writes<void> {
  if (!owner.status) yield* adopt(owner, view.selectPods(namespaceOf(owner), owner.spec.selector).filter(belongs));
}
