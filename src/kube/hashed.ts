import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils';

const PREFIX = 'hashed:';
/** Enough to notice a change, and too few bits to single out a long secret by trying them all. */
const BYTES = 5;

/** What a snapshot holds in place of private text. Stored snapshots depend on every byte of this. */
export function hashed(text: string, salt: string): string {
  return PREFIX + bytesToHex(sha256(utf8ToBytes(`${salt}\n${text}`)).subarray(0, BYTES));
}

const HASH = `${PREFIX}[0-9a-f]{${2 * BYTES}}`;
const [WHOLE_HASH, QUOTED_HASH] = [new RegExp(`^${HASH}$`), new RegExp(`"${HASH}"`)];

/** Whether the stored value may stand for the text. Without the salt, a hash may stand for any text but the empty one. */
export function mayStandFor(stored: unknown, text: string, salt: string | undefined): boolean {
  if (typeof stored !== 'string' || !WHOLE_HASH.test(stored)) return false;
  return salt === undefined ? text !== '' : stored === hashed(text, salt);
}

export function holdsHash(value: unknown): boolean {
  return QUOTED_HASH.test(JSON.stringify(value));
}
