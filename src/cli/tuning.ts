import { setFlagsFromString } from 'node:v8';

/**
 * A run is over in seconds, and V8's optimiser spends them on inlining and on copying loops while hot code waits.
 * Held back, it makes short runs take a quarter less time, and long ones no more. Later versions have a quicker middle tier.
 */
export function tuneForShortRuns(): void {
  if (!process.versions.node.startsWith('20.')) return;
  setFlagsFromString('--no-turbo-inlining');
  setFlagsFromString('--no-turbo-loop-peeling');
  // The young generation ends up at its largest anyway, and each step on the way copies what is in it.
  setFlagsFromString('--semi-space-growth-factor=16');
}
