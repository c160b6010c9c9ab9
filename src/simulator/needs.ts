import { memoize } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { type Identity, identityFor } from '../kube/identity.ts';
import type { NotModelled } from '../kube/inputs.ts';
import { kindFromAlias } from '../kube/kinds.ts';
import { identityOf, keyFor, referenceTo } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { currentPart, isReplicated, lineageOf, workloadsIn } from '../workloads/index.ts';

/** Lists, as `[NAMESPACE/]KIND/NAME` with commas, the workloads without which this one cannot serve. */
const NEEDS_ANNOTATION = 'stowage.dev/needs';

interface Need {
  readonly dependent: KubeObject;
  readonly reference: string;
  readonly needed: KubeObject | undefined;
}

function resolve(view: View, reference: string, ownNamespace: string | undefined): KubeObject | undefined {
  const [name = '', alias = '', namespace = ownNamespace] = reference.split('/').reverse();
  const object = view.find(identityFor(kindFromAlias(alias) ?? '', keyFor(namespace, name)));
  return object && currentPart(view, object);
}

const needsIn = memoize((view: View): Need[] =>
  workloadsIn(view)
    .filter(isReplicated)
    .flatMap((dependent) => {
      const references = lineageOf(view, identityOf(dependent)).flatMap(
        ({ metadata }) => metadata.annotations?.[NEEDS_ANNOTATION]?.split(/[\s,]+/) ?? [],
      );
      return references
        .filter(Boolean)
        .map((reference) => ({ dependent, reference, needed: resolve(view, reference, dependent.metadata.namespace) }));
    }),
);

/** The identities reached from `start` by following needs one way or the other. */
function closure(view: View, start: Identity, direction: 'dependents' | 'needs'): Identity[] {
  const reached = new Set([start]);
  for (const identity of reached) {
    for (const { dependent, needed } of needsIn(view)) {
      const [from, to] = direction === 'dependents' ? [needed, dependent] : [dependent, needed];
      if (from && to && identityOf(from) === identity) reached.add(identityOf(to));
    }
  }
  return [...reached].slice(1);
}

/** The workloads that cannot serve without this one, directly or through others. The view must be one at rest. */
export function dependentsOf(view: View, identity: Identity): Identity[] {
  return closure(view, identity, 'dependents');
}

export function needsOf(view: View, identity: Identity): Identity[] {
  return closure(view, identity, 'needs');
}

export function unknownNeeds(view: View): NotModelled[] {
  return needsIn(view)
    .filter(({ needed }) => !needed)
    .map(({ dependent, reference }) => ({
      namespace: dependent.metadata.namespace,
      object: referenceTo(dependent),
      message: `needs ${reference}, which is not in the input, so its outages are not counted`,
    }));
}
