import { isUtf8 } from 'node:buffer';
import { gunzipSync } from 'node:zlib';
import { InputError } from '../../kube/errors.ts';
import { inMebibytes, LIMITS } from '../limits.ts';

export interface Encoding {
  readonly charset: 'utf-8' | 'utf-16le' | 'utf-16be' | 'latin1';
  readonly bom: boolean;
  readonly gzip: boolean;
}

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

/** Manifests start with an ASCII character, so UTF-16 shows even without its byte order mark. */
function charsetOf(bytes: Buffer): Encoding['charset'] {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return isUtf8(bytes) ? 'utf-8' : 'latin1';
}

/** In slices, since a string ends at 512 MB. */
function toUtf8(bytes: Buffer, charset: Encoding['charset']): Buffer {
  const decoder = charset === 'latin1' ? undefined : new TextDecoder(charset, { ignoreBOM: true });
  const slices: Buffer[] = [];
  for (let start = 0; start < bytes.length; start += LIMITS.objectBytes) {
    const slice = bytes.subarray(start, start + LIMITS.objectBytes);
    slices.push(Buffer.from(decoder?.decode(slice, { stream: true }) ?? slice.toString('latin1')));
  }
  return Buffer.concat(slices);
}

/** A file's content as UTF-8 without a byte order mark, and how it was stored. */
export function decode(name: string, stored: Buffer): { bytes: Buffer; encoding: Encoding } {
  const gzip = stored[0] === 0x1f && stored[1] === 0x8b;
  const unpacked = gzip ? unpack(name, stored) : stored;
  const charset = charsetOf(unpacked);
  const bytes = charset === 'utf-8' ? unpacked : toUtf8(unpacked, charset);
  const bom = bytes.subarray(0, UTF8_BOM.length).equals(UTF8_BOM);
  return { bytes: bom ? bytes.subarray(UTF8_BOM.length) : bytes, encoding: { charset, bom, gzip } };
}

/** The inverse of `decode`, for a file that was not packed. */
export function encode(text: string, { charset, bom }: Encoding): Buffer {
  const marked = bom ? BOM + text : text;
  return charset === 'utf-16be' ? Buffer.from(marked, 'utf16le').swap16() : Buffer.from(marked, charset);
}
