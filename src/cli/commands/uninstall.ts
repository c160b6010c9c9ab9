import type { Command } from '@commander-js/extra-typings';
import { counted } from '../../collections/words.ts';
import { HOUR } from '../../kube/time.ts';
import type { UninstallResult } from '../../operator/uninstall.ts';
import { printable, type Terminal, wrap } from '../../report/terminal.ts';
import { EXIT } from '../failure.ts';
import { duration, operatorNamespaceOption } from '../operator-options.ts';
import { outputOption, printResult } from '../output.ts';

const EXAMPLES = `
Examples:
  stowage uninstall --dry-run               list what would be undone
  stowage uninstall                         undo it; an operator that still runs stands down

Your policies stay, and so does what you installed: remove that with helm uninstall or kubectl delete.`;

function nameOf({ object, namespace }: { object: string; namespace?: string }): string {
  return printable(namespace ? `${object} in ${namespace}` : object);
}

function summary({ changes, left, dryRun }: UninstallResult): string {
  if (changes.length + left.length === 0) return 'Nothing to undo.';
  const made = `${dryRun ? 'Dry run: would make' : 'Made'} ${counted(changes.length, 'change')}.`;
  return left.length > 0 ? `${made} ${counted(left.length, 'object')} could not be undone.` : made;
}

function text(result: UninstallResult, { paint, width }: Terminal): string[] {
  const warning = "The operator's Deployment is still there. Remove it, or its next pod will do everything again.";
  const lines = [
    ...result.changes.flatMap((change) => [
      `${change.action.padEnd(6)}  ${nameOf(change)}`,
      ...change.details.map((detail) => paint('dim', `          ${printable(detail)}`)),
    ]),
    ...result.left.flatMap((left) => [
      `${paint('red', 'left')}    ${nameOf(left)}`,
      ...wrap(left.reason, width, ' '.repeat(10)),
    ]),
  ];
  return [
    ...lines,
    ...(lines.length > 0 ? [''] : []),
    summary(result),
    ...(result.operatorInstalled ? wrap(warning, width) : []),
  ];
}

export function define(command: Command): void {
  command
    .option('--dry-run', 'list what would be undone, and change nothing')
    .option(
      '--evict-after <duration>',
      'evict a held pod that cannot go back to its ReplicaSet once its replacement is ready, or after this long',
      duration(0, HOUR),
    )
    .option('--kubeconfig <file>', 'the cluster to work on (default: as kubectl)')
    .option('--context <name>', 'the kubeconfig context to use')
    .addOption(operatorNamespaceOption())
    .addOption(outputOption())
    .addHelpText('after', EXAMPLES)
    .action(async (options) => {
      const [{ connect }, { uninstall }] = await Promise.all([
        import('../../live/connection.ts'),
        import('../../operator/uninstall.ts'),
      ]);
      const result = await uninstall(await connect(options), options);
      printResult(options.output, result, (terminal) => text(result, terminal));
      if (result.left.length > 0) process.exitCode = EXIT.found;
    });
}
