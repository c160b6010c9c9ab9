import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { KINDS, kindOf } from '../../src/kube/kinds.ts';

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(`${code}: ${message}`);
  }
}

/** The REST path of a kind's collection. */
export function pathFor(kind: string, namespace?: string) {
  const info = KINDS[kind];
  if (!info?.resource) throw new Error(`No REST path is known for ${kind}`);
  const root = info.apiVersion === 'v1' ? '/api/v1' : `/apis/${info.apiVersion}`;
  return `${root}${info.namespaced && namespace ? `/namespaces/${namespace}` : ''}/${info.resource}`;
}

function collectionOf(object: any) {
  return pathFor(kindOf(object), object.metadata.namespace ?? 'default');
}

export function pathOf(object: any) {
  return `${collectionOf(object)}/${object.metadata.name}`;
}

/** A small client of the tests' own, so that the product's client is never its own judge. */
export class Api {
  private readonly agent: Agent;

  constructor(
    readonly url: string,
    private readonly token: string,
    ca: Buffer,
  ) {
    this.agent = new Agent({ keepAlive: true, ca });
  }

  private open(method: string, path: string, body?: unknown, contentType?: string, signal?: AbortSignal) {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': contentType ?? (method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'),
      'content-length': Buffer.byteLength(payload),
    };
    return new Promise<IncomingMessage>((resolve, reject) => {
      request(this.url + path, { method, headers, agent: this.agent, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  /** Throws an ApiError on any status but 2xx. A PATCH is a merge patch unless told otherwise. */
  async call(method: string, path: string, body?: unknown, contentType?: string): Promise<any> {
    const response = await this.open(method, path, body, contentType);
    const raw = await text(response);
    const reply = response.headers['content-type']?.includes('json') ? JSON.parse(raw) : raw;
    if ((response.statusCode ?? 500) >= 300) throw new ApiError(response.statusCode ?? 500, reply.message ?? raw);
    return reply;
  }

  create(object: any, query = '') {
    return this.call('POST', collectionOf(object) + query, object);
  }

  get(kind: string, name: string, namespace = 'default') {
    return this.call('GET', `${pathFor(kind, namespace)}/${name}`);
  }

  async list(kind: string, namespace?: string): Promise<any[]> {
    const { items } = await this.call('GET', pathFor(kind, namespace));
    return items.map((item: any) => ({ apiVersion: KINDS[kind]?.apiVersion, kind, ...item }));
  }

  patch(object: any, patch: unknown, subresource?: string) {
    return this.call('PATCH', pathOf(object) + (subresource ? `/${subresource}` : ''), patch);
  }

  delete(object: any, gracePeriodSeconds?: number) {
    return this.call('DELETE', pathOf(object), { gracePeriodSeconds });
  }

  /** Reports what exists and then every change, across reconnections, until the returned function is called. */
  watch(path: string, onEvent: (type: 'ADDED' | 'MODIFIED' | 'DELETED', object: any) => void) {
    const stop = new AbortController();
    let version = '0';
    const follow = async () => {
      const response = await this.open(
        'GET',
        `${path}?watch=1&resourceVersion=${version}`,
        undefined,
        undefined,
        stop.signal,
      );
      for await (const line of createInterface(response)) {
        const { type, object } = JSON.parse(line);
        version = type === 'ERROR' ? '0' : object.metadata.resourceVersion;
        if (type !== 'ERROR') onEvent(type, object);
      }
    };
    const again = () => {
      if (!stop.signal.aborted) setTimeout(() => follow().then(again, again), 200).unref();
    };
    follow().then(again, again);
    return () => stop.abort();
  }

  close() {
    this.agent.destroy();
  }
}
