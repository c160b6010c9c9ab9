import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../kube/json.ts';
import { SECOND } from '../kube/time.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Connection } from './connection.ts';

const PAGE_SIZE = 250;
const FIRST_BACKOFF = 100;
const LONGEST_BACKOFF = 5 * SECOND;
/** The server is asked to end each watch after one to two times this; one that goes on much longer is dead. */
const WATCH_SECONDS = 60;
const GRACE_SECONDS = 10;

export interface Collection {
  readonly path: string;
  readonly fieldSelector?: string;
  /** Makes each object what the sink keeps, as it arrives, so that a long list is never held in full. */
  prepare(object: KubeObject): KubeObject;
}

/** With each call comes the resourceVersion up to which the sink then knows the collection. */
export interface Sink {
  /** All that there is. A kind that the server does not serve is an empty list, with no version. */
  replace(objects: readonly KubeObject[], version: string | undefined): void;
  put(object: KubeObject, version: string): void;
  remove(object: KubeObject, version: string): void;
  /** The watch goes on by itself. `code` is the HTTP status, if there was a reply. */
  failed(message: string, code?: number): void;
}

type State =
  | { readonly phase: 'listing'; readonly objects: KubeObject[]; readonly nextPage?: string }
  | { readonly phase: 'watching'; readonly version: string }
  | { readonly phase: 'waiting'; readonly resume: State };

interface Page {
  readonly items?: KubeObject[] | null;
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

function relist(): State {
  return { phase: 'listing', objects: [] };
}

class Watch {
  private failures = 0;

  constructor(
    private readonly connection: Connection,
    private readonly collection: Collection,
    private readonly sink: Sink,
    private readonly signal: AbortSignal,
  ) {}

  step(state: State): Promise<State> {
    switch (state.phase) {
      case 'listing':
        return this.readPage(state.objects, state.nextPage).catch((error) => this.fail(error, relist()));
      case 'watching':
        return this.follow(state.version);
      case 'waiting':
        return this.backOff(state.resume);
    }
  }

  private async readPage(objects: KubeObject[], nextPage: string | undefined): Promise<State> {
    const path = this.pathWith({ limit: PAGE_SIZE, continue: nextPage });
    const { status, body } = await this.connection.request('GET', path, { signal: this.signal });
    if (status === 404) {
      this.sink.replace([], undefined);
      return { phase: 'waiting', resume: relist() };
    }
    if (status !== 200) return this.fail({ ...body, code: status }, relist());
    const { items, metadata } = body as unknown as Page;
    for (const item of items ?? []) objects.push(this.collection.prepare(item));
    if (metadata.continue) return { phase: 'listing', objects, nextPage: metadata.continue };
    this.sink.replace(objects, metadata.resourceVersion);
    return { phase: 'watching', version: metadata.resourceVersion };
  }

  private async follow(from: string): Promise<State> {
    let version = from;
    const timeoutSeconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    const path = this.pathWith({ watch: true, allowWatchBookmarks: true, resourceVersion: from, timeoutSeconds });
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const deadline = setTimeout(end, (timeoutSeconds + GRACE_SECONDS) * SECOND);
    this.signal.addEventListener('abort', end);
    try {
      for await (const { type, object } of this.connection.stream(path, ended.signal)) {
        if (type === 'ERROR') return this.afterRefusal(object as JsonObject, version);
        version = this.deliver(type, object as KubeObject);
        this.failures = 0;
      }
      // A proxy that ends every watch at once must not make this a busy loop.
      const resume: State = { phase: 'watching', version };
      return version === from ? { phase: 'waiting', resume } : resume;
    } catch (error) {
      return this.fail(error, { phase: 'watching', version });
    } finally {
      clearTimeout(deadline);
      this.signal.removeEventListener('abort', end);
    }
  }

  private deliver(type: unknown, object: KubeObject): string {
    const version = object.metadata.resourceVersion as string;
    if (type === 'DELETED') this.sink.remove(this.collection.prepare(object), version);
    else if (type !== 'BOOKMARK') this.sink.put(this.collection.prepare(object), version);
    return version;
  }

  /** 410: the server's history no longer reaches our version. 504: it does not reach it yet. 404: the CRD is gone. */
  private afterRefusal(status: JsonObject, version: string): State {
    if (status.code === 410) return { phase: 'waiting', resume: relist() };
    return this.fail(status, status.code === 504 || status.code === 404 ? relist() : { phase: 'watching', version });
  }

  private fail(cause: unknown, resume: State): State {
    const { message, code } = cause as JsonObject;
    if (!this.signal.aborted) this.sink.failed(String(message), typeof code === 'number' ? code : undefined);
    return { phase: 'waiting', resume };
  }

  private async backOff(resume: State): Promise<State> {
    const longest = Math.min(FIRST_BACKOFF * 2 ** this.failures++, LONGEST_BACKOFF);
    await pause(longest * (0.5 + Math.random() / 2), this.signal);
    return resume;
  }

  private pathWith(parameters: Record<string, string | number | boolean | undefined>): string {
    const entries = Object.entries({ ...parameters, fieldSelector: this.collection.fieldSelector });
    const query = entries.flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
    return `${this.collection.path}?${new URLSearchParams(query)}`;
  }
}

/** Sleeps, and wakes early without an error when `signal` aborts. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return sleep(milliseconds, undefined, { signal }).catch(() => {});
}

/** Keeps `sink` in step with a collection, through every failure, until `signal` aborts. */
export async function watch(
  connection: Connection,
  collection: Collection,
  sink: Sink,
  signal: AbortSignal,
): Promise<void> {
  const machine = new Watch(connection, collection, sink, signal);
  let state = relist();
  while (!signal.aborted) state = await machine.step(state);
}
