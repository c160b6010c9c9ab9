import { setMaxListeners } from 'node:events';
import type { Store } from '../control/store.ts';
import type { Change } from '../control/view.ts';
import { UnansweredError } from '../kube/errors.ts';
import type { Kind } from '../kube/kinds.ts';
import { isDeleting, keyOf } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Connection } from '../live/connection.ts';
import { type Collection, type Sink, watch } from '../live/watch.ts';
import { recordedRevision } from '../policies/daemon-pods.ts';
import type { OperatorSettings, PolicyContext } from '../policies/index.ts';
import { Cluster } from '../scheduler/cluster.ts';
import { NAME } from './names.ts';
import { CLUSTER_ROLE, collectionPath, RESOURCES, type Resource } from './resources.ts';
import { slim } from './slim.ts';

/** A cluster's objects, slimmed. Only its watches write to it, so it never goes back in time. */
export class Cache {
  readonly cluster = Cluster.of([], { budgets: 'status' });
  /** For each kind that has been listed, how far its watch has come; undefined if the server does not serve it. */
  private readonly versions = new Map<string, string | undefined>();
  private readonly listeners = new Set<(change: Change) => void>();
  private readonly waiters = new Set<() => void>();
  private readonly stopped = new AbortController();

  constructor(
    private readonly connection: Connection,
    private readonly settings: OperatorSettings,
  ) {
    setMaxListeners(0, this.stopped.signal);
  }

  get operatorNamespace(): string {
    return this.settings.operatorNamespace;
  }

  get view(): Store {
    return this.cluster.view;
  }

  /** Resolves once every kind is listed. A failure before then rejects; later ones are reported and outlived. */
  start(onFailure: (kind: string, message: string) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const isListed = (): boolean => this.versions.size === RESOURCES.length;
      for (const resource of RESOURCES) {
        const sink = this.sinkFor(resource, (message, code) => {
          if (isListed() || code === 410) onFailure(resource.kind, message);
          else reject(new UnansweredError(code ? `cannot list ${resource.plural}: ${message}` : message));
        });
        void watch(this.connection, this.collectionOf(resource), sink, this.stopped.signal);
      }
      void this.until(isListed, Number.POSITIVE_INFINITY).then(() => resolve());
    });
  }

  stop(): void {
    this.stopped.abort();
  }

  context(): PolicyContext {
    const role = this.view.get(CLUSTER_ROLE, NAME);
    return {
      view: this.view,
      ...this.settings,
      installation: role && !isDeleting(role) ? role : undefined,
      forkCluster: () => this.cluster.fork(),
      latestRevision: (daemonSet) => recordedRevision(daemonSet, this.view),
      get now(): number {
        return Date.now();
      },
    };
  }

  /** Returns what ends the subscription. */
  subscribe(listener: (change: Change) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  isServed(kind: string): boolean {
    return this.versions.get(kind) !== undefined;
  }

  /** Whether the write that made this version has arrived. Within one kind, versions are numbers that only grow. */
  hasSeen(kind: string, version: string): boolean {
    return BigInt(this.versions.get(kind) ?? 0) >= BigInt(version);
  }

  /** Whether `test` came true before the time ran out or `signal` aborted. It is tried after every change. */
  until(test: () => boolean, milliseconds: number, signal = this.stopped.signal): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (result: boolean): void => {
        clearTimeout(timer);
        this.waiters.delete(check);
        signal.removeEventListener('abort', check);
        resolve(result);
      };
      const check = (): void => {
        if (test()) finish(true);
        else if (signal.aborted) finish(false);
      };
      const timer = Number.isFinite(milliseconds) ? setTimeout(finish, milliseconds, false) : undefined;
      this.waiters.add(check);
      signal.addEventListener('abort', check);
      check();
    });
  }

  private collectionOf(resource: Resource): Collection {
    const { apiVersion, only } = resource;
    const [kind = ''] = resource.kind.split('.');
    return {
      path: collectionPath(resource, only && this.operatorNamespace),
      fieldSelector: only && `metadata.name=${only}`,
      // The items of a list do not say what they are.
      prepare: (object) => slim({ ...object, apiVersion, kind }, this.operatorNamespace),
    };
  }

  private sinkFor({ kind }: Resource, failed: Sink['failed']): Sink {
    const publish = (changes: readonly Change[], version: string | undefined): void => {
      this.versions.set(kind, version);
      for (const change of changes) for (const listener of this.listeners) listener(change);
      for (const check of this.waiters) check();
    };
    return {
      replace: (objects, version) => publish(this.replace(kind as Kind, objects), version),
      put: (object, version) => publish([this.cluster.put(object)], version),
      remove: (object, version) => publish([this.cluster.remove(object)], version),
      failed,
    };
  }

  private replace(kind: Kind, objects: readonly KubeObject[]): Change[] {
    const listed = new Set(objects.map(keyOf));
    const gone = this.view.list(kind).filter((object) => !listed.has(keyOf(object)));
    const changed = objects.filter(
      (object) => this.view.get(kind, keyOf(object))?.metadata.resourceVersion !== object.metadata.resourceVersion,
    );
    return [...gone.map((object) => this.cluster.remove(object)), ...changed.map((object) => this.cluster.put(object))];
  }
}
