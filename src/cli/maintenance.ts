import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { MaintenanceResult, Question } from '../answers/maintenance.ts';
import { InputError } from '../kube/errors.ts';
import type { Inputs } from '../kube/inputs.ts';
import { ON_TIMEOUT } from '../kube/providers.ts';
import { parseSelector } from '../kube/selectors.ts';
import { DAY, parseDuration } from '../kube/time.ts';
import { EXIT } from './failure.ts';
import { type InputOptions, readInputs, withSources } from './inputs.ts';
import { printResult } from './output.ts';
import { clearProgress, showProgress } from './progress.ts';

/** The options of `simulate` itself, which its subcommands share. */
export type SharedOptions = InputOptions & {
  output: 'text' | 'json' | 'yaml' | 'html';
  scenario?: string;
  runs?: number;
  seed?: number;
  all?: true;
};

const EXITS = { safe: EXIT.fine, outage: EXIT.found, blocked: EXIT.found, unknown: EXIT.unanswered } as const;

const CLOSING = `
The verdict is safe (exit 0), outage or blocked (exit 1), or unknown (exit 3). Nothing is written to a cluster.

Examples:`;

function countOrPercentage(text: string): number | string {
  if (/^\d{1,4}$/.test(text)) return Number(text);
  if (/^(100|\d\d?)%$/.test(text)) return text;
  throw new InvalidArgumentError('It must be a whole number or a percentage, such as 2 or 33%.');
}

function duration(text: string): string {
  if ((parseDuration(text) ?? Number.POSITIVE_INFINITY) <= 7 * DAY) return text;
  throw new InvalidArgumentError('It must be a duration of at most a week, such as 30m.');
}

async function page(inputs: Inputs, result: MaintenanceResult): Promise<string> {
  const { simulateWithHistory } = await import('../answers/history/recorder.ts');
  const { simulationPage } = await import('../report/simulation/page.ts');
  const { circumstances, doubtSentences, findingSentences, verdictSentence } = await import('../report/maintenance.ts');
  const { scenario } = result;
  const played = simulateWithHistory({ ...inputs, applied: [...inputs.applied, scenario] }, { progress: showProgress });
  const details = [circumstances(result), ...findingSentences(result), ...doubtSentences(result)].filter(Boolean);
  const verdict = { sentence: verdictSentence(result), isSafe: result.verdict === 'safe', details };
  return simulationPage({ ...played, steps: scenario.spec.steps ?? [] }, verdict);
}

async function answer(question: Question, options: SharedOptions, fixes: 'none' | 'errors'): Promise<void> {
  const { output, seed, runs, all = false } = options;
  if (options.scenario !== undefined) throw new InputError(`--scenario does not go with ${question.kind}`);
  const { answerMaintenance } = await import('../answers/maintenance.ts');
  const { maintenanceLines } = await import('../report/maintenance.ts');
  const { inputs } = await readInputs(options);
  const result = withSources(inputs, () =>
    answerMaintenance(inputs, question, {
      seed,
      runs,
      fixes,
      timelines: output === 'json' || output === 'yaml',
      progress: showProgress,
    }),
  );
  if (output === 'html') {
    const text = await page(inputs, result);
    clearProgress();
    process.stdout.write(text);
  } else printResult(output, result, (terminal) => maintenanceLines(result, terminal, all));
  process.exitCode = EXITS[result.verdict];
}

/** Adds `drain`, `upgrade` and `zone-loss` to `simulate`. `shared` gives that command's own options once they are parsed. */
export function defineMaintenance(simulate: Command, shared: () => SharedOptions): void {
  const subcommand = (name: string, description: string, examples: string): Command<[], { fixes: 'none' | 'errors' }> =>
    simulate
      .command(name)
      .description(description)
      .configureHelp({ showGlobalOptions: true })
      .addOption(
        new Option('--fixes <for>', 'which findings to search fixes for')
          .choices(['none', 'errors'])
          .default('errors' as const),
      )
      .addHelpText('after', CLOSING + examples);

  subcommand(
    'drain',
    'can these nodes be drained, and what goes down?',
    `
  stowage simulate drain node-1 node-2
  stowage simulate drain -l pool=old --delete-emptydir-data   here -l selects the nodes, as with kubectl drain`,
  )
    .argument('[node...]', 'the nodes, in the order in which they are drained')
    .option('--force', 'go on though a pod has no controller')
    .option('--delete-emptydir-data', 'go on though a pod has an emptyDir')
    .option('--ignore-daemonsets', "leave DaemonSets' pods where they are, which is the default")
    .action((nodes, { force, deleteEmptydirData, fixes }) => {
      const { selector: text, ...options } = shared();
      if ((nodes.length === 0) === !text?.trim())
        throw new InputError('name the nodes to drain, or select them with -l, but not both');
      const selector = text ? parseSelector(text) : undefined;
      return answer({ kind: 'drain', nodes, selector, force, deleteEmptydirData }, options, fixes);
    });

  subcommand(
    'upgrade',
    "what will block a pool's upgrade, as its provider does it?",
    `
  stowage simulate upgrade general
  stowage simulate upgrade general --max-surge 33% --instance-type m7i.xlarge`,
  )
    .argument('[pool]', 'a node group or a NodePool; it may be left out where there is only one')
    .option('--max-surge <n>', 'how many new nodes come first: a count or a percentage', countOrPercentage)
    .option(
      '--max-unavailable <n>',
      "how many nodes may be drained beyond that; for Karpenter, the pool's budget",
      countOrPercentage,
    )
    .option(
      '--drain-timeout <duration>',
      "how long one drain may take; for Karpenter, the pool's terminationGracePeriod",
      duration,
    )
    .addOption(
      new Option('--on-timeout <what>', 'delete the pods, stop the upgrade, or skip the node').choices(ON_TIMEOUT),
    )
    .option('--instance-type <name>', 'the type of the new nodes')
    .action((pool, { fixes, ...flags }) => answer({ kind: 'upgrade', pool, ...flags }, shared(), fixes));

  subcommand(
    'zone-loss',
    'would the cluster survive the loss of a zone?',
    `
  stowage simulate zone-loss
  stowage simulate zone-loss us-east-1a -o html > zone.html`,
  )
    .argument('[zone]', 'without one, a table of all zones')
    .action((zone, { fixes }) => answer({ kind: 'zone-loss', zone }, shared(), fixes));
}
