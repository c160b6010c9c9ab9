const MIB = 1024 ** 2;

/** Each is well above what real clusters have; docs/inputs.md states them. */
export const LIMITS = {
  /** Of one file, once unpacked: the most that a Buffer holds on Node 20. */
  fileBytes: 4096 * MIB - 1,
  /** Of a file with a byte order mark, which is decoded into one string. */
  markedBytes: 500 * MIB,
  /** Of one object as it is written. The API server takes 3 MiB. */
  objectBytes: 64 * MIB,
  /** Beyond this, a problem names the line of its document and not of its field. */
  outlinedBytes: 4 * MIB,
  /** How many times its own size a gzip file may unpack to, once that is more than `objectBytes`. */
  gzipRatio: 400,
  nesting: 200,
  /** The values that YAML aliases may add to one file. */
  aliasedValues: 2_000_000,
  /** Kubernetes supports 5,000 nodes and 150,000 pods; the largest managed clusters go further. */
  nodes: 100_000,
  builtInNodes: 20_000,
  pods: 1_000_000,
  runs: 1000,
  seed: 2 ** 31 - 1,
  /** Reading stops after this many problems. */
  problems: 1000,
} as const;

export function inMebibytes(bytes: number): string {
  return `${Math.round(bytes / MIB)} MiB`;
}
