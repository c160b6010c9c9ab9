import { type Command, Option, type OptionValues } from '@commander-js/extra-typings';
import { listed } from '../collections/words.ts';
import { InputError, type Problem } from '../kube/errors.ts';
import type { Inputs } from '../kube/inputs.ts';
import { identityOf } from '../kube/objects.ts';
import { parseSelector } from '../kube/selectors.ts';
import type { LabelSelector } from '../kube/types/index.ts';
import { LIMITS } from '../manifests/limits.ts';
import { Collection } from '../manifests/reading/collection.ts';
import { readInto } from '../manifests/reading/read.ts';
import { selectApplied } from '../manifests/reading/select.ts';
import { openSnapshot, type Snapshot } from '../manifests/snapshot-format.ts';
import { uncomparedValues } from '../manifests/uncompared.ts';
import { sizeProblems } from '../manifests/validating/size.ts';
import { warn, wholeNumber } from './output.ts';
import { showProgress } from './progress.ts';

export type InputOptions = {
  filename?: string[];
  recursive?: true;
  kustomize?: string[];
  snapshot?: string[];
  live?: true;
  context?: string;
  kubeconfig?: string;
  namespace?: string;
  allNamespaces?: true;
  selector?: string;
  prune?: true;
  nodes?: number;
  validate?: keyof typeof UNKNOWN_FIELDS;
};

/** The objects given by -f and -k, and where each was written. */
export type ManifestFiles = Collection;

export interface ReadInputs {
  readonly inputs: Inputs;
  /** What narrows the report. */
  readonly scope: { readonly namespace?: string; readonly selector?: LabelSelector };
  /** The namespace of KIND/NAME. */
  readonly namespace: string;
  readonly files: ManifestFiles;
}

const MOST_WARNINGS = 20;
/** The words of kubectl's --validate. */
const UNKNOWN_FIELDS = {
  strict: 'error',
  true: 'error',
  warn: 'warn',
  ignore: 'near-miss',
  false: 'near-miss',
} as const;

function repeated(value: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}

/** Adds the options that say what a command is asked about. */
export function withInputOptions<Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
): Command<Args, Options & InputOptions> {
  command
    .option('-f, --filename <path>', 'manifests to apply: a file, a folder, or - for stdin (repeatable)', repeated)
    .option('-R, --recursive', 'read subfolders too')
    .option('-k, --kustomize <folder>', 'a kustomization to build with your kubectl or kustomize', repeated)
    .option('--snapshot <path>', 'what already exists: a snapshot, kubectl get output, Nodes (repeatable)', repeated)
    .option('--live', 'read what already exists from your cluster (the default when no file is given)')
    .option('--context <name>', 'the kubeconfig context of that cluster')
    .option('--kubeconfig <file>', 'the kubeconfig of that cluster')
    .option('-n, --namespace <name>', 'for objects that name none; on a cluster, also narrows the report')
    .option('-A, --all-namespaces', 'report on every namespace, even with -n')
    .option('-l, --selector <selector>', 'apply only the objects with these labels; on a cluster, narrows the report')
    .option('--prune', 'delete existing objects that match -l and are not among the manifests')
    .option(
      '--nodes <n>',
      'the size of the built-in cluster (default: 3; check and fix fit it to the input)',
      wholeNumber(1, LIMITS.builtInNodes),
    )
    .addOption(
      new Option('--validate <mode>', 'warn or ignore lets manifests have unknown fields (default: strict)').choices(
        Object.keys(UNKNOWN_FIELDS),
      ),
    );
  return command as Command<Args, Options & InputOptions>;
}

function checkUsage({ filename = [], kustomize = [], snapshot = [], prune, selector }: InputOptions): void {
  if ([...filename, ...snapshot].filter((path) => path === '-').length > 1)
    throw new InputError('stdin (-) can be read only once');
  if (prune && !selector?.trim())
    throw new InputError({ message: '--prune needs -l', suggestion: 'Say what it may delete: --prune -l app=web' });
  if (prune && filename.length + kustomize.length === 0) throw new InputError('--prune needs manifests: give -f or -k');
}

function printWarnings(warnings: readonly Problem[]): void {
  for (const { source, message, suggestion } of warnings.slice(0, MOST_WARNINGS))
    warn(`${source ? `${source.file}:${source.line}: ` : ''}${message}${suggestion ? `. ${suggestion}` : ''}`);
  if (warnings.length > MOST_WARNINGS) warn(`and ${warnings.length - MOST_WARNINGS} more`);
}

/** Reads -f and --snapshot, and refuses them with every problem at once. */
async function readFiles(
  options: InputOptions,
  namespace: string,
): Promise<{ applied: Collection; saved: Collection }> {
  const { filename = [], kustomize, snapshot = [], validate = 'strict' } = options;
  const unknownFields = UNKNOWN_FIELDS[validate];
  const applied = new Collection({ namespace, existing: false, unknownFields });
  const saved = new Collection({ namespace, existing: true, unknownFields });
  const common = { recursive: options.recursive ?? false, progress: showProgress };
  await readInto(applied, { ...common, paths: filename, kustomizations: kustomize, allowEmptyList: false });
  await readInto(saved, { ...common, paths: snapshot, allowEmptyList: true });
  printWarnings([...applied.warnings, ...saved.warnings]);
  const problems = [applied, saved].flatMap((collection) => [
    ...collection.problems,
    ...sizeProblems(collection.objects).map((problem) =>
      located(problem, (identity, path) => collection.locate(identity, path)),
    ),
  ]);
  if (problems.length > 0) throw new InputError(problems);
  return { applied, saved };
}

function located(problem: Problem, locate: Inputs['locate']): Problem {
  return problem.source || !problem.object ? problem : { ...problem, source: locate?.(problem.object, problem.path) };
}

function meansLive({ live, context, kubeconfig, filename, kustomize, snapshot }: InputOptions): boolean {
  return (live ?? context ?? kubeconfig) !== undefined || !(filename ?? kustomize ?? snapshot);
}

/** What was given, for the title of a report: `deploy/, over cluster.json`. */
export function inputName(options: InputOptions): string {
  const { filename = [], kustomize = [], snapshot = [], context } = options;
  const live = meansLive(options) ? [`the live cluster${context ? ` ${context}` : ''}`] : [];
  return [
    [...filename, ...kustomize],
    [...live, ...snapshot],
  ]
    .map((paths) => listed(paths.map((path) => (path === '-' ? 'stdin' : path))))
    .filter(Boolean)
    .join(', over ');
}

/** With a live cluster, --snapshot adds to it: NodeGroups, for one. */
async function withLiveCluster(saved: Snapshot, options: InputOptions): Promise<Snapshot> {
  const { readCluster } = await import('../live/read-cluster.ts');
  const live = await readCluster(options, showProgress);
  if (saved.existing.length === 0) return live;
  const existing = new Map([...live.existing, ...saved.existing].map((object) => [identityOf(object), object]));
  return { ...live, existing: [...existing.values()], salt: saved.salt };
}

export async function readInputs(options: InputOptions): Promise<ReadInputs> {
  checkUsage(options);
  const selector = options.selector === undefined ? undefined : parseSelector(options.selector);
  const live = meansLive(options);
  const target = live ? (await import('../live/kubeconfig.ts')).findTarget(options) : undefined;
  const namespace = options.namespace || target?.namespace || 'default';
  const { applied, saved } = await readFiles(options, namespace);
  const locate: Inputs['locate'] = (identity, path) => applied.locate(identity, path) ?? saved.locate(identity, path);
  const opened = withSources({ locate }, () => openSnapshot(saved.objects));
  const cluster = live ? await withLiveCluster(opened, options) : opened;
  const onCluster = live || options.snapshot !== undefined;
  // On a cluster -l only narrows the report, unless it goes with --prune.
  const filter = onCluster && !options.prune ? undefined : selector;
  const inputs: Inputs = {
    ...cluster,
    applied: filter ? selectApplied(applied.objects, filter, warn) : applied.objects,
    prune: options.prune && selector,
    builtInNodes: options.nodes,
    notModelled: [
      ...(cluster.notModelled ?? []),
      ...saved.notModelled,
      ...uncomparedValues(opened, applied.objects),
      ...applied.notModelled,
    ],
    locate,
  };
  const scope = {
    namespace: options.allNamespaces ? undefined : options.namespace || undefined,
    selector: options.prune ? undefined : selector,
  };
  return { inputs, scope: onCluster ? scope : {}, namespace, files: applied };
}

/** Runs the core, which knows no files, and gives the problems that it throws their file and line. */
export function withSources<T>({ locate }: Pick<Inputs, 'locate'>, answer: () => T): T {
  try {
    return answer();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(error.problems.map((problem) => located(problem, locate)));
  }
}
