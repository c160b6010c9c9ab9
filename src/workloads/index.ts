// The questions that the rest of the engine asks about workloads. workload-kind.ts has the contract, with an example.
import type { View } from '../control/view.ts';
import { findController } from '../control/workloads.ts';
import { changesBetween, type FieldChange } from '../kube/edits.ts';
import { type Identity, kindIn } from '../kube/identity.ts';
import { isJsonObject, valueAt, withValueAt } from '../kube/json.ts';
import type { Kind } from '../kube/kinds.ts';
import { controllerOf, identityOf } from '../kube/objects.ts';
import { selects } from '../kube/selectors.ts';
import type { KubeObject, LabelSelector, Pod, PodTemplate } from '../kube/types/index.ts';
import { WORKLOAD_KINDS, workloadKindNamed, workloadKindOfObject } from './kinds.ts';
import type { Role, WorkloadKind } from './workload-kind.ts';

export { WORKLOAD_KINDS } from './kinds.ts';
export type { Role, Rollout, RolloutLimits, WorkloadKind } from './workload-kind.ts';

/** The kind of an object, or of the object with this identity. Undefined if that is no workload. */
export function workloadKind(workload: KubeObject | Identity | undefined): WorkloadKind | undefined {
  if (workload === undefined) return undefined;
  return typeof workload === 'string' ? workloadKindNamed(kindIn(workload)) : workloadKindOfObject(workload);
}

export function roleOf(workload: KubeObject | Identity | undefined): Role | undefined {
  return workloadKind(workload)?.role;
}

/** Whether its pods are there to serve, and are made again when they go. */
export function isReplicated(workload: KubeObject | Identity | undefined): boolean {
  return roleOf(workload) === 'replicated';
}

/** Whether applying it makes pods. A ReplicaSet that has a controller is only how that controller makes them. */
export function makesPods(object: KubeObject): boolean {
  const kind = workloadKind(object);
  return kind !== undefined && kind.role !== 'bare' && !(kind.kind === 'ReplicaSet' && controllerOf(object));
}

/** Whether findings may name it: it makes pods, and not by way of parts. */
export function controlsPods(object: KubeObject): boolean {
  return makesPods(object) && !workloadKind(object)?.parts;
}

/** The workloads that control pods, kind by kind. */
export function workloadsIn(view: View, namespace?: string): KubeObject[] {
  const known = WORKLOAD_KINDS.flatMap(({ kind, role, parts }) => (role === 'bare' || parts ? [] : kind));
  const foreign = view.kinds().filter((kind) => kind.includes('.'));
  return [...known, ...foreign].flatMap((kind): KubeObject[] =>
    view.list(kind as Kind, namespace).filter(controlsPods),
  );
}

/** Every pod of a workload of any kind, finished and terminating ones too. */
export function podsOf(view: View, workload: KubeObject): Pod[] {
  return workloadKind(workload)?.pods(view, workload) ?? [];
}

/** How many pods it wants at once, if the object says. */
export function wantedReplicas(workload: KubeObject | undefined): number | undefined {
  return workload && workloadKind(workload)?.replicas(workload);
}

/** Its pods as it describes them. Unlike `templateOf`, this also knows the kinds that have no whole template. */
export function podTemplateOf(workload: KubeObject | undefined): PodTemplate | undefined {
  return workload && workloadKind(workload)?.template(workload);
}

/** The object whose template a workload runs: itself, unless it only refers to another. */
export function templateHolderOf(view: View, workload: KubeObject): KubeObject {
  return workloadKind(workload)?.templateHolder?.(view, workload) ?? workload;
}

export function withChanges<T extends KubeObject>(object: T, changes: readonly FieldChange[]): T {
  return changes.reduce((changed, { path, value }) => withValueAt(changed, path, value), object);
}

/** The workload with its pods changed to this template. Undefined if its kind cannot say all of the difference. */
export function withPodTemplate<T extends KubeObject>(workload: T, template: PodTemplate): T | undefined {
  const kind = workloadKind(workload);
  const present = kind?.template(workload);
  if (!kind || !present) return undefined;
  // A kind may keep the members of a map, such as an affinity, in separate places.
  const located = ({ path, value }: FieldChange): (FieldChange | undefined)[] => {
    const field = kind.podField(workload, path);
    if (field) return [{ path: field, value }];
    const before = valueAt(present, path);
    const isMap = isJsonObject(value ?? before) && (before === undefined || value === undefined);
    return isMap ? changesBetween(before ?? {}, value ?? {}, path).flatMap(located) : [undefined];
  };
  const changes = changesBetween(present, template, []).flatMap(located);
  return changes.every((change) => change !== undefined) ? withChanges(workload, changes) : undefined;
}

/** A manifest as the API server would hand it back, if its kind has a webhook that fills things in. */
export function asAdmitted(object: KubeObject): KubeObject {
  return workloadKind(object)?.admit?.(object) ?? object;
}

function ownerOf(view: View, object: KubeObject): KubeObject | undefined {
  let owner = findController(view, object);
  if (!owner && controlsPods(object)) for (const kind of WORKLOAD_KINDS) owner ??= kind.ownerOf?.(view, object);
  return owner;
}

/** The object with this identity and its owners, nearest first. */
export function lineageOf(view: View, identity: Identity): KubeObject[] {
  const lineage: KubeObject[] = [];
  for (let object = view.find(identity); object && !lineage.includes(object); object = ownerOf(view, object))
    lineage.push(object);
  return lineage;
}

/** The identity of the object at the top of a workload's owners: the one that a person wrote, and that a fix edits. */
export function rootOwnerOf(view: View, identity: Identity): Identity {
  const top = lineageOf(view, identity).at(-1);
  return top ? identityOf(top) : identity;
}

/** The workloads that control this object's pods: its parts, or else itself. */
export function partsOf(view: View, workload: KubeObject): KubeObject[] {
  return workloadKind(workload)?.parts?.(view, workload) ?? [workload];
}

/** The one workload that stands for this object in a step or a question: its newest part, or else itself. */
export function currentPart(view: View, workload: KubeObject): KubeObject {
  return partsOf(view, workload).at(-1) ?? workload;
}

/** The workload that does the job of this part of `owner` now. A change to a Knative Service makes a new Deployment. */
export function successorOf(view: View, owner: Identity, part: Identity): Identity {
  const object = view.find(owner);
  const newest = object && workloadKind(object)?.hasRevisions ? partsOf(view, object).at(-1) : undefined;
  return newest ? identityOf(newest) : part;
}

/** Whether any pod has these labels, or would have when a workload that is idle now runs. */
export function selectsAnyPod(view: View, namespace: string, selector: LabelSelector | undefined): boolean {
  return (
    view.selectPods(namespace, selector).length > 0 ||
    workloadsIn(view, namespace).some((workload) => selects(selector, podTemplateOf(workload)?.metadata?.labels))
  );
}
