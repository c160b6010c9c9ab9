import { readdir } from 'node:fs/promises';
import { build } from 'esbuild';

const FOLDER = 'src/report/html';
const PAGE = /^(\w+)\.page\.tsx$/;

async function bundled(file: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [`${FOLDER}/${file}`],
    bundle: true,
    minify: true,
    write: false,
    platform: 'browser',
    target: 'es2022',
    logLevel: 'warning',
  });
  return JSON.stringify(outputFiles.map(({ text }) => text).join(''));
}

/** esbuild `define`s that put the browser's code in the program: `PAGE_STYLE`, and `PAGE_SCRIPTS.name` for each `name.page.tsx`. */
export async function pageDefines(): Promise<Record<string, string>> {
  const defines: Record<string, string> = { PAGE_STYLE: await bundled('page.css') };
  for (const file of await readdir(FOLDER)) {
    const name = PAGE.exec(file)?.[1];
    if (name) defines[`PAGE_SCRIPTS.${name}`] = await bundled(file);
  }
  return defines;
}
