import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { UnansweredError } from '../kube/errors.ts';
import { isJsonObject, type JsonObject } from '../kube/json.ts';

/** The `exec` of a kubeconfig's user. */
export interface ExecConfig {
  readonly command?: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly apiVersion?: string;
  readonly installHint?: string;
  readonly interactiveMode?: string;
  readonly provideClusterInfo?: boolean;
}

export interface ExecCredential {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

function clusterInfo({ extensions, ...cluster }: JsonObject): JsonObject {
  const named = Array.isArray(extensions) ? extensions.filter(isJsonObject) : [];
  return { ...cluster, config: named.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension };
}

function credentialIn(output: string): ExecCredential | undefined {
  try {
    const { status } = JSON.parse(output) as { status?: ExecCredential };
    return status?.token || status?.clientCertificateData ? status : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Runs a credential plugin as kubectl does. client-node's own runner neither tells the plugin what is asked of it nor
 * gives it the terminal, so one that prints a login address would wait for ever.
 */
export async function runExecPlugin(exec: ExecConfig, cluster: JsonObject): Promise<ExecCredential> {
  const { command = '', apiVersion, installHint = '' } = exec;
  const failure = (what: string): UnansweredError =>
    new UnansweredError(`the kubeconfig's credential plugin ${command} ${what}`);
  const interactive = exec.interactiveMode !== 'Never' && Boolean(process.stdin.isTTY);
  const spec = { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
  };
  const child = spawn(command, exec.args ?? [], {
    env,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]).catch(() => {
    throw failure(`cannot be run. ${installHint.replace(/\s+/g, ' ')}`.trim());
  });
  if (code !== 0) throw failure(`failed with exit code ${code}`);
  const credential = credentialIn(output);
  if (!credential) throw failure('printed no ExecCredential');
  return credential;
}
