import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { ControlPlane } from '../control-plane/control-plane.ts';

export async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** Plain HTTP in front of the real API server, as `kubectl proxy` is. `intercept` returns true if it has answered. */
export async function startFront(
  plane: ControlPlane,
  intercept: (request: IncomingMessage, response: ServerResponse) => boolean,
) {
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    requests.push(`${request.method} ${request.url}`);
    if (intercept(request, response)) return;
    try {
      response.end(JSON.stringify(await plane.api.call('GET', request.url ?? '')));
    } catch (error: any) {
      response.writeHead(error.code).end(JSON.stringify({ message: error.message }));
    }
  });
  return { ...(await listen(server)), requests };
}
