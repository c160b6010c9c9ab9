import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { UnansweredError } from '../kube/errors.ts';
import { isJsonObject, type JsonObject } from '../kube/json.ts';
import { type ExecCredential, runExecPlugin } from './exec-plugin.ts';
import type { Target } from './kubeconfig.ts';
import { proxyFromEnvironment } from './proxy.ts';

/** Token files are rotated. */
const REREAD_AFTER_MS = 60_000;
const NAME = 'chosen';
const OWN_CREDENTIALS = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'];

export interface Credentials {
  /** The TLS settings, headers and agent of a request. */
  current(): Promise<RequestOptions>;
  /** Call when the server has refused them: the next ones are made afresh. */
  discard(): void;
}

function withIssued(
  user: JsonObject,
  { token, clientCertificateData, clientKeyData = '' }: ExecCredential,
): JsonObject {
  const certificate = clientCertificateData && {
    'client-certificate-data': btoa(clientCertificateData),
    'client-key-data': btoa(clientKeyData),
  };
  return { ...user, exec: undefined, token, ...certificate };
}

function configText({ cluster: given, user }: Target): string {
  const cluster: JsonObject = {
    ...given,
    'proxy-url': given['proxy-url'] || proxyFromEnvironment(given.server, process.env),
  };
  // client-node takes a plain HTTP address, as `kubectl proxy` serves, only with this flag.
  if (given.server.startsWith('http:')) cluster['insecure-skip-tls-verify'] = true;
  return JSON.stringify({
    'current-context': NAME,
    contexts: [{ name: NAME, context: { cluster: NAME, user: NAME } }],
    clusters: [{ name: NAME, cluster }],
    users: [{ name: NAME, user }],
  });
}

/** What a kubeconfig's user may say that client-node does not read. */
function furtherHeaders({
  tokenFile,
  'as-groups': groups,
  'as-uid': uid,
}: JsonObject): Record<string, string | string[]> {
  const token = typeof tokenFile === 'string' && tokenFile !== '' ? readFileSync(tokenFile, 'utf8').trim() : undefined;
  return {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(Array.isArray(groups) && { 'Impersonate-Group': groups.map(String) }),
    ...(typeof uid === 'string' && { 'Impersonate-Uid': uid }),
  };
}

async function requestOptions(target: Target): Promise<RequestOptions> {
  // By far the slowest dependency to load.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const options: RequestOptions = {};
  try {
    const config = new KubeConfig();
    config.loadFromString(configText(target));
    await config.applyToHTTPSOptions(options);
    return { ...options, headers: { ...options.headers, ...furtherHeaders(target.user) } };
  } catch (error) {
    throw new UnansweredError(`cannot load the kubeconfig's credentials: ${(error as Error).message}`);
  }
}

/**
 * The part of the kubeconfig's user that client-go would use. Over plain HTTP that is only whom to impersonate, since
 * anyone on the way could read a credential. An exec plugin is for a user who has no other credential.
 */
function usablePart({ cluster, user }: Target): JsonObject {
  if (!cluster.server.startsWith('https:'))
    return Object.fromEntries(Object.entries(user).filter(([field]) => /^as(-|$)/.test(field)));
  return OWN_CREDENTIALS.some((field) => user[field]) ? { ...user, exec: undefined } : user;
}

export function credentialsFor(given: Target): Credentials {
  const target = { ...given, user: usablePart(given) };
  const { cluster, user } = target;
  let last: RequestOptions | undefined;
  let held: Promise<RequestOptions> | undefined;
  let expiry = 0;

  async function renew(): Promise<RequestOptions> {
    // Requests that come meanwhile wait for this one run of the plugin.
    expiry = Number.POSITIVE_INFINITY;
    const issued = isJsonObject(user.exec) ? await runExecPlugin(user.exec, cluster) : undefined;
    const options = await requestOptions(issued ? { ...target, user: withIssued(user, issued) } : target);
    expiry = issued ? Date.parse(issued.expirationTimestamp ?? '') || expiry : Date.now() + REREAD_AFTER_MS;
    // An agent holds the open connections, and the client certificate that they were made with.
    if (last && String(last.cert) === String(options.cert)) options.agent = last.agent;
    else Object.assign(options.agent ?? {}, { keepAlive: true });
    last = options;
    return options;
  }

  function discard(): void {
    held = undefined;
  }

  return {
    current(): Promise<RequestOptions> {
      if (!held || Date.now() >= expiry) {
        held = renew();
        held.catch(discard);
      }
      return held;
    },
    discard,
  };
}
