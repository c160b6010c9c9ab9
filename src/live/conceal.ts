import { hashed } from '../kube/hashed.ts';
import type { JsonObject } from '../kube/json.ts';
import { privateTextReplacer } from '../kube/private-fields.ts';
import type { KubeObject } from '../kube/types/index.ts';

/** A status message may quote a container's log; the scheduler's and an Event's own do not. */
function keepsMessage(holder: string, { type }: JsonObject): boolean {
  return holder === '' || type === 'PodScheduled';
}

/** Returns a function that gives an object with salted hashes in place of its private text. Equal text hashes equally. */
export function concealer(salt: string): (object: KubeObject) => KubeObject {
  // Replicas repeat the same few values.
  const known = new Map<string, string>();
  return privateTextReplacer((text) => {
    const hash = known.get(text) ?? hashed(text, salt);
    known.set(text, hash);
    return hash;
  }, keepsMessage);
}
