import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core';
import { describe } from 'vitest';
import { BROWSERS, browserPath } from './browser-path.ts';
import { scratchFolder } from './run.ts';

/** `describe`, for tests that need a browser: skipped without one, except under CI=true, where they fail. */
export const describeInBrowser = describe.skipIf(!browserPath && process.env.CI !== 'true');

export function launchBrowser() {
  if (!browserPath) throw new Error(`These tests need one of ${BROWSERS.join(', ')} on the PATH`);
  return chromium.launch({ executablePath: browserPath });
}

/** Opens a report from a file, as its reader would. `problems` gathers errors, dialogs and every further request. */
export async function openReport(browser: Browser, html: string, options: BrowserContextOptions = {}) {
  const file = join(scratchFolder(), 'report.html');
  writeFileSync(file, html);
  const url = pathToFileURL(file).href;
  const page = await browser.newPage({ offline: true, ...options });
  const problems: string[] = [];
  page.on('pageerror', ({ message }) => problems.push(message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('request', (request) => request.url() !== url && problems.push(`request for ${request.url()}`));
  page.on('dialog', (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  await page.goto(url);
  return { page, problems };
}
