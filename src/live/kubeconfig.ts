import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
import { load, YAMLException } from 'js-yaml';
import { listed } from '../collections/words.ts';
import { InputError } from '../kube/errors.ts';
import { isJsonObject, type JsonObject } from '../kube/json.ts';

export interface ClusterChoice {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** One context of a kubeconfig, with its cluster and user under the file's own field names and with absolute paths. */
export interface Target {
  readonly cluster: JsonObject & { readonly server: string };
  readonly user: JsonObject;
  readonly namespace: string;
}

type Section = 'cluster' | 'user' | 'context';

interface ConfigFile {
  readonly path: string;
  readonly content: JsonObject;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

function readConfig(path: string): ConfigFile {
  let content: unknown;
  try {
    content = load(readFileSync(path, 'utf8'), { json: true }) ?? {};
  } catch (error) {
    // The parser's own message quotes the lines around the fault, which may hold a token.
    if (!(error instanceof YAMLException))
      throw new InputError(`cannot read the kubeconfig: ${(error as Error).message}`);
    throw new InputError({ message: error.reason, source: { file: path, line: (error.mark?.line ?? 0) + 1 } });
  }
  if (!isJsonObject(content)) throw new InputError(`${path} is not a kubeconfig`);
  return { path, content };
}

function withAbsolutePaths(entry: JsonObject, folder: string): JsonObject {
  const resolved = { ...entry };
  for (const field of PATH_FIELDS) {
    const path = entry[field];
    if (typeof path === 'string' && path !== '') resolved[field] = resolve(folder, path);
  }
  const { exec } = entry;
  if (isJsonObject(exec) && typeof exec.command === 'string' && exec.command.includes(sep)) {
    resolved.exec = { ...exec, command: resolve(folder, exec.command) };
  }
  return resolved;
}

/** As in kubectl, the first file to use a name wins. */
function entriesOf(files: readonly ConfigFile[], section: Section): Map<unknown, JsonObject> {
  const entries = new Map<unknown, JsonObject>();
  for (const { path, content } of files) {
    const list = content[`${section}s`];
    for (const item of Array.isArray(list) ? list.filter(isJsonObject) : []) {
      const entry = item[section];
      if (!entries.has(item.name))
        entries.set(item.name, withAbsolutePaths(isJsonObject(entry) ? entry : {}, dirname(path)));
    }
  }
  return entries;
}

function targetIn(files: readonly ConfigFile[], wanted: string | undefined): Target {
  const where = listed(files.map(({ path }) => path));
  const contexts = entriesOf(files, 'context');
  const name = wanted ?? files.map(({ content }) => content['current-context']).find(Boolean);
  const context = contexts.get(name);
  if (!context) {
    throw new InputError({
      message: name ? `there is no context "${name}" in ${where}` : `no current context is set in ${where}`,
      suggestion:
        contexts.size > 0 ? `Give --context ${listed([...contexts.keys()].map(String), 8, 'or')}.` : undefined,
    });
  }
  const cluster = entriesOf(files, 'cluster').get(context.cluster);
  const written = String(cluster?.server ?? '').replace(/\/+$/, '');
  const server = written.includes('://') ? written : `https://${written}`;
  if (!/^https?:/.test(server) || !URL.canParse(server)) {
    throw new InputError(`the cluster of context "${name}" in ${where} has no server address`);
  }
  const user = entriesOf(files, 'user').get(context.user) ?? {};
  return { cluster: { ...cluster, server }, user, namespace: String(context.namespace || 'default') };
}

/** The cluster that this process runs in, if it is a pod's. */
function ownCluster({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port,
}: NodeJS.ProcessEnv): Target | undefined {
  if (!host || !port || !existsSync(join(SERVICE_ACCOUNT, 'token'))) return undefined;
  return {
    cluster: {
      server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
      'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt'),
    },
    user: { tokenFile: join(SERVICE_ACCOUNT, 'token') },
    namespace: readFileSync(join(SERVICE_ACCOUNT, 'namespace'), 'utf8').trim(),
  };
}

/** Chooses as kubectl does, but never guesses at localhost:8080. */
export function findTarget({ kubeconfig, context }: ClusterChoice): Target {
  if (kubeconfig !== undefined) return targetIn([readConfig(kubeconfig)], context);
  const named = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const candidates = named.length > 0 ? named : [join(homedir(), '.kube', 'config')];
  const files = candidates.filter((path) => existsSync(path)).map(readConfig);
  if (files.length > 0) return targetIn(files, context);
  const own = named.length === 0 && context === undefined ? ownCluster(process.env) : undefined;
  if (own) return own;
  throw new InputError({
    message: `no cluster to read: there is no kubeconfig at ${listed(candidates, 3, 'or')}`,
    suggestion: 'Name one with --kubeconfig or KUBECONFIG. Commands that read files take -f PATH or --snapshot PATH.',
  });
}
