import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { dump } from 'js-yaml';
import { binariesFolder } from '../control-plane/install.ts';
import { folderWith } from '../inputs/read.ts';
import { apart, budget, deployment } from '../support/builders.ts';
import { scratchFolder, stowage } from '../support/run.ts';

const unplaced = { metadata: { namespace: null } };
export const yaml = (...objects: object[]) =>
  objects.map((object) => dump(object, { skipInvalid: true, noRefs: true })).join('---\n');
export const plain = (name: string, replicas = 2) => deployment(name, replicas, {}, unplaced);
/** On three nodes, its rollout hangs from three replicas on. */
export const onePerNode = (name: string, replicas: number) => deployment(name, replicas, apart(name), unplaced);
export const guarded = (name: string, replicas: number, limit: object = { minAvailable: 2 }) =>
  yaml(plain(name, replicas), { ...budget(name, limit), metadata: { name } });

export const STRATEGY = '  {{- with .Values.updateStrategy }}\n  strategy: {{- toYaml . | nindent 4 }}\n  {{- end }}';

/** A Deployment named after its chart, with one pod on each node. `fields` are more lines of its spec. */
export function deploymentTemplate(fields = STRATEGY, name = '{{ .Chart.Name }}') {
  const { spec } = onePerNode('NAME', 1);
  const rest = dump({ spec: { selector: spec.selector, template: spec.template } }).slice('spec:\n'.length);
  const head =
    'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: NAME\nspec:\n  replicas: {{ .Values.replicaCount }}';
  return `${head}\n${fields}\n${rest}`.replaceAll('NAME', name);
}

export function chart(folder: string, files: Record<string, string> = {}, metadata = {}) {
  const all = {
    'Chart.yaml': dump({ apiVersion: 'v2', name: 'web', version: '1.0.0', ...metadata }),
    'values.yaml': 'replicaCount: 1\nupdateStrategy: {}\n',
    'templates/deployment.yaml': deploymentTemplate(),
    ...files,
  };
  return Object.fromEntries(Object.entries(all).map(([path, text]) => [`${folder}/${path}`, text]));
}

const QUICK = ['--runs', '1', '--rule', 'rollout-stuck,drain-blocked'];

/** A git repository with these files in one commit, and ways to run Stowage in it on three nodes. */
export function repository(files: Record<string, string | Buffer>, env: Record<string, string> = {}) {
  const cwd = folderWith(files, join(scratchFolder(), 'repository'));
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd,
      encoding: 'utf8',
    });
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('commit', '-qm', 'start');
  const home = { PATH: binariesFolder + delimiter + process.env.PATH, XDG_CACHE_HOME: scratchFolder(), ...env };
  const run = (line: string, input?: string) =>
    stowage([...line.split(' '), ...QUICK, '--nodes', '3'], { cwd, env: home, input });
  const json = async (line: string, input?: string) => {
    const { code, stdout, stderr } = await run(`${line} -o json`, input);
    const result = JSON.parse(stdout || '{}');
    const errors = (result.findings ?? []).filter(
      ({ severity, status }: any) => severity === 'error' && status !== 'existing',
    );
    const named = errors.map(({ environment, rule, workload }: any) =>
      [environment, rule, workload].filter(Boolean).join(' '),
    );
    return { code, stderr, ...result, errors: named };
  };
  return {
    cwd,
    env: home,
    git,
    run,
    json,
    write: (more: Record<string, string>) => folderWith(more, cwd),
    read: (file: string) => readFileSync(join(cwd, file), 'utf8'),
    changed: () =>
      git('status', '--porcelain')
        .split('\n')
        .filter(Boolean)
        .map((line) => line.slice(3)),
  };
}

export const fluxKustomization = (name: string, path: string, spec = {}) => ({
  apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
  kind: 'Kustomization',
  metadata: { name, namespace: 'flux-system' },
  spec: { path, sourceRef: { kind: 'GitRepository', name: 'flux-system' }, ...spec },
});

export const helmRelease = (name: string, spec = {}) => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name, namespace: 'shop' },
  spec: {
    chart: { spec: { chart: './charts/web', sourceRef: { kind: 'GitRepository', name: 'flux-system' } } },
    ...spec,
  },
});

export const HERE = 'https://git.example.com/shop/gitops.git';

export const application = (name: string, source: object | object[], destination = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name, namespace: 'argocd' },
  spec: {
    destination: { server: 'https://kubernetes.default.svc', namespace: 'shop', ...destination },
    ...(Array.isArray(source) ? { sources: source } : { source: { repoURL: HERE, ...source } }),
  },
});
