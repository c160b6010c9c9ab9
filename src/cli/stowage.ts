#!/usr/bin/env node
import { UnansweredError } from '../kube/errors.ts';
import { reportFailure } from './failure.ts';
import { buildProgram } from './program.ts';
import { tuneForShortRuns } from './tuning.ts';

process.stdout.on('error', ({ code, message }: NodeJS.ErrnoException) => {
  // `stowage check | head` closes the pipe early, which is the reader's right.
  if (code !== 'EPIPE') process.exit(reportFailure(new UnansweredError(`cannot write the output: ${message}`)));
});
// There is nowhere left to tell of this one.
process.stderr.on('error', () => {});

try {
  const args = process.argv.slice(2);
  if (args[0] !== 'operator') tuneForShortRuns();
  await (await buildProgram(args)).parseAsync(args, { from: 'user' });
} catch (error) {
  process.exitCode = reportFailure(error);
}
