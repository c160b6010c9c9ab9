import { create, remove, update, updateStatus } from '../../control/writes.ts';
import { applyOver } from '../../kube/apply.ts';
import { withDefaults } from '../../kube/defaults.ts';
import type { Identity } from '../../kube/identity.ts';
import { isEqual } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { identityOf, referenceTo } from '../../kube/objects.ts';
import { declaredFields, withRecordedFields } from '../../kube/ownership.ts';
import type { KubeObject, Node, Pod } from '../../kube/types/index.ts';
import { CREATE_FAILURES } from '../controllers/pod-control.ts';
import { Slot } from '../memory.ts';
import { initialNodes } from '../node-groups/nodes.ts';
import type { World } from '../world.ts';
import { isMadeAnew, noteScaleDown, REFUSED_CHANGES, refusedField } from './refusals.ts';

/** Under the empty key, the salt of the snapshot that the world was loaded from. */
export const SALT = new Slot<string>();
/** The manifest that was last applied for each object, which tells the next which fields it has taken out. */
const LAST_APPLIED = new Slot<KubeObject, Identity>();

function createAnew(world: World, object: KubeObject): void {
  // The API server drops the status that a manifest brings, but a Node is all status.
  const reply = world.perform(
    create(object.kind === 'Node' || !('status' in object) ? object : { ...object, status: undefined }),
  );
  if (reply.ok) world.memory(CREATE_FAILURES).delete(identityOf(object));
  if (!reply.ok) {
    world.memory(CREATE_FAILURES).set(identityOf(object), reply);
    world.emit(object, 'FailedCreate', `${referenceTo(object)} is refused: ${reply.message}`, true);
  } else if (isKind(object, 'NodeGroup')) {
    for (const node of initialNodes(object)) world.perform(create(node));
  }
}

/** Deletes the object of this name, if there is one, and creates this one. */
export function replaceObject(world: World, object: KubeObject): void {
  const existing = world.view.current(object);
  if (existing) world.write(remove(existing, 0));
  world.reconcile();
  createAnew(world, object);
}

function meaningOf({ metadata, ...rest }: KubeObject): object {
  return { ...rest, labels: metadata.labels };
}

/** As `kubectl apply`. True if anything changed, or would have but for a refusal. */
export function applyObject(world: World, object: KubeObject): boolean {
  const identity = identityOf(object);
  const existing = world.view.current(object);
  const previous = existing && world.memory(LAST_APPLIED).get(identity);
  world.memory(LAST_APPLIED).set(identity, object);
  world.memory(REFUSED_CHANGES).delete(identity);
  if (!existing) {
    createAnew(world, object);
    return true;
  }
  const owned = previous ? withRecordedFields(existing, declaredFields(previous)) : existing;
  const salt = world.memory(SALT).get('');
  const merged = applyOver(owned, object, salt);
  const field = refusedField(existing, object, merged, salt);
  if (field && isMadeAnew(existing, object)) {
    replaceObject(world, object);
    return true;
  }
  if (field) {
    if (previous) world.memory(LAST_APPLIED).set(identity, previous);
    else world.memory(LAST_APPLIED).delete(identity);
    world.memory(REFUSED_CHANGES).set(identity, field);
    world.emit(
      object,
      'ApplyRefused',
      `${referenceTo(object)} is refused: its ${field.join('.')} cannot be changed`,
      true,
    );
    return true;
  }
  noteScaleDown(world, existing, object, merged);
  // What may change in a pod's spec, such as an image, does not move it.
  const reply = world.perform(update(object.kind === 'Pod' ? { ...merged, spec: (existing as Pod).spec } : merged));
  const size = object.kind === 'Node' ? withDefaults(object as Node).status : undefined;
  if (reply.ok && size)
    world.perform(updateStatus({ ...reply.object, status: { ...(existing as Node).status, ...size } }));
  return !isEqual(meaningOf(world.view.current(object) ?? existing), meaningOf(existing));
}

export function prune(world: World, object: KubeObject): void {
  world.emit(object, 'Pruned', `${referenceTo(object)} is pruned`);
  world.write(remove(object));
}
