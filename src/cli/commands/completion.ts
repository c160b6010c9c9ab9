import { Argument, type Command, type CommandUnknownOpts } from '@commander-js/extra-typings';
import { buildProgram } from '../program.ts';

function flagsOf(command: CommandUnknownOpts): string[] {
  return [...command.options.flatMap(({ short, long }) => [short ?? [], long ?? []].flat()), '--help'];
}

function bash(commands: readonly CommandUnknownOpts[]): string {
  const choices = commands.flatMap((command) =>
    command.options.flatMap(({ short, long, argChoices }) => {
      const patterns = [short, long].flatMap((flag) => (flag ? `${command.name()}:${flag}` : []));
      return argChoices ? `    ${patterns.join('|')}) words='${argChoices.join(' ')}' ;;` : [];
    }),
  );
  const argumentChoices = commands.flatMap((command) => {
    const words = command.registeredArguments[0]?.argChoices?.join(' ');
    return words ? `    ${command.name()}:${command.name()}) words='${words}' ;;` : [];
  });
  const flags = commands.map(
    (command) => `    ${command.name()}:*) [[ $current == -* ]] && words='${flagsOf(command).join(' ')}' ;;`,
  );
  return `_stowage() {
  local current=\${COMP_WORDS[COMP_CWORD]} words=
  case \${COMP_WORDS[1]}:\${COMP_WORDS[COMP_CWORD-1]} in
${[...choices, ...argumentChoices, ...flags].join('\n')}
  esac
  [[ $COMP_CWORD == 1 ]] && words='${commands.map((command) => command.name()).join(' ')} --help --version'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _stowage stowage kubectl-stowage
`;
}

function zsh(commands: readonly CommandUnknownOpts[]): string {
  return `autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n${bash(commands)}`;
}

function fish(commands: readonly CommandUnknownOpts[]): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const lines = commands.flatMap((command) => [
    `complete -c stowage -f -n __fish_use_subcommand -a ${command.name()} -d ${quoted(command.description())}`,
    ...command.registeredArguments.flatMap(({ argChoices }) =>
      argChoices
        ? `complete -c stowage -f -n '__fish_seen_subcommand_from ${command.name()}' -a ${quoted(argChoices.join(' '))}`
        : [],
    ),
    ...command.options.map(({ short, long, required, argChoices, description }) =>
      [
        `complete -c stowage -n '__fish_seen_subcommand_from ${command.name()}'`,
        short && `-s ${short.slice(1)}`,
        long && `-l ${long.slice(2)}`,
        argChoices ? `-x -a ${quoted(argChoices.join(' '))}` : required && '-r',
        `-d ${quoted(description)}`,
      ]
        .filter(Boolean)
        .join(' '),
    ),
  ]);
  return `${lines.join('\n')}\n`;
}

export function define(command: Command): void {
  command
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .addHelpText('after', '\nExamples:\n  source <(stowage completion bash)\n  stowage completion fish | source')
    .action(async (shell) => {
      process.stdout.write({ bash, zsh, fish }[shell]((await buildProgram()).commands));
    });
}
