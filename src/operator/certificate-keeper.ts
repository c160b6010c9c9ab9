import type { Server } from 'node:https';
import type { Logger } from 'pino';
import { SECOND } from '../kube/time.ts';
import type { Cache } from './cache.ts';
import { issue } from './certificates.ts';
import { credentialsIn, rotated, secretFor, secretIn, signingAuthority } from './credentials.ts';
import type { Metrics } from './metrics.ts';
import type { Perform } from './writer.ts';

export interface KeeperParts {
  readonly cache: Cache;
  readonly server: Server;
  readonly log: Logger;
  readonly metrics: Metrics;
  /** The name under which the API server calls us. */
  readonly host: string;
  readonly lifetime: number;
}

/** Keeps the Secret fresh on the leader, and the server's certificate in step with it on every replica. */
export class CertificateKeeper {
  private servingUnder: string | undefined;

  constructor(private readonly parts: KeeperParts) {}

  get isServing(): boolean {
    return this.servingUnder !== undefined;
  }

  rotate(perform: Perform, term: AbortSignal): Promise<void> {
    const { cache, lifetime } = this.parts;
    return this.repeat(term, async () => {
      const existing = secretIn(cache.view, cache.operatorNamespace);
      const current = credentialsIn(cache.view, cache.operatorNamespace);
      const next = await rotated(current, Date.now(), lifetime);
      if (next === current) return;
      await perform({
        verb: existing ? 'update' : 'create',
        object: secretFor(next, cache.operatorNamespace, existing),
      });
    });
  }

  serve(signal: AbortSignal): Promise<void> {
    const { cache, server, host, log, metrics } = this.parts;
    return this.repeat(signal, async () => {
      const credentials = credentialsIn(cache.view, cache.operatorNamespace);
      const authority = credentials && signingAuthority(credentials, Date.now());
      if (!authority || authority.cert === this.servingUnder) return;
      server.setSecureContext(await issue(authority, host));
      this.servingUnder = authority.cert;
      metrics.certificateExpiry.set(authority.expiresAt / SECOND);
      log.info({ host, expires: new Date(authority.expiresAt) }, 'serving with a new certificate');
    });
  }

  /** Each second, and at once when the Secret changes. */
  private async repeat(signal: AbortSignal, task: () => Promise<void>): Promise<void> {
    const { cache, log } = this.parts;
    while (!signal.aborted) {
      const seen = secretIn(cache.view, cache.operatorNamespace);
      await task().catch((error) => log.error({ err: error }, 'cannot make a certificate'));
      await cache.until(() => secretIn(cache.view, cache.operatorNamespace) !== seen, SECOND, signal);
    }
  }
}
