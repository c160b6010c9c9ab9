import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { InputError } from '../../kube/errors.ts';
import { LIMITS } from '../limits.ts';
import type { Source } from './sources.ts';

const BUILDERS = [
  ['kubectl', 'kustomize'],
  ['kustomize', 'build'],
] as const;

async function build(folder: string): Promise<Buffer> {
  // An absolute path can pass neither for a flag nor for a repository's address.
  const target = resolve(folder);
  if (!(await stat(target).catch(() => undefined))?.isDirectory())
    throw new InputError(`-k takes a folder that holds a kustomization.yaml, and ${folder} is no folder`);
  for (const [program, verb] of BUILDERS) {
    try {
      const options = { encoding: 'buffer', maxBuffer: LIMITS.fileBytes } as const;
      return (await promisify(execFile)(program, [verb, target], options)).stdout;
    } catch (error) {
      const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: Buffer };
      if (code === 'ENOENT') continue;
      const cause = (stderr?.toString().trim() || message).replace(/^error: /i, '').replace(/\s*\n\s*/g, ' ');
      throw new InputError(`${program} ${verb} ${folder} failed: ${cause}`);
    }
  }
  throw new InputError({
    message: '-k needs kubectl or kustomize, and neither is on the PATH',
    suggestion: 'Install one, or build the kustomization elsewhere and pass the result with -f.',
  });
}

/** A kustomization as the user's own kubectl or kustomize builds it. Lines count in that output. */
export function kustomization(folder: string): Source {
  return { name: `<kustomize ${folder}>`, inFolder: false, read: () => build(folder) };
}
