import type { Command } from '@commander-js/extra-typings';
import { isAnyPodStuck } from '../../answers/pending.ts';
import { place } from '../../answers/place.ts';
import { placeLines } from '../../report/place.ts';
import { EXIT } from '../failure.ts';
import { readInputs, withInputOptions, withSources } from '../inputs.ts';
import { outputOption, printResult, seedOption } from '../output.ts';
import { showProgress } from '../progress.ts';

const EXAMPLES = `
Examples:
  stowage place -f deploy/ -f nodes.yaml    who goes where
  stowage place --live -f deploy/           where the new pods land on your cluster
  stowage place -n shop                     where one namespace's pods are`;

export function define(command: Command): void {
  withInputOptions(command)
    .option('--all-nodes', 'draw every node, however many there are')
    .addOption(outputOption())
    .addOption(seedOption())
    .addHelpText('after', EXAMPLES)
    .action(async (options) => {
      const { inputs, scope } = await readInputs(options);
      const result = withSources(inputs, () => place(inputs, { seed: options.seed, scope, progress: showProgress }));
      printResult(options.output, result, (terminal) => placeLines(result, terminal, options.allNodes));
      if (isAnyPodStuck(result)) process.exitCode = EXIT.found;
    });
}
