import { describe } from 'vitest';
import { binariesMissing } from './install.ts';

/** `describe`, for tests that need the real binaries: skipped without them. Under CI=true the set-up has failed by then. */
export const describeReal = describe.skipIf(binariesMissing());
