import { setFlagsFromString } from 'node:v8';

/**
 * A run is over in seconds, and inlining makes V8's optimiser so slow that most of it passes in unoptimised code.
 * Without it short runs take a fifth less time, and long ones no more. Later versions have a quicker middle tier.
 */
export function tuneForShortRuns(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--no-turbo-inlining');
}
