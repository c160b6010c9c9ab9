import { on, type Trigger } from '../control/reconciler.ts';
import type { Change, View } from '../control/view.ts';
import { isEqual } from '../kube/json.ts';
import { isDeleting, type Key } from '../kube/objects.ts';
import type { KubeObject, Node, Pod } from '../kube/types/index.ts';
import { selectsPod } from './matching.ts';
import type { CapabilityName, PlacementPolicy } from './schema.ts';

/** Whether the object came, went, or changed in this part. */
export function differs<T extends KubeObject>({ before, after }: Change<T>, part: (object: T) => unknown): boolean {
  return !before || !after || !isEqual(part(before), part(after));
}

export function versionsOf<T extends KubeObject>({ before, after }: Change<T>): T[] {
  return [before, after].filter((object) => object !== undefined);
}

/** Ignores our own writes to the status. */
export function specDiffers<T extends KubeObject & { spec: unknown }>(change: Change<T>): boolean {
  return differs(change, (object) => [object.spec, object.metadata.uid, isDeleting(object)]);
}

/** Ignores heartbeats. */
export function nodeDiffers(change: Change<Node>): boolean {
  return differs(change, ({ metadata, spec, status }) => [
    metadata.labels,
    metadata.annotations,
    spec,
    status?.allocatable,
  ]);
}

export function policiesWith(name: CapabilityName, view: View): PlacementPolicy[] {
  return view.list('PlacementPolicy').filter(({ spec }) => spec[name]);
}

export function isSelectedFor(name: CapabilityName, pod: Pod, view: View): boolean {
  return policiesWith(name, view).some((policy) => selectsPod(policy, pod, view));
}

/** Wakes `keys` when the pods that a capability applies to may have changed: with a policy, or a namespace's labels. */
export function onPolicyChange(name: CapabilityName, keys: (view: View, namespace?: string) => Key[]): Trigger[] {
  return [
    on('PlacementPolicy', (change, view) =>
      specDiffers(change) && versionsOf(change).some(({ spec }) => spec[name]) ? keys(view) : [],
    ),
    on('Namespace', (change, view) =>
      differs(change, ({ metadata }) => metadata.labels) && policiesWith(name, view).length > 0
        ? keys(view, change.key)
        : [],
    ),
  ];
}
