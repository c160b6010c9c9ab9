import { cpSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT, type RunOptions, run, scratchFolder } from '../support/run.ts';

const NOT_SOURCE = ['.git', '.cache', 'node_modules', 'dist', 'test'];
/** `npm ci` has filled npm's cache. What `npm test` tells its scripts must not reach these other projects. */
export const NPM_ENV = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) =>
      /^npm_(?!config_)|^npm_config_local_prefix/.test(name) ? [[name, undefined]] : [],
    ),
  ),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
};

/** The output of a command that must succeed. */
export async function must(program: string, args: string[], options: RunOptions) {
  const { code, stdout, stderr } = await run(program, args, { ...options, env: { ...NPM_ENV, ...options.env } });
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}\n${stdout}${stderr}`);
  return stdout;
}

/** Packing builds dist/ anew, which other tests are running from; so it is done in a copy. */
function copyOfSource() {
  const copy = scratchFolder();
  for (const name of readdirSync(ROOT)) {
    if (!NOT_SOURCE.includes(name)) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  }
  return copy;
}

export async function tarball() {
  const cwd = copyOfSource();
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  return join(cwd, (await must('npm', ['pack', '--silent'], { cwd })).trim());
}

export async function gitRepository() {
  const cwd = copyOfSource();
  const settings = ['user.name=Stowage', 'user.email=stowage@localhost', 'commit.gpgsign=false'];
  await must('git', ['init', '-q'], { cwd });
  await must('git', ['add', '.'], { cwd });
  await must('git', [...settings.flatMap((setting) => ['-c', setting]), 'commit', '-q', '-n', '-m', 'Copy'], { cwd });
  return pathToFileURL(cwd).href;
}

/** A new project that depends on Stowage alone. */
export async function projectWith(source: string) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'package.json'), '{ "name": "consumer", "private": true }');
  await must('npm', ['install', '--save-dev', source], { cwd });
  return cwd;
}
