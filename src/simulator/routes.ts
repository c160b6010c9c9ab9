import type { Trigger } from '../control/reconciler.ts';
import type { Change } from '../control/view.ts';
import { controllerOf } from '../kube/objects.ts';

export interface Route {
  /** By its place in the list. */
  readonly controller: number;
  readonly keys: Trigger['keys'];
}

const ANY_CONTROLLER = '*';

/** Finds the triggers that a change may set off. */
export class Routes {
  /** By the kind of the object, and that of its controller. */
  private readonly known = new Map<string, Map<string | undefined, readonly Route[]>>();

  constructor(private readonly controllers: readonly { readonly triggers: readonly Trigger[] }[]) {}

  of({ kind, before, after }: Change): readonly Route[] {
    const object = after ?? before;
    const isAdopted = before && after && before.metadata.ownerReferences !== after.metadata.ownerReferences;
    const owner = isAdopted ? ANY_CONTROLLER : object && controllerOf(object)?.kind;
    return this.known.get(kind)?.get(owner) ?? this.find(kind, owner);
  }

  private find(kind: string, owner: string | undefined): readonly Route[] {
    const applies = (trigger: Trigger): boolean =>
      trigger.kind === kind && (owner === ANY_CONTROLLER || (trigger.controlledBy ?? owner) === owner);
    const routes = this.controllers.flatMap(({ triggers }, controller) =>
      triggers.filter(applies).map(({ keys }) => ({ controller, keys })),
    );
    this.known.set(kind, (this.known.get(kind) ?? new Map()).set(owner, routes));
    return routes;
  }
}
