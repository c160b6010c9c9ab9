import { gunzipSync } from 'node:zlib';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError } from '../../kube/errors.ts';
import { inMebibytes, LIMITS } from '../limits.ts';

export interface Encoding {
  /** What its byte order mark says, if it has one. */
  readonly mark: ReturnType<typeof getBOMEncoding>;
  readonly gzip: boolean;
}

export const PLAIN_TEXT: Encoding = { mark: null, gzip: false };

const BOM = '\ufeff';
export const UTF8_BOM = Buffer.from(BOM);

function unpack(name: string, packed: Buffer): Buffer {
  const maxOutputLength = Math.min(LIMITS.fileBytes, Math.max(LIMITS.objectBytes, packed.length * LIMITS.gzipRatio));
  try {
    return gunzipSync(packed, { maxOutputLength, chunkSize: 1 << 20 });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ERR_BUFFER_TOO_LARGE') {
      throw new InputError({
        message: `${name} unpacks to more than ${inMebibytes(maxOutputLength)}, the limit for a gzip file of its size`,
        suggestion: 'If it really holds manifests, unpack it first.',
      });
    }
    throw new InputError({
      message: `${name} is ${code === 'Z_BUF_ERROR' ? 'truncated' : 'damaged'} (gzip: ${message})`,
      suggestion: 'Copy or make the file again.',
    });
  }
}

/** A file's content as UTF-8 without a byte order mark, and how it was stored. */
export function decode(name: string, stored: Buffer): { bytes: Buffer; encoding: Encoding } {
  const gzip = stored[0] === 0x1f && stored[1] === 0x8b;
  const unpacked = gzip ? unpack(name, stored) : stored;
  const mark = getBOMEncoding(unpacked);
  if (mark && unpacked.length > LIMITS.markedBytes)
    throw new InputError({
      message: `${name} is larger than ${inMebibytes(LIMITS.markedBytes)}, the limit for a file with a byte order mark`,
      suggestion: 'Save it as UTF-8 without one.',
    });
  // UTF-8 stays as bytes, since the dump of a large cluster is longer than a string may be.
  return { bytes: mark ? Buffer.from(legacyHookDecode(unpacked)) : unpacked, encoding: { mark, gzip } };
}

/** The inverse of `decode`, for a file that was not packed. */
export function encode(bytes: Buffer, { mark }: Encoding): Buffer {
  if (!mark) return bytes;
  const marked = Buffer.from(BOM + bytes.toString(), mark === 'utf-8' ? 'utf8' : 'utf16le');
  return mark === 'utf-16be' ? marked.swap16() : marked;
}
