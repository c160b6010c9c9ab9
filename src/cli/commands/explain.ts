import type { Command } from '@commander-js/extra-typings';
import { explain, explainPending } from '../../answers/explain.ts';
import { explainNode } from '../../answers/explain-node.ts';
import { isAnyPodStuck } from '../../answers/pending.ts';
import { explainLines, explainPendingLines } from '../../report/explain.ts';
import { explainNodeLines } from '../../report/explain-node.ts';
import { versionGaps } from '../../simulator/loading/gaps.ts';
import { EXIT } from '../failure.ts';
import { readInputs, withInputOptions, withSources } from '../inputs.ts';
import { outputOption, printResult, seedOption, warn } from '../output.ts';
import { showProgress } from '../progress.ts';
import { targetFrom } from '../target.ts';

const EXAMPLES = `
Examples:
  stowage explain                           every Pending pod of your cluster, by cause
  stowage explain pod web-7c9d-x2 -n shop   one pod's verdict on every node
  stowage explain deploy/web -f deploy/     its first Pending pod, or else one more replica
  stowage explain node/ip-10-0-1-59         why the autoscaler keeps it, or when it would go`;

export function define(command: Command): void {
  withInputOptions(command)
    .argument('[kind/name]', 'a pod, a workload or a node; without one, every Pending pod')
    .argument('[name]', 'the name, when the kind stands alone')
    .addOption(outputOption())
    .addOption(seedOption())
    .addHelpText('after', EXAMPLES)
    .action(async (first, second, options) => {
      const node = /^(?:nodes?|no)\/(.+)$/i.exec(second === undefined ? (first ?? '') : `${first}/${second}`)?.[1];
      const target = first === undefined || node ? undefined : targetFrom(first, second);
      const { inputs, scope, namespace } = await readInputs(options);
      for (const { message } of versionGaps(inputs)) warn(message);
      const { seed, output } = options;
      if (node) {
        const result = withSources(inputs, () => explainNode(inputs, node, { seed, progress: showProgress }));
        printResult(output, result, (terminal) => explainNodeLines(result, terminal));
        return;
      }
      if (target === undefined) {
        const result = withSources(inputs, () => explainPending(inputs, { seed, scope, progress: showProgress }));
        printResult(output, result, (terminal) => explainPendingLines(result, terminal));
        if (isAnyPodStuck(result)) process.exitCode = EXIT.found;
        return;
      }
      const result = withSources(inputs, () => explain(inputs, { target, namespace, seed, progress: showProgress }));
      printResult(output, result, (terminal) => explainLines(result, terminal));
      if (result.role === 'unbound' && result.node === null) process.exitCode = EXIT.found;
    });
}
