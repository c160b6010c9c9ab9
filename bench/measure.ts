import { spawnSync } from 'node:child_process';
import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { STOWAGE, scratchFolder } from '../test/support/run.ts';

export interface Measurement {
  readonly seconds: number;
  /** Peak resident memory; only for Node.js programs. */
  readonly megabytes?: number;
}

const REPORT_MEMORY =
  "data:text/javascript,process.on('exit',()=>console.error('maxRSS',process.resourceUsage().maxRSS))";
/** A run is repeated until it has taken this long, up to five times. */
const ENOUGH_SECONDS = 15;

function once(program: string, args: readonly string[]): Measurement {
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, { stdio: ['ignore', 'ignore', 'pipe'], encoding: 'utf8' });
  const seconds = (performance.now() - start) / 1000;
  // 1 means that something was found, and 3 that nothing could be judged.
  if (![0, 1, 3].includes(status ?? -1) || /^\s+at /m.test(stderr))
    throw new Error(`${args.join(' ')} ended with ${status}: ${stderr}`);
  const kilobytes = /maxRSS (\d+)/.exec(stderr)?.[1];
  return { seconds, megabytes: kilobytes ? Number(kilobytes) / 1024 : undefined };
}

/** The median wall time of a whole process. */
export function measure(program: string, args: readonly string[], enough = ENOUGH_SECONDS): Measurement {
  const runs: Measurement[] = [];
  for (let total = 0; total < enough && runs.length < 5; total += runs.at(-1)?.seconds ?? 0)
    runs.push(once(program, args));
  return runs.sort((a, b) => a.seconds - b.seconds)[Math.floor(runs.length / 2)] as Measurement;
}

export function measureNode(script: string, ...args: string[]): Measurement {
  return measure(process.execPath, ['--import', REPORT_MEMORY, script, ...args]);
}

export function measureStowage(...args: string[]): Measurement {
  return measureNode(STOWAGE, ...args);
}

/** Writes a v1 List item by item, since it may be larger than a string can be. Returns its size in bytes. */
export function writeList(file: string, items: Iterable<unknown>, indent?: number): number {
  const descriptor = openSync(file, 'w');
  let [bytes, separator] = [writeSync(descriptor, '{"apiVersion":"v1","kind":"List","items":['), ''];
  for (const item of items) {
    bytes += writeSync(descriptor, separator + JSON.stringify(item, null, indent));
    separator = ',';
  }
  bytes += writeSync(descriptor, ']}');
  closeSync(descriptor);
  return bytes;
}

export const folder = scratchFolder();

export function saved(name: string, objects: Iterable<unknown>): string {
  const file = join(folder, `${name}.json`);
  writeList(file, objects);
  return file;
}

export function report(work: string, { seconds, megabytes }: Measurement, ...ratios: string[]): void {
  const memory = megabytes === undefined ? [] : [`${Math.round(megabytes)} MB`];
  console.log(`${work}: ${[`${seconds.toFixed(2)} s`, ...memory, ...ratios].join('; ')}`);
}

export function times({ seconds }: Measurement, other: Measurement, what: string): string {
  return `${(seconds / other.seconds).toFixed(1)} times ${what} (${other.seconds.toFixed(2)} s)`;
}
