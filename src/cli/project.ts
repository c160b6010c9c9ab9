// What `check` and `fix` are asked about: the flags, on top of the `.stowage.yaml` of the repository.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { FindingId } from '../answers/check.ts';
import { parseVersion } from '../kube/features.ts';
import { ancestorsOf, isWithin, workTreeOf } from '../manifests/reading/repository.ts';
import type { Config, Settings } from '../sources/config.ts';
import type { InputOptions } from './input-options.ts';
import { chosen, readSubjects, type Subject } from './subjects.ts';

const CONFIG_NAMES = ['.stowage.yaml', '.stowage.yml'];

export interface Project {
  readonly subjects: readonly Subject[];
  /** Also those that `--environment` leaves out. */
  readonly all: readonly Subject[];
  readonly failOn?: Config['failOn'];
  /** Tells whether `.stowage.yaml` accepts a finding of this environment. */
  ignoresIn(subject: Subject): (finding: FindingId) => boolean;
  /** Where the ignores stand that have matched nothing so far. */
  unusedIgnores(): string[];
}

/** In the working folder, or above it within the same git repository. */
function findConfig(): string | undefined {
  const here = process.cwd();
  const folders = ancestorsOf(here).filter((folder) => isWithin(workTreeOf(here) ?? here, folder));
  return folders.flatMap((folder) => CONFIG_NAMES.map((name) => join(folder, name))).find((file) => existsSync(file));
}

function present<T extends object>(object: T): Partial<T> {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** All but `inputs` are named as their flags are. */
function asOptions({ inputs, recursive, ...settings }: Settings): InputOptions {
  const { values, set, release, apiVersions, namespace, nodes, provider, snapshot, context } = settings;
  const same = { values, set, release, apiVersions, namespace, nodes, provider, snapshot, context };
  const kubernetesVersion = parseVersion(settings.kubernetesVersion);
  return present({ ...same, kubernetesVersion, filename: inputs, recursive: recursive || undefined });
}

/** One set of flags for each environment of the file. A flag wins over the setting of the same name. */
function optionsFrom(config: Config, flags: InputOptions): InputOptions[] {
  const { filename, kustomize, ...given } = flags;
  const hasInputs = Boolean(config.inputs ?? config.environments);
  // `-f .`, which is what the pre-commit hook and the action pass, names just what the file describes.
  const namesAll = !kustomize && (filename?.every((path) => resolve(path) === config.folder) ?? true);
  const namesCluster = (flags.live ?? flags.context ?? flags.kubeconfig ?? flags.snapshot ?? flags.nodes) !== undefined;
  const merged = (settings: Settings, name?: string): InputOptions => {
    const own = {
      ...asOptions(config),
      ...asOptions(settings),
      ...(namesCluster && { snapshot: undefined, context: undefined }),
    };
    const paths = hasInputs && namesAll ? (own.filename ?? [config.folder]) : filename;
    const chartSettings = hasInputs && !namesAll && { values: undefined, set: undefined, release: undefined };
    const definitions = config.workloadDefinitions;
    return { ...own, ...chartSettings, ...present(given), filename: paths, kustomize, name, definitions };
  };
  if (!namesAll || !config.environments) return [merged({})];
  const wanted = config.environments.filter(
    ({ name }) => flags.environment?.some((one) => one.split(':')[0] === name) ?? true,
  );
  return (wanted.length > 0 ? wanted : config.environments).map((environment) => merged(environment, environment.name));
}

/** A star stands for any text. */
function matches(pattern: string | undefined, text: string): boolean {
  const parts = pattern?.split('*').map((part) => part.replace(/[^\w]/g, '\\$&'));
  return !parts || new RegExp(`^${parts.join('.*')}$`).test(text);
}

export async function readProject(flags: InputOptions): Promise<Project> {
  const file = findConfig();
  const config = file === undefined ? undefined : (await import('../sources/config.ts')).readConfig(file);
  const all: Subject[] = [];
  for (const options of config ? optionsFrom(config, flags) : [flags]) all.push(...(await readSubjects(options)));
  const ignores = config?.ignore ?? [];
  const used = new Set<object>();
  return {
    subjects: chosen(all, flags.environment),
    all,
    failOn: config?.failOn,
    ignoresIn:
      ({ name = '' }) =>
      ({ rule, namespace, workload }) => {
        const matching = ignores.filter(
          (ignore) =>
            matches(ignore.rule, rule) &&
            matches(ignore.namespace, namespace) &&
            matches(ignore.environment, name) &&
            (matches(ignore.workload, workload) || matches(ignore.workload, workload.slice(workload.indexOf('/') + 1))),
        );
        for (const ignore of matching) used.add(ignore);
        return matching.length > 0;
      },
    unusedIgnores: () =>
      ignores.flatMap((ignore, index) => (used.has(ignore) ? [] : (config?.placeOfIgnore(index) ?? []))),
  };
}
