import type { Command } from '@commander-js/extra-typings';
import { capacity } from '../../answers/capacity.ts';
import { capacityLines } from '../../report/capacity.ts';
import { readInputs, withInputOptions, withSources } from '../inputs.ts';
import { outputOption, printResult, seedOption } from '../output.ts';
import { showProgress } from '../progress.ts';
import { targetFrom } from '../target.ts';

const EXAMPLES = `
Examples:
  stowage capacity deploy/web -n shop                 on your cluster
  stowage capacity sts/db -f deploy/ -f nodes.yaml    on nodes that you describe`;

export function define(command: Command): void {
  withInputOptions(command)
    .argument('<kind/name>', 'a workload, or a pod to copy')
    .argument('[name]', 'the name, when the kind stands alone')
    .addOption(outputOption())
    .addOption(seedOption())
    .addHelpText('after', EXAMPLES)
    .action(async (first, second, options) => {
      const target = targetFrom(first, second);
      const { inputs, namespace } = await readInputs(options);
      const result = withSources(inputs, () =>
        capacity(inputs, { target, namespace, seed: options.seed, progress: showProgress }),
      );
      printResult(options.output, result, (terminal) => capacityLines(result, terminal));
    });
}
