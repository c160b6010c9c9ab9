import type { KubeObject, Pod } from '../kube/types/index.ts';

/** A request to the API server, as data. */
export type Write =
  /** With an empty name and a `generateName`, the server picks the name. */
  | { readonly verb: 'create'; readonly object: KubeObject }
  /** All but the status. Refused with 409 unless the object's resourceVersion is the current one. */
  | { readonly verb: 'update'; readonly object: KubeObject }
  /** The status alone, guarded in the same way. */
  | { readonly verb: 'updateStatus'; readonly object: KubeObject }
  /** Guarded by the object's uid, and with `ifUnchanged` by its resourceVersion too. */
  | {
      readonly verb: 'delete';
      readonly object: KubeObject;
      readonly gracePeriodSeconds?: number;
      readonly ifUnchanged?: boolean;
    }
  /** Through the eviction API: 429 while a budget or a webhook holds it. */
  | { readonly verb: 'evict'; readonly object: Pod }
  /** An Event in a real cluster, a line of the timeline in a simulated one. It never fails. */
  | {
      readonly verb: 'event';
      readonly object: KubeObject;
      readonly reason: string;
      readonly message: string;
      readonly warning?: boolean;
    };

/** What an admission plugin objects to, as data that a fix can be worked out from. */
export type RefusalCause =
  | {
      readonly kind: 'exceeded-quota';
      readonly quota: string;
      /** `name` is a key of the quota's `hard`. */
      readonly excess: readonly { readonly name: string; readonly requested: string; readonly used: string }[];
    }
  | {
      readonly kind: 'unstated-resources';
      readonly unstated: readonly { readonly side: 'requests' | 'limits'; readonly resource: string }[];
    }
  | { readonly kind: 'outside-limit-range' };

export interface Objection {
  /** In the plugin's words, without the object's name. */
  readonly reason: string;
  readonly cause?: RefusalCause;
}

/** `code` is the HTTP status. After a 5xx the write may or may not have been made. */
export interface Refusal extends Partial<Objection> {
  readonly ok: false;
  readonly code: number;
  readonly message: string;
}

export type Reply<T extends KubeObject = KubeObject> = { readonly ok: true; readonly object: T } | Refusal;

/** A step of a reconciler: it yields writes, and is resumed with their replies. */
export type Writes<Result> = Generator<Write, Result, Reply>;

export function refusal(code: number, message: string): Refusal {
  return { ok: false, code, message };
}

export function forbidden(resource: string, name: string | undefined, objection: Objection): Refusal {
  return { ...refusal(403, `${resource} "${name}" is forbidden: ${objection.reason}`), ...objection };
}

export function* create<T extends KubeObject>(object: T): Writes<Reply<T>> {
  return (yield { verb: 'create', object }) as Reply<T>;
}

export function* update<T extends KubeObject>(object: T): Writes<Reply<T>> {
  return (yield { verb: 'update', object }) as Reply<T>;
}

export function* updateStatus<T extends KubeObject>(object: T): Writes<Reply<T>> {
  return (yield { verb: 'updateStatus', object }) as Reply<T>;
}

export function remove(object: KubeObject, gracePeriodSeconds?: number): Write {
  return { verb: 'delete', object, gracePeriodSeconds };
}

export function event(object: KubeObject, reason: string, message: string): Write {
  return { verb: 'event', object, reason, message };
}

export function warning(object: KubeObject, reason: string, message: string): Write {
  return { verb: 'event', object, reason, message, warning: true };
}
