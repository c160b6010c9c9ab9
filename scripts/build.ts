import { chmod, rm } from 'node:fs/promises';
import { build, type Metafile } from 'esbuild';
import { writeNotices } from './build-notices.ts';
import { buildPages } from './build-page.ts';
import { buildTypes } from './build-types.ts';

const PROGRAM = 'dist/stowage.js';
const FOR_NODE = { bundle: true, platform: 'node', target: 'node20', metafile: true, logLevel: 'warning' } as const;
// Some dependencies are CommonJS: they call `require` for Node's own modules, and read `__filename`.
const REQUIRE_SHIM =
  "import { createRequire as shimRequire } from 'node:module'; const require = shimRequire(import.meta.url);";

async function buildProgram(): Promise<Metafile[]> {
  const pages = await buildPages();
  const { metafile } = await build({
    ...FOR_NODE,
    entryPoints: { stowage: 'src/cli/stowage.ts' },
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    splitting: true,
    format: 'esm',
    banner: { js: REQUIRE_SHIM },
    define: { ...pages.define, __filename: 'import.meta.url' },
  });
  await chmod(PROGRAM, 0o755);
  return [metafile, ...pages.metafiles];
}

/** CommonJS, which `import` and `require` both load: Node 20 and Jest cannot `require` an ES module. */
async function buildLibrary(): Promise<Metafile> {
  const { metafile } = await build({
    ...FOR_NODE,
    entryPoints: ['src/index.ts'],
    outfile: 'dist/index.cjs',
    format: 'cjs',
  });
  return metafile;
}

await rm('dist', { recursive: true, force: true });
const [program, library] = await Promise.all([buildProgram(), buildLibrary(), buildTypes('dist/types')]);
await writeNotices('dist/THIRD-PARTY-NOTICES.txt', [...program, library]);
