import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const REAL = '**/*.real.test.ts';

/** These take a minute or more. One that began late would still run long after the other worker had finished. */
const SLOW = /(operator\/operator|fixes|verdicts|install\/install|scenarios\/live)\.real|verdicts\/recorded/;

/** Without times from an earlier run, as in CI, Vitest goes by the size of a file, and the slowest files are short. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isQuick = ({ moduleId }: TestSpecification): number => Number(!SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isQuick(a) - isQuick(b));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowFirst },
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
