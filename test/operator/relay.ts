import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Agent, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import type { ControlPlane } from '../control-plane/control-plane.ts';

/** Stands between a client and the API server, to cut their connections or to act at the moment of a write. */
export class Relay {
  /** While true, every request is cut off. */
  isDown = false;
  /** Called when the API server has answered, before the client hears of it. */
  onReply: (method: string, path: string, status: number) => void = () => {};
  kubeconfig = '';
  private readonly server = createServer((incoming, outgoing) => this.forward(incoming, outgoing));
  private readonly agent: Agent;

  private constructor(
    private readonly plane: ControlPlane,
    private readonly token: string,
  ) {
    this.agent = new Agent({ keepAlive: true, ca: readFileSync(plane.caFile) });
  }

  static async start(plane: ControlPlane, token: string) {
    const relay = new Relay(plane, token);
    await once(relay.server.listen(0, '127.0.0.1'), 'listening');
    relay.kubeconfig = plane.writeKubeconfig({}, `http://127.0.0.1:${(relay.server.address() as AddressInfo).port}`);
    return relay;
  }

  cutConnections() {
    this.server.closeAllConnections();
  }

  stop() {
    this.server.close();
    this.cutConnections();
    this.agent.destroy();
  }

  private forward(incoming: IncomingMessage, outgoing: ServerResponse) {
    if (this.isDown) return void outgoing.destroy();
    const { method = '', url = '' } = incoming;
    const headers = { ...incoming.headers, authorization: `Bearer ${this.token}` };
    const upstream = request(this.plane.url + url, { method, headers, agent: this.agent }, (reply) => {
      this.onReply(method, url, reply.statusCode ?? 0);
      outgoing.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      pipeline(reply, outgoing, () => {});
    });
    upstream.on('error', () => outgoing.destroy());
    incoming.pipe(upstream);
  }
}
