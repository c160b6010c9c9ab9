import { DONE, type Outcome, on, RETRY } from '../../control/reconciler.ts';
import { create, remove, update, type Writes, warning } from '../../control/writes.ts';
import type { Identity } from '../../kube/identity.ts';
import { isKind, type Kind, kindOf } from '../../kube/kinds.ts';
import { controllerOf, controllerReference, identityOf, referenceTo, withMetadata } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import { selects } from '../../kube/selectors.ts';
import type { KubeObject, ReplicaSet } from '../../kube/types/index.ts';
import { customResourceOf } from '../../workloads/kinds.ts';
import { CREATE_FAILURES } from '../controllers/pod-control.ts';
import { Slot } from '../memory.ts';
import type { Controller, World } from '../world.ts';
import { rebase } from './rebase.ts';

/** What each custom resource made when it was last looked at, by its uid. */
const MADE = new Slot<readonly KubeObject[]>();

function madeBy({ view }: World, owner: KubeObject): KubeObject[] | undefined {
  const own = { namespace: owner.metadata.namespace, ownerReferences: [controllerReference(owner)] };
  return customResourceOf(owner)
    ?.makes?.(view, owner)
    .map((object) => withMetadata(object, own));
}

/** The pods that an operator keeps by itself in a running cluster go to the ReplicaSet that stands for it here. */
function* handOver({ view }: World, owner: KubeObject, replicaSet: ReplicaSet): Writes<void> {
  for (const pod of view.controlledBy('Pod', owner))
    if (isActive(pod) && selects(replicaSet.spec.selector, pod.metadata.labels))
      yield* update(withMetadata(pod, { ownerReferences: [controllerReference(replicaSet)] }));
}

/** What an operator that was at work before time 0 is taken to have made. Nothing is added to it. */
function alreadyMade({ view }: World, owner: KubeObject, wanted: readonly KubeObject[]): readonly KubeObject[] {
  const isItsOwn = (object: KubeObject | undefined): boolean =>
    object !== undefined && (controllerOf(object)?.uid ?? owner.metadata.uid) === owner.metadata.uid;
  const isRunning =
    view.controlledBy('Pod', owner).length > 0 ||
    wanted.some((object) => kindOf(object) !== 'PersistentVolumeClaim' && isItsOwn(view.current(object)));
  return isRunning ? wanted.filter((object) => kindOf(object) !== 'ReplicaSet') : [];
}

/** False if the API server refused it. */
function* make(world: World, owner: KubeObject, object: KubeObject): Writes<boolean> {
  const reply = yield* create(object);
  if (reply.ok && isKind(reply.object, 'ReplicaSet')) yield* handOver(world, owner, reply.object);
  if (reply.ok) return true;
  world.memory(CREATE_FAILURES).set(identityOf(object), reply);
  yield warning(owner, 'FailedCreate', `${referenceTo(owner)} cannot create ${referenceTo(object)}: ${reply.message}`);
  return false;
}

/** Keeps what the custom resources of these kinds make. The key is a resource's identity. */
export function ownerController(kinds: readonly string[], reads: readonly (readonly [Kind, string])[]): Controller {
  return {
    name: 'operators',
    triggers: [
      ...kinds.map((kind) => on(kind as Kind, ({ after }) => (after ? [identityOf(after)] : []))),
      ...reads.map(([read, reader]) =>
        on(read, ({ before, after }, view) =>
          view.list(reader as Kind, (after ?? before)?.metadata.namespace).map(identityOf),
        ),
      ),
    ],
    *reconcile(identity: Identity, world): Writes<Outcome> {
      const { view } = world;
      const owner = view.find(identity);
      const wanted = owner && madeBy(world, owner);
      if (!owner || !wanted) return DONE;
      const { uid = '' } = owner.metadata;
      const earlier = world.memory(MADE).get(uid) ?? alreadyMade(world, owner, wanted);
      const before = new Map(earlier.map((object) => [identityOf(object), object]));
      const made: KubeObject[] = [];
      for (const object of wanted) {
        const [real, last] = [view.current(object), before.get(identityOf(object))];
        before.delete(identityOf(object));
        const changed = real && rebase(real, last ?? (kindOf(real) === 'PersistentVolumeClaim' ? object : {}), object);
        if (changed && changed !== real) yield* update(changed);
        if (real || last || (yield* make(world, owner, object))) made.push(object);
      }
      // Operators leave claims behind, as a StatefulSet does.
      for (const gone of before.values()) if (kindOf(gone) !== 'PersistentVolumeClaim') yield remove(gone);
      world.memory(MADE).set(uid, made);
      return made.length < wanted.length ? RETRY : DONE;
    },
  };
}
