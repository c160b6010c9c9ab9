/** A well-mixed 32-bit hash. */
export function hashText(text: string, seed = 0): number {
  let hash = 0x811c9dc5 ^ Math.imul(seed, 0x9e3779b1);
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

/**
 * A number in [0, 1) that depends only on the seed and on what it decides. With no state to advance, an unrelated
 * event cannot shift later choices, so forks and replays agree.
 */
export function chance(seed: number, occasion: string): number {
  return hashText(occasion, seed) / 2 ** 32;
}

export function pick<T>(choices: readonly T[], seed: number, occasion: string): T | undefined {
  return choices[Math.floor(chance(seed, occasion) * choices.length)];
}

/** The characters of Kubernetes' generated names. */
const NAME_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';

export function nameSuffix(text: string, length: number, seed = 0): string {
  let suffix = '';
  for (let round = 0; suffix.length < length; round++) {
    let bits = hashText(text, seed + round * 7919);
    for (let i = 0; i < 6 && suffix.length < length; i++) {
      suffix += NAME_ALPHABET[bits % NAME_ALPHABET.length];
      bits = Math.floor(bits / NAME_ALPHABET.length);
    }
  }
  return suffix;
}
