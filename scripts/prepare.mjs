// npm's `prepare`. It is JavaScript because it may have to fetch the tools that run TypeScript.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const TSX = 'node_modules/tsx/dist/cli.mjs';
const { npm_command: command, npm_execpath: npm } = process.env;

// In a checkout, `npx stowage` runs this too, and a build would take dist/ from under any other run.
if (command === 'exec' && existsSync('dist/stowage.js')) process.exit();

// Without the flag, npm would report success and leave a link to a temporary clone that it has deleted.
const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global: globally, npm_config_install_links: copies } = process.env;
if (fromGit && globally === 'true' && copies !== 'true' && !existsSync(TSX)) {
  console.error('To install Stowage globally from git, add --install-links.');
  process.exit(1);
}

// For a global install from git, which is how pre-commit installs a hook, npm fetches no dev dependency.
if (!existsSync(TSX)) {
  const here = ['--global=false', '--location=project', `--prefix=${process.cwd()}`];
  execFileSync(process.execPath, [npm, 'ci', ...here, '--include=dev', '--ignore-scripts'], {
    stdio: ['ignore', 2, 2],
  });
}
execFileSync(process.execPath, [TSX, 'scripts/build.ts'], { stdio: 'inherit' });
