// Charts, overlays and repositories as input. It is loaded only when one is given.
import { InputError } from '../kube/errors.ts';
import { DEFAULT_VERSION } from '../kube/features.ts';
import type { Inputs } from '../kube/inputs.ts';
import { isEqual } from '../kube/json.ts';
import { isKind } from '../kube/kinds.ts';
import { SERVED } from '../manifests/validating/api-types.ts';
import { collect } from '../sources/collect.ts';
import { holdsRivals } from '../sources/discover.ts';
import { type Environment, environmentsOf, type Request, withName } from '../sources/environments.ts';
import { revisionStore } from '../sources/files/git.ts';
import { DISK, type Store } from '../sources/files/store.ts';
import { joined, type Setting } from '../sources/manifest.ts';
import { MissingProgram } from '../sources/programs.ts';
import { type Argument, survey, surveyKustomization } from '../sources/survey.ts';
import type { InputOptions } from './input-options.ts';
import { warn } from './output.ts';
import { showProgress } from './progress.ts';

export { collect, joined };

export interface Rendering {
  readonly options: InputOptions;
  readonly paths: readonly string[];
  readonly streams: Request['streams'];
  readonly namespace: string;
  readonly cluster: Omit<Inputs, 'applied'>;
}

/** What a chart is told of the cluster. A snapshot shows an API only by holding objects of it. */
function settingOf({ options, cluster }: Rendering): Setting {
  const { existing, serverVersion, apiVersions: discovered } = cluster;
  const kubelet = existing.find((object) => isKind(object, 'Node'))?.status?.nodeInfo?.kubeletVersion;
  const builtIn = Object.entries(SERVED)
    .filter(([version]) => discovered?.includes(version) ?? true)
    .flatMap(([version, kinds]) => Object.keys(kinds).map((kind) => ({ apiVersion: version, kind })));
  const apiVersions = new Set([...(discovered ?? []), ...(options.apiVersions ?? [])]);
  for (const { apiVersion, kind } of [...builtIn, ...existing])
    apiVersions.add(apiVersion).add(`${apiVersion}/${kind}`);
  const { minor, patch = 0 } = options.kubernetesVersion ?? DEFAULT_VERSION;
  const kubeVersion = (!options.kubernetesVersion && (serverVersion || kubelet)) || `v1.${minor}.${patch}`;
  return { offline: Boolean(options.offline), kubeVersion, apiVersions: [...apiVersions], progress: showProgress };
}

function argumentsIn(store: Store, { options, paths }: Rendering): Request['named'] {
  const recursive = Boolean(options.recursive);
  const surveyed = (path: string, within: Store): Argument | undefined => {
    const found = survey(path, within, recursive);
    return found?.is === 'manifests' && recursive && holdsRivals(found, within)
      ? { ...found, is: 'repository' }
      : found;
  };
  // A folder is read in the same way at both revisions, so that its environments have the same names.
  const comparable = (path: string): Argument[] => {
    const found = surveyed(path, store);
    const isRepositoryNow = store !== DISK && found?.is === 'manifests' && surveyed(path, DISK)?.is === 'repository';
    return found ? [isRepositoryNow ? { ...found, is: 'repository' } : found] : [];
  };
  const kustomizations = (options.kustomize ?? []).flatMap((folder) => {
    const found = surveyKustomization(folder, store);
    if (!found && store === DISK)
      throw new InputError(`-k takes a folder that holds a kustomization.yaml, and ${folder} is no folder with one`);
    return found ? { ...found, fetches: true } : [];
  });
  return [...kustomizations, ...paths.flatMap(comparable)];
}

async function render(store: Store, rendering: Rendering): Promise<Environment[]> {
  const { options, streams, namespace } = rendering;
  const { values, set, release, recursive = false, name } = options;
  const named = argumentsIn(store, rendering);
  const request = {
    named,
    streams,
    namespace,
    values,
    set,
    release,
    recursive,
    warn: store === DISK ? warn : () => {},
  };
  const environments = await environmentsOf(request, store, settingOf(rendering));
  if (name === undefined) return environments;
  return environments.map((one) => withName(one, environments.length === 1 ? name : `${name}:${one.name}`));
}

export function renderWorkTree(rendering: Rendering): Promise<Environment[]> {
  return render(DISK, rendering);
}

/** A revision that cannot be rendered is one that the change may well mend, so all that is found counts as new. */
export async function renderRevision(revision: string, rendering: Rendering): Promise<Environment[]> {
  const [first] = argumentsIn(DISK, rendering);
  if (!first || rendering.streams.length > 0)
    throw new InputError('--base needs files of a git repository, and cannot take stdin');
  const store = revisionStore(first.path, revision);
  return render(store, rendering).catch((error: unknown) => {
    if (!(error instanceof InputError) || error instanceof MissingProgram) throw error;
    warn(`${revision} cannot be rendered, so every finding counts as new: ${error.problems[0]?.message}`);
    return [];
  });
}

export function isUnchanged(before: Environment, after: Environment): boolean {
  const contentOf = ({ manifests, gaps }: Environment): unknown => [manifests.map(({ value }) => value), gaps];
  return isEqual(contentOf(before), contentOf(after));
}
