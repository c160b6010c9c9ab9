import { CommanderError } from '@commander-js/extra-typings';
import { InputError, type Problem, UnansweredError } from '../kube/errors.ts';
import { printable } from '../report/terminal.ts';
import { clearProgress } from './progress.ts';

export const EXIT = { fine: 0, found: 1, badInput: 2, unanswered: 3 } as const;

const MOST_PROBLEMS = 100;

function describe({ message, suggestion, source }: Problem): string {
  const place = source ? `${source.file}:${source.line}: ` : '';
  return `error: ${printable(place + message)}\n${suggestion ? `  ${printable(suggestion)}\n` : ''}`;
}

/** Tells the user what went wrong, and returns the exit code. */
export function reportFailure(error: unknown): number {
  clearProgress();
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.fine : EXIT.badInput;
  if (error instanceof InputError) {
    const hidden = error.problems.length - MOST_PROBLEMS;
    process.stderr.write(error.problems.slice(0, MOST_PROBLEMS).map(describe).join(''));
    if (hidden > 0) process.stderr.write(`and ${hidden} more\n`);
    return EXIT.badInput;
  }
  if (error instanceof UnansweredError) {
    process.stderr.write(describe(error));
    return EXIT.unanswered;
  }
  const message = `a fault in Stowage: ${error instanceof Error ? error.message : String(error)}`;
  process.stderr.write(describe({ message, suggestion: 'Please report it. STOWAGE_DEBUG=1 prints the stack.' }));
  if (process.env.STOWAGE_DEBUG && error instanceof Error) process.stderr.write(`${error.stack}\n`);
  return EXIT.unanswered;
}
