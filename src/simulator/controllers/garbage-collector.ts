import { ownerIdentity } from '../../control/indexes.ts';
import { DONE, type Outcome, on } from '../../control/reconciler.ts';
import { remove, type Writes } from '../../control/writes.ts';
import { type Identity, parseIdentity } from '../../kube/identity.ts';
import { KINDS, type Kind } from '../../kube/kinds.ts';
import { identityOf } from '../../kube/objects.ts';
import type { Controller } from '../world.ts';

/** Deletes what a deleted object leaves behind. The key is the identity and uid of that object. */
export const garbageCollector: Controller = {
  name: 'garbage collector',
  triggers: (Object.keys(KINDS) as Kind[]).map((kind) =>
    on(kind, ({ before, after }) => (before && !after ? [`${before.metadata.uid} ${identityOf(before)}`] : [])),
  ),
  *reconcile(key, { view }): Writes<Outcome> {
    const [uid, identity] = key.split(' ') as [string, Identity];
    const { kind, name } = parseIdentity(identity);
    const orphans =
      kind === 'Namespace'
        ? view.all().filter(({ metadata }) => metadata.namespace === name)
        : view.dependentsOf(identity);
    for (const orphan of orphans) {
      const owned = orphan.metadata.ownerReferences?.some(
        (owner) => owner.uid !== uid && view.find(ownerIdentity(orphan, owner)),
      );
      if (!owned) yield remove(orphan);
    }
    return DONE;
  },
};
