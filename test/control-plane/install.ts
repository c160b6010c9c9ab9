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

export function binary(name: (typeof PROGRAMS)[number]) {
  return join(binariesFolder, name);
}

export function binariesMissing() {
  return PROGRAMS.some((name) => !existsSync(binary(name)));
}

const ADVICE = `The tests against real Kubernetes need ${PROGRAMS.join(', ')}.
Install micromamba, mamba or conda and they are fetched from conda-forge (${PACKAGES.join(' ')}),
or set STOWAGE_TEST_BINARIES to a folder that holds them.`;

export default function installBinaries() {
  if (!binariesMissing()) return;
  if (!process.env.STOWAGE_TEST_BINARIES) {
    const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...PACKAGES];
    for (const installer of ['micromamba', 'mamba', 'conda']) {
      if (spawnSync(installer, args, { stdio: ['ignore', 'ignore', 'inherit'] }).status === 0) break;
    }
  }
  if (!binariesMissing()) return;
  if (process.env.CI === 'true') throw new Error(ADVICE);
  console.warn(`${ADVICE}\nSkipping them.`);
}
