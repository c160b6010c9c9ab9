import { once } from 'node:events';
import { createServer as createPlainServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createSecureServer, type Server as SecureServer } from 'node:https';
import { UnansweredError } from '../kube/errors.ts';
import { SECOND } from '../kube/time.ts';

/** The API server takes no request over 3 MiB, and a review wraps one. */
const LARGEST_BODY = 3 * 2 ** 20 + 2 ** 16;
const READ_TIMEOUT = 5 * SECOND;
const CLOSE_TIMEOUT = 5 * SECOND;

const LIMITS = {
  headersTimeout: READ_TIMEOUT,
  requestTimeout: READ_TIMEOUT,
  connectionsCheckingInterval: SECOND,
  // Longer than the 90 s after which the API server drops an idle connection, so that it never sends on one we close.
  keepAliveTimeout: 120 * SECOND,
};

export interface Answer {
  readonly status: number;
  readonly body: string;
  readonly contentType?: string;
}

export type Handler = (request: IncomingMessage) => Promise<Answer>;

export interface Address {
  /** Absent for every interface. */
  readonly host?: string;
  readonly port: number;
}

export const NOT_FOUND: Answer = { status: 404, body: 'not found\n' };

/** Undefined if it is over the limit. The rest is then left unread. */
export function readBody(request: IncomingMessage): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > LARGEST_BODY) return resolve(undefined);
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= LARGEST_BODY) chunks.push(chunk);
      else resolve(void request.pause());
    });
    request.on('end', () => resolve(Buffer.concat(chunks).toString()));
    request.on('error', reject);
  });
}

function listener(handler: Handler): (request: IncomingMessage, response: ServerResponse) => void {
  return (request, response) => {
    handler(request).then(
      ({ status, body, contentType = 'text/plain; charset=utf-8' }) => {
        const headers = { 'content-type': contentType, 'content-length': Buffer.byteLength(body) };
        response.writeHead(status, status < 400 ? headers : { ...headers, connection: 'close' }).end(body);
      },
      () => response.destroy(),
    );
  };
}

export function plainServer(handler: Handler): Server {
  return createPlainServer(LIMITS, listener(handler));
}

/** Fails every handshake until `setSecureContext` gives it a certificate. */
export function secureServer(handler: Handler): SecureServer {
  return createSecureServer({ ...LIMITS, handshakeTimeout: READ_TIMEOUT }, listener(handler));
}

export async function listen(server: Server | SecureServer, { host, port }: Address): Promise<void> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new UnansweredError(`cannot ${(error as Error).message}`);
  }
}

/** Lets the requests under way finish, within a limit. */
export async function close(server: Server | SecureServer): Promise<void> {
  const timer = setTimeout(() => server.closeAllConnections(), CLOSE_TIMEOUT);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(timer);
}
