/**
 * Tells one object from every other, of any kind: `Deployment:shop/web`, or `Node:node-1`. It is text so that it can be
 * the key of a map. Only this file knows how it is spelled; everything else asks `parseIdentity`.
 */
export type Identity = `${string}:${string}`;

export interface ObjectReference {
  /** As `kindOf` names it. */
  readonly kind: string;
  /** Undefined for a cluster-scoped object. */
  readonly namespace?: string;
  readonly name: string;
  /** `namespace/name`, or the name alone. */
  readonly key: string;
}

export function identityFor(kind: string, key: string): Identity {
  return `${kind}:${key}`;
}

export function parseIdentity(identity: Identity): ObjectReference {
  const key = keyIn(identity);
  const slash = key.indexOf('/');
  return {
    kind: kindIn(identity),
    namespace: slash < 0 ? undefined : key.slice(0, slash),
    name: key.slice(slash + 1),
    key,
  };
}

export function kindIn(identity: Identity): string {
  return identity.slice(0, identity.indexOf(':'));
}

export function keyIn(identity: Identity): string {
  return identity.slice(identity.indexOf(':') + 1);
}
