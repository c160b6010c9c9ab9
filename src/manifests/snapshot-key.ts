import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { InputError } from '../kube/errors.ts';

export const KEY_VARIABLE = 'STOWAGE_SNAPSHOT_KEY';
/** A snapshot shows whether a key is the right one, so a short key could be found by trying. */
const SHORTEST_KEY = 32;

export function keyFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'stowage', 'snapshot.key');
}

export function randomKey(): string {
  return randomBytes(SHORTEST_KEY).toString('hex');
}

/** The secret behind the hashes in this user's snapshots, if there is one yet. */
export function findKey(): string | undefined {
  const given = process.env[KEY_VARIABLE];
  if (!given && !existsSync(keyFile())) return undefined;
  const key = (given || readFileSync(keyFile(), 'utf8')).trim();
  if (key.length >= SHORTEST_KEY) return key;
  throw new InputError({
    message: `the key in ${given ? KEY_VARIABLE : keyFile()} has fewer than ${SHORTEST_KEY} characters`,
    suggestion: 'Make one with: openssl rand -hex 32',
  });
}

/** The same, made on first use. Undefined if it cannot be stored, as in a container with no home folder. */
export function findOrMakeKey(): string | undefined {
  const known = findKey();
  if (known) return known;
  try {
    mkdirSync(dirname(keyFile()), { recursive: true, mode: 0o700 });
    writeFileSync(keyFile(), `${randomKey()}\n`, { flag: 'wx', mode: 0o600 });
  } catch {
    // Another run may have stored a key meanwhile, and then that one counts.
  }
  return findKey();
}
