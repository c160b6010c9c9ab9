import { MissingProgram, run } from '../programs.ts';

export async function helm(...args: string[]): Promise<Buffer> {
  const output = await run('helm', args);
  if (output) return output;
  throw new MissingProgram({
    message: 'a chart is rendered with helm, which is not on the PATH',
    suggestion:
      'Install Helm 3 or 4 (https://helm.sh/docs/intro/install), or render it elsewhere and pass that with -f.',
  });
}
