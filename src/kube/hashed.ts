import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils';

const PREFIX = 'hashed:';
/** Enough to notice a change, and too few bits to single out a long secret by trying them all. */
const BYTES = 5;

/** What a snapshot holds in place of private text. Stored snapshots depend on every byte of this. */
export function hashed(text: string, salt: string): string {
  return PREFIX + bytesToHex(sha256(utf8ToBytes(`${salt}\n${text}`)).subarray(0, BYTES));
}

export function isHashOf(stored: unknown, text: string, salt: string): boolean {
  return typeof stored === 'string' && stored.startsWith(PREFIX) && stored === hashed(text, salt);
}
