import { BROWSERS, browserPath } from './browser-path.ts';
import { hasPublishedManifests } from './run.ts';

/** Vitest only counts the tests that it skips. This says which they are, and how to run them. */
export default function tellSkipped() {
  if (!browserPath)
    console.warn(`The tests of the HTML reports are skipped: put ${BROWSERS.join(' or ')} on the PATH.`);
  if (!hasPublishedManifests)
    console.warn("The tests on other projects' manifests are skipped: set STOWAGE_TEST_MANIFESTS to a folder of them.");
}
