import { Command } from '@commander-js/extra-typings';
import { version } from '../../package.json';
import { nearMiss } from '../collections/near-miss.ts';
import { InputError } from '../kube/errors.ts';

/** A file of commands/: `define` adds the command's arguments, options, examples and action. */
interface CommandFile {
  define(command: Command): void;
}

const COMMANDS: Readonly<Record<string, string>> = {
  check: 'Run every drill, report what breaks, and offer verified fixes',
  fix: 'Print the fixes as a diff, or write them to the files',
  place: 'Show where every pod lands, and what stays Pending',
  explain: "Show one pod's verdict on every node, or every Pending pod by cause",
  capacity: 'Count how many more replicas fit, and name what runs out first',
  simulate: 'Play a Scenario in virtual time',
  snapshot: 'Save a live cluster as a file that every other command reads',
  operator: 'Enforce PlacementPolicy and Headroom in a real cluster',
  manifests: "Print the operator's install manifests",
  uninstall: 'Undo all that the operator did to a cluster',
  completion: 'Print a shell completion script',
};

const EXAMPLES = `
Examples:
  stowage check -f deploy/                  what would break, on a built-in cluster
  helm template . | stowage check -f -      the same for a chart
  stowage check --live -f deploy/           is this change safe on my cluster?
  stowage explain deploy/web                why is it Pending?

Exit codes: 0 nothing wrong, 1 something found, 2 bad input or usage, 3 could not answer.`;

/** Linters take `check deploy/`; kubectl, and so Stowage, wants -f. */
function adviseOnBarePaths(command: Command): void {
  if (command.registeredArguments.length > 0 || !command.options.some(({ short }) => short === '-f')) return;
  command.allowExcessArguments().hook('preAction', ({ args }, acting) => {
    if (args.length === 0 || acting !== command) return;
    const meant = nearMiss(
      args[0] ?? '',
      command.commands.map((subcommand) => subcommand.name()),
    );
    throw new InputError({
      message: `${command.name()} takes no argument, and was given ${args[0]}`,
      suggestion: meant ? `Did you mean ${meant}?` : `Each file or folder needs its own -f: -f ${args[0]}`,
    });
  });
}

/** Loads only the commands that `args` name, or with no `args` all of them. */
export async function buildProgram(args?: readonly string[]): Promise<Command> {
  const program = new Command('stowage')
    .description('Finds stuck rollouts, blocked drains and Pending pods before Kubernetes does.')
    .version(version)
    .addHelpText('after', EXAMPLES)
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  const wanted = args?.find((arg) => Object.hasOwn(COMMANDS, arg));
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (args && name !== wanted) continue;
    const file: CommandFile = await import(`./commands/${name}.ts`);
    file.define(command);
    adviseOnBarePaths(command);
  }
  return program;
}
