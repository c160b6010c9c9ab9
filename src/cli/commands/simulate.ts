import type { Command } from '@commander-js/extra-typings';
import { simulateWithHistory } from '../../answers/history/recorder.ts';
import { chooseScenario } from '../../answers/simulate.ts';
import { type Runs, simulateRuns } from '../../answers/simulate-runs.ts';
import type { Reported } from '../../report/simulation/summary.ts';
import { simulationLines } from '../../report/simulation/text.ts';
import { EXIT } from '../failure.ts';
import { readInputs, withInputOptions, withSources } from '../inputs.ts';
import { outputOption, printResult, seedOption, wholeNumber } from '../output.ts';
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
  stowage simulate -f deploy/ -f power-loss.yaml
  stowage simulate -f deploy/ -f power-loss.yaml --runs 20
  stowage simulate --snapshot cluster.json -f upgrade.yaml -o html > upgrade.html`;

/** Of several runs, the one to tell in full is the first that went wrong. */
function seedToShow({ failures, steps, seeds }: Runs): number | undefined {
  return failures[0]?.seeds[0] ?? steps.flatMap(({ blockedSeeds }) => blockedSeeds)[0] ?? seeds[0];
}

export function define(command: Command): void {
  withInputOptions(command)
    .option('--scenario <name>', 'which Scenario to play (default: the last in the input)')
    .option('--runs <n>', 'play it under this many seeds, and give the range', wholeNumber(1, MOST_RUNS))
    .option('--all', 'print every event and every workload')
    .addOption(seedOption())
    .addOption(outputOption('html'))
    .addHelpText('after', HELP)
    .action(async (options) => {
      const { inputs, scope } = await readInputs(options);
      const { scenario, seed, runs: count, output, all = false } = options;
      const reported = withSources(inputs, (): Reported => {
        const runs = count ? simulateRuns(inputs, { scenario, scope, seed }, count, showProgress) : undefined;
        const { steps = [] } = chooseScenario(inputs, scenario).scenario.spec;
        return {
          ...simulateWithHistory(inputs, { scenario, scope, seed: runs ? seedToShow(runs) : seed }),
          steps,
          runs,
        };
      });
      const { simulation, runs } = reported;
      if (output === 'html') {
        const { simulationPage } = await import('../../report/simulation/page.ts');
        clearProgress();
        process.stdout.write(simulationPage(reported));
      } else {
        printResult(output, { ...simulation, runs }, (terminal) => simulationLines(reported, all, terminal));
      }
      if (simulation.expectations.some(({ passed }) => !passed)) process.exitCode = EXIT.found;
    });
}
