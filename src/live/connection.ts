import { type ClientRequest, type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { version } from '../../package.json';
import { UnansweredError } from '../kube/errors.ts';
import { isJsonObject, type JsonObject } from '../kube/json.ts';
import { type Credentials, credentialsFor } from './credentials.ts';
import { type ClusterChoice, findTarget } from './kubeconfig.ts';

const CONNECT_TIMEOUT_MS = 8000;
/** The API server itself gives up on a request after a minute. */
const SILENCE_TIMEOUT_MS = 70_000;
const MOST_READ_ATTEMPTS = 10;
const LONGEST_WAIT_SECONDS = 30;

export interface RequestOptions {
  /** Sent as JSON. */
  readonly body?: unknown;
  readonly contentType?: string;
  /** How long the server may stay silent, in milliseconds. */
  readonly patience?: number;
  readonly signal?: AbortSignal;
}

export interface Response {
  readonly status: number;
  /** A reply that is no JSON object, such as a proxy's error page, is given as its `message`. */
  readonly body: JsonObject;
}

/** Both methods throw an UnansweredError when no reply comes, and never for an HTTP status. */
export interface Connection {
  readonly server: string;
  /** The context's namespace. */
  readonly namespace: string;
  /** A GET that meets a 429 waits and tries again. A write does not: to an eviction, 429 is the answer. */
  request(method: string, path: string, options?: RequestOptions): Promise<Response>;
  /** The events of a watch. A refusal comes as one `ERROR` event, whose object is a Status with a `code`. */
  stream(path: string, signal: AbortSignal): AsyncIterable<JsonObject>;
}

function parsed(body: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(body);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function decoded(reply: IncomingMessage): Readable {
  // A failure reaches the reader through the last stream of the pipeline.
  return reply.headers['content-encoding'] === 'gzip' ? pipeline(reply, createGunzip(), () => {}) : reply;
}

async function responseOf(reply: IncomingMessage): Promise<Response> {
  const body = await text(decoded(reply));
  return { status: reply.statusCode ?? 0, body: parsed(body) ?? { message: body.slice(0, 200).trim() } };
}

function limitConnecting(request: ClientRequest, fail: (error: Error) => void): void {
  const timer = setTimeout(() => fail(new Error(`no answer in ${CONNECT_TIMEOUT_MS / 1000}s`)), CONNECT_TIMEOUT_MS);
  // A request is flushed only once its socket has connected and shaken hands.
  for (const event of ['finish', 'error', 'close']) request.once(event, () => clearTimeout(timer));
}

function retryDelay(reply: IncomingMessage, attempt: number): number {
  const asked = Number(reply.headers['retry-after'] ?? Number.NaN);
  return Math.min(asked >= 0 ? asked : 2 ** attempt / 4, LONGEST_WAIT_SECONDS) * 1000;
}

class HttpConnection implements Connection {
  constructor(
    readonly server: string,
    readonly namespace: string,
    private readonly credentials: Credentials,
  ) {}

  async request(method: string, path: string, options: RequestOptions = {}): Promise<Response> {
    try {
      return await responseOf(await this.open(method, path, options, options.patience ?? SILENCE_TIMEOUT_MS));
    } catch (error) {
      throw this.unreachable(error);
    }
  }

  async *stream(path: string, signal: AbortSignal): AsyncIterable<JsonObject> {
    try {
      const reply = await this.open('GET', path, { signal }, 0);
      if (reply.statusCode !== 200) {
        const { status, body } = await responseOf(reply);
        yield { type: 'ERROR', object: { ...body, code: status } };
        return;
      }
      let partial = '';
      for await (const chunk of decoded(reply).setEncoding('utf8')) {
        const lines = (partial + chunk).split('\n');
        partial = lines.pop() ?? '';
        for (const line of lines) if (line !== '') yield JSON.parse(line);
      }
    } catch (error) {
      if (!signal.aborted) throw this.unreachable(error);
    }
  }

  private async open(method: string, path: string, options: RequestOptions, silence: number): Promise<IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      const reply = await this.send(method, path, options, silence);
      const isStale = reply.statusCode === 401 && attempt === 1;
      const isBusy = reply.statusCode === 429 || (reply.statusCode !== 200 && 'retry-after' in reply.headers);
      if (!isStale && !(isBusy && method === 'GET' && attempt < MOST_READ_ATTEMPTS)) return reply;
      reply.resume();
      if (isStale) this.credentials.discard();
      else await sleep(retryDelay(reply, attempt), undefined, { signal: options.signal });
    }
  }

  private async send(method: string, path: string, options: RequestOptions, silence: number): Promise<IncomingMessage> {
    const { body, contentType = 'application/json', signal } = options;
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const identity = await this.credentials.current();
    const headers = {
      ...identity.headers,
      accept: 'application/json',
      'accept-encoding': 'gzip',
      'user-agent': `stowage/${version}`,
      ...(payload !== undefined && { 'content-type': contentType, 'content-length': Buffer.byteLength(payload) }),
    };
    const start = this.server.startsWith('https:') ? secureRequest : plainRequest;
    return new Promise((resolve, reject) => {
      const request = start(this.server + path, { ...identity, method, headers, signal }, resolve);
      const fail = (error: Error): void => {
        reject(error);
        request.destroy(error);
      };
      limitConnecting(request, fail);
      request.setTimeout(silence, () => fail(new Error(`it was silent for ${silence / 1000}s`)));
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as it is used again.
        const wasIdle = method === 'GET' && request.reusedSocket && error.code === 'ECONNRESET' && !hasReply;
        if (wasIdle) resolve(this.send(method, path, options, silence));
        else reject(error);
      });
      let hasReply = false;
      request.once('response', () => {
        hasReply = true;
      });
      request.end(payload);
    });
  }

  private unreachable(error: unknown): Error {
    if (error instanceof UnansweredError) return error;
    const { message, code } = error as NodeJS.ErrnoException;
    return new UnansweredError(`cannot reach the cluster at ${this.server}: ${message || code}`, { cause: error });
  }
}

/** Reads the kubeconfig; nothing is sent before the first request. */
export async function connect(choice: ClusterChoice): Promise<Connection> {
  const target = findTarget(choice);
  return new HttpConnection(target.cluster.server, target.namespace, credentialsFor(target));
}
