import { type Command, Option, type OptionValues } from '@commander-js/extra-typings';
import { listed } from '../collections/words.ts';
import { MODELLED_VERSIONS, type Version } from '../kube/features.ts';
import { PROVIDER_NAMES, type ProviderName } from '../kube/providers.ts';
import { LIMITS } from '../manifests/limits.ts';
import { modelledVersion, wholeNumber } from './output.ts';

export type InputOptions = {
  filename?: string[];
  recursive?: true;
  kustomize?: string[];
  values?: string[];
  set?: string[];
  release?: string;
  apiVersions?: string[];
  offline?: true;
  environment?: string[];
  /** The git revision to compare with, which only `check` takes. */
  base?: string;
  /** Of an environment of `.stowage.yaml`. */
  name?: string;
  /** The files of WorkloadDefinitions that `.stowage.yaml` names. */
  definitions?: string[];
  snapshot?: string[];
  live?: true;
  context?: string;
  kubeconfig?: string;
  namespace?: string;
  allNamespaces?: true;
  selector?: string;
  prune?: true;
  nodes?: number;
  provider?: ProviderName;
  kubernetesVersion?: Version;
  validate?: keyof typeof UNKNOWN_FIELDS;
};

/** The words of kubectl's --validate. */
export const UNKNOWN_FIELDS = {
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
    .option(
      '-f, --filename <path>',
      'manifests, a chart, a kustomization, a repository, or - for stdin (repeatable)',
      repeated,
    )
    .option('-R, --recursive', 'read subfolders too')
    .option('-k, --kustomize <folder>', 'a kustomization to build with your kubectl or kustomize', repeated)
    .option('--values <file>', "a chart's values; the last file wins, and takes the fixes (repeatable)", repeated)
    .option('--set <key=value>', "one of a chart's values (repeatable)", repeated)
    .option('--release <name>', "the name of a chart's release (default: release-name)")
    .option(
      '--api-versions <version>',
      'an API version that charts are to find, beside the built-in ones (repeatable)',
      repeated,
    )
    .option('--offline', 'pull no remote chart; one that is not in the cache is not judged')
    .option('--environment <name>', 'only this overlay, cluster or Argo CD destination (repeatable)', repeated)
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
      new Option('--provider <name>', 'who runs the cluster (default: as its nodes tell)').choices(PROVIDER_NAMES),
    )
    .option(
      '--kubernetes-version <version>',
      `${MODELLED_VERSIONS} (default: the cluster's, or else 1.34)`,
      modelledVersion,
    )
    .addOption(
      new Option('--validate <mode>', 'warn or ignore lets manifests have unknown fields (default: strict)').choices(
        Object.keys(UNKNOWN_FIELDS),
      ),
    );
  return command as Command<Args, Options & InputOptions>;
}

export function meansLive({ live, context, kubeconfig, filename, kustomize, snapshot }: InputOptions): boolean {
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
