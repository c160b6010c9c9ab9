import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { InputError } from '../kube/errors.ts';

/** By paths from their own top folder. */
export type Files = ReadonlyMap<string, Buffer>;

const MOST_SECONDS = 120;
const MOST_OUTPUT_BYTES = 400 * 1024 ** 2;
const MOST_AT_ONCE = Math.max(4, availableParallelism());
const LONGEST_COMPLAINT = 600;

/** The program ran, and refused what it was given. The message is its own. */
export class ProgramFailure extends Error {}

export class MissingProgram extends InputError {}

let scratch: string | undefined;

function scratchFolder(): string {
  if (scratch) return scratch;
  const made = realpathSync(mkdtempSync(join(tmpdir(), 'stowage-')));
  process.once('exit', () => rmSync(made, { recursive: true, force: true }));
  scratch = made;
  return made;
}

export function digestOf(...parts: readonly (string | Buffer)[]): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest('hex').slice(0, 32);
}

const staged = new Set<string>();

/** Copies files into a private folder that is named after their content, and so the same for the same files. */
export function stage(files: Files): string {
  const folder = join(scratchFolder(), digestOf(...[...files].flat()));
  if (staged.has(folder)) return folder;
  staged.add(folder);
  mkdirSync(folder);
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function stageText(text: string): string {
  return join(stage(new Map([['text', Buffer.from(text)]])), 'text');
}

let running = 0;
const waiting: (() => void)[] = [];

async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  if (running < MOST_AT_ONCE) running++;
  else await new Promise<void>((resume) => waiting.push(resume));
  try {
    return await work();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else running--;
  }
}

/** On one line, without the names of our private folders. */
function complaintIn(stderr: string): string {
  return stderr
    .slice(Math.max(0, stderr.search(/^error:/im)))
    .replaceAll(scratchFolder(), '\0')
    .replace(/\0[\\/][\da-f]{32}[\\/]?/g, '')
    .replace(/^error: |Use --debug flag.*/gim, '')
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, LONGEST_COMPLAINT);
}

async function execute(program: string, args: readonly string[]): Promise<Buffer | undefined> {
  const limits = { maxBuffer: MOST_OUTPUT_BYTES, timeout: MOST_SECONDS * 1000, killSignal: 'SIGKILL' } as const;
  try {
    return (await promisify(execFile)(program, args, { ...limits, cwd: scratchFolder(), encoding: 'buffer' })).stdout;
  } catch (error) {
    const { code, killed, stderr, message } = error as NodeJS.ErrnoException & { killed?: boolean; stderr?: Buffer };
    if (code === 'ENOENT') return undefined;
    throw new ProgramFailure(killed ? `it took more than ${MOST_SECONDS} s` : complaintIn(String(stderr)) || message);
  }
}

const results = new Map<string, Promise<Buffer | undefined>>();

/**
 * What a program prints; undefined if it is not installed. Since staged files are named after their content, the same
 * command means the same input, and runs once. So a chart that makes up passwords still equals itself.
 */
export function run(program: string, args: readonly string[]): Promise<Buffer | undefined> {
  const key = digestOf(program, ...args);
  const result = results.get(key) ?? inTurn(() => execute(program, args));
  results.set(key, result);
  return result;
}
