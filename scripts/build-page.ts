import { readdir } from 'node:fs/promises';
import { build, type Metafile } from 'esbuild';

const FOLDER = 'src/report/html';
const PAGE = /^(\w+)\.page\.tsx$/;

/** esbuild `define`s that put the browser's code in the program: `PAGE_STYLE`, and `PAGE_SCRIPTS.name` for each `name.page.tsx`. */
export async function buildPages(): Promise<{ define: Record<string, string>; metafiles: Metafile[] }> {
  const files = (await readdir(FOLDER)).filter((file) => PAGE.test(file));
  const built = await Promise.all(
    ['page.css', ...files].map(async (file) => {
      const { outputFiles, metafile } = await build({
        entryPoints: [`${FOLDER}/${file}`],
        bundle: true,
        minify: true,
        write: false,
        metafile: true,
        platform: 'browser',
        target: 'es2022',
        logLevel: 'warning',
      });
      const name = PAGE.test(file) ? file.replace(PAGE, 'PAGE_SCRIPTS.$1') : 'PAGE_STYLE';
      return { name, code: outputFiles.map(({ text }) => text).join(''), metafile };
    }),
  );
  return {
    define: Object.fromEntries(built.map(({ name, code }) => [name, JSON.stringify(code)])),
    metafiles: built.map(({ metafile }) => metafile),
  };
}
