import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const REAL = '**/*.real.test.ts';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'offline',
          include: ['{src,test}/**/*.test.ts'],
          exclude: [REAL],
          globalSetup: 'test/support/tell-skipped.ts',
          // The engine keeps no state between calls, so the files of one worker share it, loaded and warmed up once.
          isolate: false,
          maxWorkers: availableParallelism(),
          testTimeout: 180_000,
          hookTimeout: 120_000,
        },
      },
      {
        // A control plane is watched in real time, so most of a file's time is waiting. More than two would starve them.
        test: {
          name: 'real',
          include: [`{src,test}/${REAL}`],
          globalSetup: 'test/control-plane/install.ts',
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
          testTimeout: 300_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
