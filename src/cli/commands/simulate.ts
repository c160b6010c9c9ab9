import type { Command } from '@commander-js/extra-typings';
import { simulateWithHistory } from '../../answers/history/recorder.ts';
import { chooseScenario, type Simulation, simulate, withoutSecrets } from '../../answers/simulate.ts';
import { type Runs, simulateRuns } from '../../answers/simulate-runs.ts';
import type { Reported } from '../../report/simulation/summary.ts';
import { simulationLines } from '../../report/simulation/text.ts';
import { EXIT } from '../failure.ts';
import { readInputs, withInputOptions, withSources } from '../inputs.ts';
import { defineMaintenance } from '../maintenance.ts';
import { outputOption, printData, printResult, seedOption, wholeNumber } from '../output.ts';
import { clearProgress, showProgress } from '../progress.ts';

const MOST_RUNS = 1000;

const HELP = `
A Scenario is one more object among the manifests:

  apiVersion: stowage.dev/v1alpha1
  kind: Scenario
  metadata: { name: power-loss }
  spec:
    steps:
      - { at: 1m, fail: { hosting: deployment/web } }
    until: 10m
    expect:
      - { workload: deployment/web, maxDowntime: 30s }

Examples:
  stowage simulate drain node-1 node-2
  stowage simulate upgrade general --snapshot cluster.json
  stowage simulate zone-loss
  stowage simulate -f deploy/ -f power-loss.yaml
  stowage simulate -f deploy/ -f power-loss.yaml --runs 20
  stowage simulate --snapshot cluster.json -f upgrade.yaml -o html > upgrade.html`;

/** Of several runs, the one to tell in full is the first that went wrong. */
function seedToShow({ failures, steps, seeds }: Runs): number | undefined {
  return failures[0]?.seeds[0] ?? steps.flatMap(({ blockedSeeds }) => blockedSeeds)[0] ?? seeds[0];
}

async function draw(reported: Reported, output: 'text' | 'html', all: boolean): Promise<void> {
  if (output === 'text') return printResult(output, reported, (terminal) => simulationLines(reported, all, terminal));
  const page = (await import('../../report/simulation/page.ts')).simulationPage(reported);
  clearProgress();
  process.stdout.write(page);
}

export function define(command: Command): void {
  const simulateCommand = withInputOptions(command)
    .option('--scenario <name>', 'which Scenario to play (default: the last in the input)')
    .option(
      '--runs <n>',
      'play it under this many seeds (default: 1 for a Scenario, else 8)',
      wholeNumber(1, MOST_RUNS),
    )
    .option('--all', 'print every event, workload and finding')
    .addOption(seedOption())
    .addOption(outputOption('html'))
    .addHelpText('after', HELP)
    .action(async (options) => {
      const { inputs, scope } = await readInputs(options);
      const { scenario, seed, runs: count, output, all = false } = options;
      const runs = withSources(inputs, () =>
        count === undefined ? undefined : simulateRuns(inputs, { scenario, scope, seed }, count, showProgress),
      );
      const playing = { scenario, scope, seed: runs ? seedToShow(runs) : seed, progress: showProgress };
      let simulation: Simulation;
      if (output === 'json' || output === 'yaml') {
        simulation = withSources(inputs, () => simulate(inputs, playing));
        printData(output, { ...withoutSecrets(simulation), runs });
      } else {
        const played = withSources(inputs, () => simulateWithHistory(inputs, playing));
        const { steps = [] } = chooseScenario(inputs, scenario).scenario.spec;
        await draw({ ...played, steps, runs }, output, all);
        ({ simulation } = played);
      }
      if (simulation.expectations.some(({ passed }) => !passed)) process.exitCode = EXIT.found;
    });
  defineMaintenance(command, () => simulateCommand.opts());
}
