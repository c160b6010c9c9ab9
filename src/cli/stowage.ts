#!/usr/bin/env node
import { reportFailure } from './failure.ts';
import { buildProgram } from './program.ts';

// `stowage check | head` closes the pipe early, which is the reader's right.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

try {
  const args = process.argv.slice(2);
  await (await buildProgram(args)).parseAsync(args, { from: 'user' });
} catch (error) {
  process.exitCode = reportFailure(error);
}
