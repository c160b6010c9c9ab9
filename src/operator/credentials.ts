import { randomBytes } from 'node:crypto';
import { memoize } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { keyFor } from '../kube/objects.ts';
import { type Authority, type KeyPair, newAuthority, readAuthority } from './certificates.ts';
import { MANAGED_BY, SECRET_NAME } from './names.ts';
import type { Secret } from './resources.ts';

/** The number in the name is the format's version. */
const SECRET_KEY = 'credentials.v1.json';

/** Shares of an authority's life. In between, the API server comes to trust the successor before anyone uses it. */
const SUCCEEDED_AT = 2 / 3;
const RETIRED_AT = 5 / 6;

/** What the replicas share through the Secret. Each issues its own serving certificate from it. */
export interface Credentials {
  /** Oldest first. The API server trusts them all. */
  readonly authorities: readonly Authority[];
  /** Part of the webhooks' path, so that a pod which can reach the Service cannot pose as the API server. */
  readonly token: string;
}

const parse = memoize((secret: Secret): Credentials | undefined => {
  try {
    const text = Buffer.from(secret.data?.[SECRET_KEY] ?? '', 'base64').toString();
    const { authorities, token } = JSON.parse(text) as { authorities: KeyPair[]; token: string };
    return /^[0-9a-f]{32}$/.test(token) ? { authorities: authorities.map(readAuthority), token } : undefined;
  } catch {
    // A damaged Secret counts as none, and the leader replaces it.
    return undefined;
  }
});

export function secretIn(view: View, namespace: string): Secret | undefined {
  return view.get('Secret', keyFor(namespace, SECRET_NAME));
}

export function credentialsIn(view: View, namespace: string): Credentials | undefined {
  const secret = secretIn(view, namespace);
  return secret && parse(secret);
}

export function secretFor({ authorities, token }: Credentials, namespace: string, existing?: Secret): Secret {
  const text = JSON.stringify({ authorities: authorities.map(({ cert, key }) => ({ cert, key })), token });
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: SECRET_NAME, namespace, labels: MANAGED_BY },
    ...existing,
    data: { [SECRET_KEY]: Buffer.from(text).toString('base64') },
  };
}

function shareOfLife({ issuedAt, expiresAt }: Authority, now: number): number {
  return (now - issuedAt) / (expiresAt - issuedAt);
}

/** The credentials as they should be now: the same object when nothing is due. */
export async function rotated(current: Credentials | undefined, now: number, lifetime: number): Promise<Credentials> {
  const valid = current?.authorities.filter(({ expiresAt }) => expiresAt > now) ?? [];
  const newest = valid.at(-1);
  const isFresh = newest !== undefined && shareOfLife(newest, now) < SUCCEEDED_AT;
  if (isFresh && valid.length === current?.authorities.length) return current;
  return {
    authorities: isFresh ? valid : [...valid, await newAuthority(now, lifetime)],
    token: current?.token ?? randomBytes(16).toString('hex'),
  };
}

/** The authority to serve under. */
export function signingAuthority({ authorities }: Credentials, now: number): Authority | undefined {
  return authorities.find((authority) => shareOfLife(authority, now) < RETIRED_AT) ?? authorities.at(-1);
}
