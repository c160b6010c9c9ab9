import { chmod, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { pageDefines } from './build-page.ts';

// Some dependencies are CommonJS and call `require` for Node's own modules.
const REQUIRE_SHIM =
  "import { createRequire as shimRequire } from 'node:module'; const require = shimRequire(import.meta.url);";

await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: { stowage: 'src/cli/stowage.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  banner: { js: REQUIRE_SHIM },
  define: await pageDefines(),
  logLevel: 'warning',
});
await chmod('dist/stowage.js', 0o755);
