import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ControlPlane } from '../control-plane/control-plane.ts';
import { eventually, freePort, startProcess, stopProcess } from '../control-plane/processes.ts';
import { STOWAGE } from '../support/run.ts';

/** One `stowage operator` process, outside the cluster. */
export class Replica {
  process!: ChildProcess;
  readonly url: string;
  private readonly logFile: string;

  private constructor(
    private readonly plane: ControlPlane,
    readonly port: number,
    private readonly args: string[],
  ) {
    this.url = `https://127.0.0.1:${port}`;
    this.logFile = join(plane.folder, `operator-${randomUUID()}.log`);
  }

  static async start(plane: ControlPlane, kubeconfig: string, ...args: string[]) {
    const replica = new Replica(plane, await freePort(), ['--kubeconfig', kubeconfig, ...args]);
    await replica.restart();
    return replica;
  }

  /** Kills it if it runs, and resolves when the new process is ready. */
  async restart() {
    await this.stop('SIGKILL');
    const args = [STOWAGE, 'operator', '--webhook-url', this.url, ...this.args];
    this.process = startProcess(process.execPath, args, this.logFile);
    const hasEnded = () => this.process.exitCode !== null || this.process.signalCode !== null;
    await eventually('the operator', async () => hasEnded() || (await this.call('/readyz')).status === 200);
    if (this.process.exitCode !== null) throw new Error(`The operator ended:\n${readFileSync(this.logFile, 'utf8')}`);
  }

  /** Resolves with the exit code. */
  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    await stopProcess(this.process, signal);
    return this.process?.exitCode;
  }

  /** Every line must be JSON. */
  logs() {
    const lines = readFileSync(this.logFile, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  /** A GET, or with a body a POST. It checks the certificate as the API server would, by the registered bundle. */
  async call(path: string, body?: string | Buffer) {
    const ca = Buffer.from((await clientConfig(this.plane)).caBundle, 'base64');
    const options = { ca, method: body === undefined ? 'GET' : 'POST', agent: false };
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.url + path, options, resolve)
        .on('error', reject)
        .end(body);
    });
    return { status: reply.statusCode, body: await text(reply) };
  }

  /** The sum of the series whose lines start so. */
  async metric(prefix: string) {
    const lines = (await this.call('/metrics')).body.split('\n').filter((line) => line.startsWith(prefix));
    return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }
}

export const ADMISSION = '/apis/admissionregistration.k8s.io/v1';

/** How the API server is told to call the pod webhook. */
export async function clientConfig(plane: ControlPlane) {
  return (await plane.api.call('GET', `${ADMISSION}/mutatingwebhookconfigurations/stowage`)).webhooks[0].clientConfig;
}
