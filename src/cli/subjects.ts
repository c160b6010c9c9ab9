import { existsSync } from 'node:fs';
import type { Scope } from '../answers/scope.ts';
import { listed } from '../collections/words.ts';
import { InputError } from '../kube/errors.ts';
import type { Version } from '../kube/features.ts';
import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { kindOf } from '../kube/kinds.ts';
import { identityOf } from '../kube/objects.ts';
import { statedVersion, versionOf } from '../kube/platform.ts';
import { parseSelector } from '../kube/selectors.ts';
import { Collection } from '../manifests/reading/collection.ts';
import { isGitOpsKind } from '../manifests/reading/gitops-kinds.ts';
import { readInto } from '../manifests/reading/read.ts';
import { selectApplied } from '../manifests/reading/select.ts';
import { pathsIn, sourcesAt } from '../manifests/reading/sources.ts';
import { openSnapshot, type Snapshot } from '../manifests/snapshot-format.ts';
import { uncomparedValues } from '../manifests/uncompared.ts';
import type { Environment } from '../sources/environments.ts';
import { DISK } from '../sources/files/store.ts';
import type { Output } from '../sources/manifest.ts';
import { type Argument, survey, unreadSubfolders } from '../sources/survey.ts';
import { type InputOptions, meansLive, UNKNOWN_FIELDS } from './input-options.ts';
import { warn } from './output.ts';
import { accept, acceptUnder, versionNeededBy, withSources } from './problems.ts';
import { showProgress } from './progress.ts';
import type { Rendering } from './rendering.ts';

/** What a command is asked about: one environment, on its cluster. */
export interface Subject {
  readonly name?: string;
  readonly inputs: Inputs;
  /** What narrows the report. */
  readonly scope: Scope;
  /** The namespace of KIND/NAME. */
  readonly namespace: string;
  /** The objects given by -f and -k, and where each was written. */
  readonly files: Collection;
  /** The flags that it was read with. */
  readonly options: InputOptions;
  /** Absent for plain manifests, which take the shorter way. */
  readonly rendered?: { readonly environment: Environment; inputsOf(version: Output): Inputs };
  /** With `--base`, the same at that revision. */
  readonly base?: Inputs | 'unchanged';
}

function checkUsage(options: InputOptions, named: readonly Argument[]): void {
  const { filename = [], kustomize = [], snapshot = [], prune, selector, values, set, release, base } = options;
  const hasManifests = filename.length + kustomize.length > 0;
  if ([...filename, ...snapshot].filter((path) => path === '-').length > 1)
    throw new InputError('stdin (-) can be read only once');
  if (prune && !selector?.trim())
    throw new InputError({ message: '--prune needs -l', suggestion: 'Say what it may delete: --prune -l app=web' });
  if (prune && !hasManifests) throw new InputError('--prune needs manifests: give -f or -k');
  if (base !== undefined && !hasManifests) throw new InputError('--base needs manifests: give -f or -k');
  if ((values ?? set ?? release) !== undefined && !named.some(({ is }) => is === 'chart'))
    throw new InputError({
      message: '--values, --set and --release need a chart',
      suggestion: 'Give its folder, which holds Chart.yaml, with -f.',
    });
}

/** With a live cluster, --snapshot adds to it: NodeGroups, for one. */
async function withLiveCluster(saved: Snapshot, options: InputOptions): Promise<Snapshot> {
  const { readCluster } = await import('../live/read-cluster.ts');
  const live = await readCluster(options, showProgress);
  if (saved.existing.length === 0) return live;
  const existing = new Map([...live.existing, ...saved.existing].map((object) => [identityOf(object), object]));
  return { ...live, existing: [...existing.values()], salt: saved.salt };
}

/** Reads what one set of flags names. */
class Reading {
  private readonly paths: string[];
  private readonly savedPaths: string[];
  private readonly named: Argument[];
  private readonly saved: Collection;
  private readonly selector: ReturnType<typeof parseSelector> | undefined;

  constructor(
    private readonly options: InputOptions,
    private readonly namespace: string,
  ) {
    const { filename = [], kustomize, definitions = [], snapshot = [] } = options;
    // With nothing else to apply, they must not turn a check of the cluster into one of a change.
    const appliesDefinitions = filename.length > 0 || kustomize !== undefined;
    this.paths = [...(appliesDefinitions ? definitions : []), ...filename.flatMap(pathsIn)];
    this.savedPaths = [...(appliesDefinitions ? [] : definitions), ...snapshot];
    this.named = this.paths.flatMap((path) => survey(path, DISK, Boolean(options.recursive)) ?? []);
    this.saved = new Collection(this.collectionOptions(true));
    this.selector = options.selector === undefined ? undefined : parseSelector(options.selector);
    checkUsage(options, this.named);
  }

  async subjects(): Promise<Subject[]> {
    const { options, saved } = this;
    const common = { recursive: options.recursive ?? false, progress: showProgress };
    const isPlain =
      (options.kustomize ?? options.base ?? options.name) === undefined &&
      this.named.every(({ is }) => is === 'manifests');
    const plain = new Collection(this.collectionOptions(false));
    if (isPlain) await readInto(plain, { ...common, paths: this.paths, allowEmptyList: false });
    await readInto(saved, { ...common, paths: this.savedPaths, allowEmptyList: true });
    const hasRivals = common.recursive && plain.hasRivals;
    const isRendered = !isPlain || hasRivals || plain.objects.some((object) => isGitOpsKind(kindOf(object)));
    plain.defineBy(saved);
    saved.defineBy(plain);
    accept(isRendered ? [saved] : [plain, saved]);
    const opened = withSources({ locate: (identity, path) => saved.locate(identity, path) }, () =>
      openSnapshot(saved.objects),
    );
    const cluster = meansLive(options) ? await withLiveCluster(opened, options) : opened;
    if (!isRendered) return [this.subjectOf(plain, cluster, opened)];
    const streams = isPlain
      ? plain.streams.map(({ name, bytes = Buffer.alloc(0) }) => ({ name, bytes }))
      : await this.streams();
    return this.rendered({ options, paths: this.paths, streams, namespace: this.namespace, cluster }, opened);
  }

  private collectionOptions(existing: boolean): ConstructorParameters<typeof Collection>[0] {
    return { namespace: this.namespace, existing, unknownFields: UNKNOWN_FIELDS[this.options.validate ?? 'strict'] };
  }

  /** Stdin and pipes. A path that does not exist is refused here. */
  private async streams(): Promise<Rendering['streams']> {
    const others = this.paths.filter((path) => !existsSync(path) || !survey(path, DISK, false));
    const sources = (await Promise.all(others.map((path) => sourcesAt(path, false)))).flat();
    return Promise.all(sources.map(async ({ name, read }) => ({ name, bytes: await read() })));
  }

  private async rendered(rendering: Rendering, opened: Snapshot): Promise<Subject[]> {
    const { collect, isUnchanged, renderRevision, renderWorkTree } = await import('./rendering.ts');
    const { base } = this.options;
    const subjectOf = (output: Output & { name?: string }, isQuiet: boolean): Subject => {
      const applied = collect(output, this.collectionOptions(false));
      applied.defineBy(this.saved);
      this.saved.defineBy(applied);
      accept([applied], { isQuiet });
      const { cluster } = rendering;
      const { kubernetesVersion } = this.options;
      const isKnown = statedVersion({ ...cluster, applied: applied.objects, kubernetesVersion }) !== undefined;
      return this.subjectOf(applied, cluster, opened, isKnown ? undefined : versionNeededBy(applied, output.name));
    };
    const inputsOf = (version: Output): Inputs => subjectOf(version, true).inputs;
    const environments = await renderWorkTree(rendering);
    const earlier = base === undefined ? undefined : await renderRevision(base, rendering);
    const baseOf = (environment: Environment, now: Inputs): Subject['base'] => {
      const old =
        earlier?.length === 1 && environments.length === 1
          ? earlier[0]
          : earlier?.find(({ name }) => name === environment.name);
      if (old && isUnchanged(old, environment)) return 'unchanged';
      try {
        return earlier && (old ? inputsOf(old) : { ...now, applied: [] });
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        warn(`${base} is not valid, so every finding counts as new: ${error.problems[0]?.message}`);
        return { ...now, applied: [] };
      }
    };
    return environments.map((environment) => {
      const subject = subjectOf(environment, false);
      return {
        ...subject,
        name: environment.name,
        rendered: { environment, inputsOf },
        base: baseOf(environment, subject.inputs),
      };
    });
  }

  private unread(): NotModelled[] {
    if (this.options.recursive) return [];
    const others = [
      ...this.named,
      ...[...(this.options.snapshot ?? []), ...(this.options.kustomize ?? [])].flatMap(
        (path) => survey(path, DISK, false) ?? [],
      ),
    ];
    const paths = others.map(({ path }) => path);
    return this.named.flatMap((argument) =>
      argument.is === 'manifests' ? unreadSubfolders(argument, DISK, paths) : [],
    );
  }

  private subjectOf(applied: Collection, cluster: Snapshot, opened: Snapshot, assumed?: Version): Subject {
    const { options, saved, selector, namespace } = this;
    const onCluster = meansLive(options) || options.snapshot !== undefined;
    // On a cluster -l only narrows the report, unless it goes with --prune.
    const filter = onCluster && !options.prune ? undefined : selector;
    const inputs: Inputs = {
      ...cluster,
      applied: filter ? selectApplied(applied.objects, filter, warn) : applied.objects,
      prune: options.prune && selector,
      builtInNodes: options.nodes,
      provider: options.provider,
      kubernetesVersion: options.kubernetesVersion ?? assumed,
      notModelled: [
        ...(cluster.notModelled ?? []),
        ...saved.notModelled,
        ...uncomparedValues(opened, applied.objects),
        ...applied.notModelled,
        ...this.unread(),
      ],
      locate: (identity, path) => applied.locateForReport(identity, path) ?? saved.locate(identity, path),
    };
    acceptUnder(versionOf(inputs), applied);
    const scope = {
      namespace: options.allNamespaces ? undefined : options.namespace || undefined,
      selector: options.prune ? undefined : selector,
    };
    return { inputs, scope: onCluster ? scope : {}, namespace, files: applied, options };
  }
}

export async function readSubjects(options: InputOptions): Promise<Subject[]> {
  const target = meansLive(options) ? (await import('../live/kubeconfig.ts')).findTarget(options) : undefined;
  return new Reading(options, options.namespace || target?.namespace || 'default').subjects();
}

/** Those that `--environment` names, or else all. */
export function chosen(subjects: readonly Subject[], names: readonly string[] | undefined): Subject[] {
  const known = subjects.flatMap(({ name }) => name ?? []);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown === undefined) return subjects.filter(({ name = '' }) => names?.includes(name) ?? true);
  const suggestion =
    known.length > 0 ? `There is ${listed(known, 20)}.` : 'The input is plain manifests, which make only one.';
  throw new InputError({ message: `there is no environment ${unknown}`, suggestion });
}
