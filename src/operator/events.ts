import { randomBytes } from 'node:crypto';
import type { Write } from '../control/writes.ts';
import { namespaceOf } from '../kube/objects.ts';
import { formatTimestamp, MINUTE } from '../kube/time.ts';
import type { KubeEvent } from '../kube/types/index.ts';
import { NAME } from './names.ts';
import type { Request } from './requests.ts';

const QUIET_FOR = 10 * MINUTE;
const MOST_REMEMBERED = 4096;
const LONGEST_MESSAGE = 1024;
/** Leaves room for the suffix within the 253 characters of a name. */
const LONGEST_PREFIX = 230;

export type EventWrite = Extract<Write, { verb: 'event' }>;

export function eventRequest({ object, reason, message, warning }: EventWrite, now: number): Request {
  const { name, namespace, uid } = object.metadata;
  const body: KubeEvent = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name.slice(0, LONGEST_PREFIX).replace(/[.-]+$/, '')}.${randomBytes(8).toString('hex')}` },
    involvedObject: { apiVersion: object.apiVersion, kind: object.kind, namespace, name, uid },
    type: warning ? 'Warning' : 'Normal',
    reason,
    message: message.slice(0, LONGEST_MESSAGE),
    count: 1,
    source: { component: NAME },
    firstTimestamp: formatTimestamp(now),
    lastTimestamp: formatTimestamp(now),
  };
  return { method: 'POST', path: `/api/v1/namespaces/${namespaceOf(object)}/events`, body };
}

/** A reconciler keeps no state, so it says the same thing on every run. This lets it through once in a while. */
export class RecentEvents {
  private readonly saidAt = new Map<string, number>();

  isNews({ object, reason, message }: EventWrite, now: number): boolean {
    const key = `${object.metadata.uid} ${reason} ${message}`;
    if (now - (this.saidAt.get(key) ?? Number.NEGATIVE_INFINITY) < QUIET_FOR) return false;
    this.saidAt.delete(key);
    this.saidAt.set(key, now);
    const [oldest] = this.saidAt.keys();
    if (oldest !== undefined && this.saidAt.size > MOST_REMEMBERED) this.saidAt.delete(oldest);
    return true;
  }
}
