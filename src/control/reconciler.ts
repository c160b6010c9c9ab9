import type { Kind, Kinds } from '../kube/kinds.ts';
import { controllerOf, type Key, keyFor } from '../kube/objects.ts';
import type { Pod } from '../kube/types/index.ts';
import type { Change, View } from './view.ts';
import type { Writes } from './writes.ts';

export interface Context {
  readonly view: View;
  /** Milliseconds since 1970, on the real or the virtual clock. */
  readonly now: number;
}

/** When to run again for this key, besides on a trigger. It replaces the timer of the run before. */
export type Outcome =
  | { readonly next: 'never' }
  | { readonly next: 'at'; readonly at: number }
  /** After a failure, with growing back-off. The simulator parks it until something changes. */
  | { readonly next: 'retry' }
  /** On a fixed beat. The simulator parks it until something changes, or until `orAt`. */
  | { readonly next: 'poll'; readonly every: number; readonly orAt?: number };

export const DONE: Outcome = { next: 'never' };
export const RETRY: Outcome = { next: 'retry' };

/** Run again at this time; at infinity, never. */
export function wakeAt(at: number): Outcome {
  return Number.isFinite(at) ? { next: 'at', at } : DONE;
}

/** Which keys a change to one kind wakes. The view already holds the change. */
export interface Trigger {
  readonly kind: Kind;
  /** Set if `keys` gives none unless the object has, or had, a controller of this kind. It may then be left unasked. */
  readonly controlledBy?: string | undefined;
  keys(change: Change, view: View): readonly Key[];
}

/**
 * Brings one key's objects closer to what is wanted. It does no I/O and keeps no state between runs, and it may
 * be stopped at any write: what must survive goes on the objects.
 */
export interface Reconciler<C extends Context = Context> {
  readonly name: string;
  readonly triggers: readonly Trigger[];
  reconcile(key: Key, context: C): Writes<Outcome>;
}

export function on<K extends Kind>(kind: K, keys: (change: Change<Kinds[K]>, view: View) => readonly Key[]): Trigger {
  return { kind, keys } as Trigger;
}

/** For changes to the pods of one kind of controller; `keys` must give none for any other pod. */
export function onPodsOf(controlledBy: string, keys: (change: Change<Pod>, view: View) => readonly Key[]): Trigger {
  return { kind: 'Pod', controlledBy, keys } as Trigger;
}

/** Wakes the changed object's own key. */
export function onSelf(kind: Kind): Trigger {
  return { kind, keys: ({ key }) => [key] };
}

/** Wakes the changed object's controller, before and after, if that is of the namespaced kind `owner`. */
export function onControlled(kind: Kind, owner: string): Trigger {
  return {
    kind,
    controlledBy: owner,
    keys({ before, after }): Key[] {
      const keys: Key[] = [];
      for (const object of before?.metadata.ownerReferences === after?.metadata.ownerReferences
        ? [after]
        : [before, after]) {
        const controller = object && controllerOf(object);
        if (object && controller?.kind === owner) keys.push(keyFor(object.metadata.namespace, controller.name));
      }
      return keys;
    },
  };
}
