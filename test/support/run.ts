import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const STOWAGE = join(ROOT, 'dist/stowage.js');

/** Install manifests that other projects publish. The repository holds no copy; tests use them where they are present. */
export const PUBLISHED_MANIFESTS = process.env.STOWAGE_TEST_MANIFESTS ?? join(ROOT, '../shared/manifests');
export const hasPublishedManifests = existsSync(PUBLISHED_MANIFESTS);

export const SNAPSHOT_KEY = 'the key of the snapshots that tests take';

export interface RunOptions {
  input?: string | Buffer;
  cwd?: string;
  env?: Record<string, string>;
}

export async function run(program: string, args: string[], { input, cwd = ROOT, env }: RunOptions = {}) {
  // No test may fall back on the developer's own cluster, or leave a key in their home folder.
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, KUBECONFIG: join(ROOT, 'no-such-kubeconfig'), STOWAGE_SNAPSHOT_KEY: SNAPSHOT_KEY, ...env },
  });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code: code as number | null, stdout, stderr };
}

/** Runs the built program. It talks only to the tests' own servers, so Node need not spend its start on further authorities. */
export function stowage(args: string[], options?: RunOptions) {
  return run(process.execPath, [STOWAGE, ...args], { ...options, env: { NODE_EXTRA_CA_CERTS: '', ...options?.env } });
}

const scratch: string[] = [];
process.on('exit', () => {
  for (const folder of scratch) rmSync(folder, { recursive: true, force: true });
});

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'stowage-test-'));
  scratch.push(folder);
  return folder;
}
