import { setMaxListeners } from 'node:events';
import type { View } from '../control/view.ts';
import type { Write } from '../control/writes.ts';
import { keyFor } from '../kube/objects.ts';
import { SECOND } from '../kube/time.ts';
import type { Cache } from './cache.ts';
import { MANAGED_BY, NAME } from './names.ts';
import { LEASE, type Lease } from './resources.ts';
import type { Writer } from './writer.ts';

/** Kubernetes' own controllers use the same three figures. */
const LEASE_SECONDS = 15;
const RENEW_DEADLINE = 10 * SECOND;
const RETRY_PERIOD = 2 * SECOND;

/** The holder that `stowage uninstall` writes. Replicas that see it arrive stand down. */
export const UNINSTALLER = 'stowage-uninstall';

export function leaseIn(view: View, namespace: string): Lease | undefined {
  return view.get(LEASE, keyFor(namespace, NAME));
}

/** The write that makes `holder` the Lease's holder; with undefined, nobody. */
export function handOver(cache: Cache, holder: string | undefined): Write {
  const lease = leaseIn(cache.view, cache.operatorNamespace);
  // The API server insists on six fractional digits.
  const now = new Date().toISOString().replace('Z', '000Z');
  const isNewHolder = holder !== undefined && holder !== lease?.spec?.holderIdentity;
  const object: Lease = {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: NAME, namespace: cache.operatorNamespace, labels: MANAGED_BY },
    ...lease,
    spec: {
      ...lease?.spec,
      ...(isNewHolder && { acquireTime: now, leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 }),
      holderIdentity: holder,
      leaseDurationSeconds: LEASE_SECONDS,
      renewTime: now,
    },
  };
  return { verb: lease ? 'update' : 'create', object };
}

/** Expiry is judged by when this process saw the Lease change, never by the holder's clock. */
export class Election {
  private renewedAt = Number.NEGATIVE_INFINITY;
  private seen: { lease: Lease | undefined; at: number } | undefined;

  constructor(
    private readonly identity: string,
    private readonly cache: Cache,
    private readonly writer: Writer,
  ) {}

  /** False well before any other replica may take over, even when this process was frozen meanwhile. */
  get isLeader(): boolean {
    return performance.now() - this.renewedAt < RENEW_DEADLINE && this.holder === this.identity;
  }

  /** Runs `lead` for each term, and awaits it when the term's signal aborts. Gives the Lease up when `signal` does. */
  async run(lead: (term: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.tryToHold();
      if (this.isLeader) await this.serveTerm(lead, signal);
      else await this.rest(signal);
    }
    if (this.holder === this.identity) await this.writer.perform(handOver(this.cache, undefined), RETRY_PERIOD);
  }

  private get lease(): Lease | undefined {
    return leaseIn(this.cache.view, this.cache.operatorNamespace);
  }

  private get holder(): string | undefined {
    return this.lease?.spec?.holderIdentity || undefined;
  }

  private async serveTerm(lead: (term: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    const term = new AbortController();
    setMaxListeners(0, term.signal);
    const work = lead(term.signal);
    while (this.isLeader && !signal.aborted) {
      await this.rest(signal);
      if (!signal.aborted) await this.tryToHold();
    }
    this.renewedAt = Number.NEGATIVE_INFINITY;
    term.abort();
    await work;
  }

  /** Cut short when the Lease changes hands, so that a clean stop costs no pause. */
  private async rest(signal: AbortSignal): Promise<void> {
    const { holder } = this;
    await this.cache.until(() => this.holder !== holder, RETRY_PERIOD, signal);
  }

  private async tryToHold(): Promise<void> {
    const now = performance.now();
    const { lease } = this;
    if (!this.seen || this.seen.lease !== lease) this.seen = { lease, at: now };
    const hasExpired = now - this.seen.at > (lease?.spec?.leaseDurationSeconds ?? 0) * SECOND;
    if (this.holder !== undefined && this.holder !== this.identity && !hasExpired) return;
    const reply = await this.writer.perform(handOver(this.cache, this.identity), RENEW_DEADLINE / 2);
    if (reply.ok) this.renewedAt = now;
  }
}
