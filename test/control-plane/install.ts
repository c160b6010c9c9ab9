import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const VERSION = '1.34.3';
const PACKAGES = [
  `kubernetes-server=${VERSION}`,
  `kubernetes-client=${VERSION}`,
  'etcd',
  'kubernetes-helm',
  'kustomize',
  'actionlint',
];
const PROGRAMS = [
  'etcd',
  'kube-apiserver',
  'kube-scheduler',
  'kube-controller-manager',
  'kubectl',
  'helm',
  'kustomize',
  'actionlint',
] as const;

const prefix = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'stowage', `kubernetes-${VERSION}`);
export const binariesFolder = process.env.STOWAGE_TEST_BINARIES ?? join(prefix, 'bin');

/** The control plane may be of an older version, such as 1.31.4. The clients stay as they are. */
export const serverVersion = process.env.STOWAGE_TEST_KUBERNETES ?? VERSION;
const serverPrefix = join(prefix, '..', `kubernetes-${serverVersion}`);

export function binary(name: (typeof PROGRAMS)[number]) {
  return join(serverVersion !== VERSION && name.startsWith('kube-') ? join(serverPrefix, 'bin') : binariesFolder, name);
}

export function binariesMissing() {
  return PROGRAMS.some((name) => !existsSync(binary(name)));
}

const ADVICE = `The tests against real Kubernetes need ${PROGRAMS.join(', ')}.
Install micromamba, mamba or conda and they are fetched from conda-forge (${PACKAGES.join(' ')}),
or set STOWAGE_TEST_BINARIES to a folder that holds them.`;

function install(folder: string, packages: string[]) {
  const args = ['create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', ...packages];
  for (const installer of ['micromamba', 'mamba', 'conda']) {
    if (spawnSync(installer, args, { stdio: ['ignore', 'ignore', 'inherit'] }).status === 0) break;
  }
}

export default function installBinaries() {
  if (serverVersion !== VERSION && !existsSync(binary('kube-apiserver')))
    install(serverPrefix, [`kubernetes-server=${serverVersion}`]);
  if (!binariesMissing()) return;
  if (!process.env.STOWAGE_TEST_BINARIES) install(prefix, PACKAGES);
  if (!binariesMissing()) return;
  if (process.env.CI === 'true') throw new Error(ADVICE);
  console.warn(`${ADVICE}\nSkipping them.`);
}
