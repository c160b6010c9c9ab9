import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Agent, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { ControlPlane } from '../control-plane/control-plane.ts';

export interface TrappedWrite {
  method: string;
  path: string;
  body: any;
}

const REFUSED = { kind: 'Status', apiVersion: 'v1', status: 'Failure', reason: 'Forbidden', code: 403 };

/**
 * Stands between kube-scheduler and the test's API server. Reads pass; writes are reported and not made, so that a
 * binding or a preemption leaves the cluster as it was for the next case.
 */
export async function startWriteTrap(plane: ControlPlane, onWrite: (write: TrappedWrite) => void) {
  const { token } = JSON.parse(readFileSync(plane.kubeconfig, 'utf8')).users[0].user;
  const agent = new Agent({ keepAlive: true, ca: readFileSync(plane.caFile) });
  const pass = (incoming: IncomingMessage, response: ServerResponse) => {
    const headers = { authorization: `Bearer ${token}`, accept: incoming.headers.accept ?? '*/*' };
    const upstream = request(plane.url + incoming.url, { agent, headers }, (reply) => {
      response
        .writeHead(reply.statusCode ?? 502, { 'content-type': reply.headers['content-type'] ?? '' })
        .flushHeaders();
      pipeline(reply, response, () => {});
    });
    upstream.on('error', () => response.destroy()).end();
  };
  const trap = async (incoming: IncomingMessage, response: ServerResponse) => {
    const path = incoming.url?.split('?')[0] ?? '';
    const body = JSON.parse((await text(incoming)) || '{}');
    // A refused binding makes the scheduler forget the pod that it had assumed.
    const reply = path.endsWith('/binding')
      ? REFUSED
      : path.includes('/pods/')
        ? { apiVersion: 'v1', kind: 'Pod' }
        : body;
    response.writeHead(reply.code ?? 200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
    onWrite({ method: incoming.method ?? '', path, body });
  };
  const server = createServer((incoming, response) =>
    incoming.method === 'GET' ? pass(incoming, response) : trap(incoming, response).catch(() => response.destroy()),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
