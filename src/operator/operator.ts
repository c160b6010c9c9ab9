import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type Reply, refusal, type Write } from '../control/writes.ts';
import { UnansweredError } from '../kube/errors.ts';
import { identityOf, isDeleting, keyFor } from '../kube/objects.ts';
import { SECOND } from '../kube/time.ts';
import type { Connection } from '../live/connection.ts';
import { reportNoOperator } from '../policies/conditions.ts';
import { type OperatorSettings, policyReconcilers, policyWebhook } from '../policies/index.ts';
import { Admission } from './admission.ts';
import { Cache } from './cache.ts';
import { CertificateKeeper } from './certificate-keeper.ts';
import { Driver } from './driver.ts';
import { Election, leaseIn, UNINSTALLER } from './election.ts';
import { heartbeat } from './heartbeat.ts';
import { Metrics } from './metrics.ts';
import { NAME } from './names.ts';
import { isRegistered, registration } from './registration.ts';
import { LEASE, type Lease } from './resources.ts';
import { statusRoutes, webhookRoutes } from './routes.ts';
import { type Address, close, listen, plainServer, secureServer } from './server.ts';
import { undo } from './undo.ts';
import { drive, type Perform, Writer } from './writer.ts';

/** The CRDs may have been applied a moment ago, and not be served yet. */
const PREREQUISITES_TIMEOUT = 15 * SECOND;
/** A replica that runs takes a Lease the moment that it is given up. */
const HANDOVER_TIME = SECOND;

export interface OperatorOptions extends OperatorSettings {
  /** In a pod, the port on which the webhooks listen. */
  readonly webhookPort: number;
  /** Where the API server calls an operator outside the cluster. It listens there alone. */
  readonly webhookUrl?: URL;
  /** For health and metrics over plain HTTP. */
  readonly metricsPort?: number;
  readonly certificateLifetime: number;
  /** How long the webhooks go on answering after the signal to stop. */
  readonly shutdownDelay: number;
}

function addressOf({ webhookUrl: url, webhookPort }: OperatorOptions): Address {
  return url ? { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 443) } : { port: webhookPort };
}

/** One replica. All of them serve the webhooks; the one that holds the Lease also reconciles. */
export class Operator {
  private readonly metrics = new Metrics();
  /** Aborts on the signal to stop, and when `stowage uninstall` runs. */
  private readonly duty = new AbortController();
  private readonly address: Address;
  private readonly cache: Cache;
  private readonly writer: Writer;
  private readonly election: Election;
  private readonly keeper: CertificateKeeper;
  private readonly listeners: readonly [server: Parameters<typeof listen>[0], address: Address][];
  private hasSeenDeployment = false;

  constructor(
    connection: Connection,
    private readonly options: OperatorOptions,
    private readonly log: Logger,
  ) {
    const { operatorNamespace, excludedNamespaces, namespaceNodeSelector } = options;
    const { webhookUrl, metricsPort, certificateLifetime: lifetime } = options;
    const cache = new Cache(connection, { operatorNamespace, excludedNamespaces, namespaceNodeSelector });
    this.cache = cache;
    this.address = addressOf(options);
    this.writer = new Writer(connection, cache, (write, reply) => this.record(write, reply));
    // One process at a time can listen on an address, so a restarted one may take up its own Lease at once.
    this.election = new Election(webhookUrl ? `${hostname()}_${webhookUrl.host}` : hostname(), cache, this.writer);
    const shared = { cache, log, metrics: this.metrics };
    const routes = {
      ...shared,
      admission: new Admission(policyWebhook, cache, this.writer),
      isReady: () => this.keeper.isServing && isRegistered(cache.view) && !this.duty.signal.aborted,
    };
    const server = secureServer(webhookRoutes(routes));
    const host = this.address.host ?? `${NAME}.${operatorNamespace}.svc`;
    this.keeper = new CertificateKeeper({ ...shared, server, host, lifetime });
    this.listeners = [[server, this.address]];
    if (metricsPort !== undefined) {
      this.listeners = [...this.listeners, [plainServer(statusRoutes(routes)), { ...this.address, port: metricsPort }]];
    }
  }

  /** Resolves when `stop` has aborted and everything is wound up. */
  async run(stop: AbortSignal): Promise<void> {
    const stopped = stop.aborted ? Promise.resolve() : once(stop, 'abort');
    void stopped.then(() => this.duty.abort());
    try {
      for (const [server, address] of this.listeners) await listen(server, address);
      await Promise.race([this.prepare(), stopped]);
      if (stop.aborted) return;
      const serving = this.keeper.serve(stop);
      await this.election.run((term) => this.lead(term), this.duty.signal);
      await Promise.all([serving, stopped]);
      this.log.info('stopping');
      if (this.wasRemoved()) await this.undoEverything();
      else await Promise.all([sleep(this.options.shutdownDelay), this.signOff()]);
    } finally {
      await Promise.all(this.listeners.map(([server]) => close(server)));
      this.cache.stop();
    }
  }

  private async prepare(): Promise<void> {
    const { cache, log, metrics } = this;
    const namespace = this.options.operatorNamespace;
    metrics.includeProcess();
    cache.subscribe(({ kind, key, before, after }) => {
      if (kind === 'Deployment' && key === keyFor(namespace, NAME)) this.hasSeenDeployment = true;
      if (kind === LEASE && before && (after as Lease | undefined)?.spec?.holderIdentity === UNINSTALLER) {
        log.warn('uninstalled: this replica does nothing more until it is restarted');
        this.duty.abort();
      }
    });
    await cache.start((kind, message) => {
      metrics.watchFailures.inc({ kind });
      log.warn({ kind, cause: message }, 'a watch failed, and will be tried again');
    });
    const hasCrds = (): boolean => cache.isServed('PlacementPolicy') && cache.isServed('Headroom');
    if (!(await cache.until(() => hasCrds() && !!cache.view.get('Namespace', namespace), PREREQUISITES_TIMEOUT))) {
      throw new UnansweredError(
        hasCrds()
          ? `the namespace ${namespace} does not exist: run \`kubectl create namespace ${namespace}\``
          : 'the CRDs are not installed: run `stowage manifests --crds | kubectl apply -f -`',
      );
    }
    log.info({ ...this.address, pods: cache.view.count('Pod'), nodes: cache.view.count('Node') }, 'started');
  }

  private async lead(term: AbortSignal): Promise<void> {
    const { cache, log, metrics } = this;
    const perform: Perform = async (write) =>
      !term.aborted && this.election.isLeader ? this.writer.perform(write) : refusal(503, 'no longer the leader');
    log.info('leading');
    metrics.leader.set(1);
    const reconcilers = [registration(this.options.webhookUrl), ...policyReconcilers, heartbeat];
    await Promise.all([
      this.keeper.rotate(perform, term),
      ...reconcilers.map((reconciler) => new Driver(reconciler, { cache, perform, log, metrics }).run(term)),
    ]);
    metrics.leader.set(0);
    log.info('no longer leading');
  }

  /** If no other replica takes the Lease that this one gave up, the policies are told that nothing enforces them. */
  private async signOff(): Promise<void> {
    const { cache, writer } = this;
    const isVacant = (): boolean => {
      const lease = leaseIn(cache.view, cache.operatorNamespace);
      return lease !== undefined && !lease.spec?.holderIdentity;
    };
    if (await cache.until(() => !isVacant(), HANDOVER_TIME)) return;
    await drive(reportNoOperator(cache.context()), async (write) =>
      isVacant() ? writer.perform(write, HANDOVER_TIME) : refusal(409, 'another replica leads'),
    );
  }

  /** A rollout or a scale-down leaves the Deployment in place; only an uninstall takes it away. */
  private wasRemoved(): boolean {
    const deployment = this.cache.view.get('Deployment', keyFor(this.options.operatorNamespace, NAME));
    return this.hasSeenDeployment && (!deployment || isDeleting(deployment));
  }

  private async undoEverything(): Promise<void> {
    this.log.info('the Deployment is gone: undoing everything');
    for (const { object, reason } of await undo(this.cache, (write) => this.writer.perform(write))) {
      this.log.warn({ object: identityOf(object), reason }, 'left behind: run `stowage uninstall`');
    }
  }

  private record(write: Write, reply: Reply): void {
    const { verb, object } = write;
    this.metrics.writes.inc({ verb, kind: object.kind, code: reply.ok ? 200 : reply.code });
    const facts = { verb, object: identityOf(object) };
    if (!reply.ok) {
      const isRoutine = [404, 409, 429].includes(reply.code);
      this.log[isRoutine ? 'debug' : 'warn']({ ...facts, code: reply.code, cause: reply.message }, 'a write failed');
    } else if (write.verb === 'event') {
      this.log[write.warning ? 'warn' : 'info']({ object: facts.object, reason: write.reason }, write.message);
    } else {
      this.log[object.kind === 'Lease' || verb === 'updateStatus' ? 'debug' : 'info'](facts, 'wrote');
    }
  }
}
