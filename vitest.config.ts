import { defineConfig } from 'vitest/config';

const REAL = '**/*.real.test.ts';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'offline', include: ['{src,test}/**/*.test.ts'], exclude: [REAL], testTimeout: 120_000 } },
      {
        // Each file starts its own control plane, and watches it in real time: one at a time, after the others.
        test: {
          name: 'real',
          include: [`{src,test}/${REAL}`],
          globalSetup: 'test/control-plane/install.ts',
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          testTimeout: 300_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
