import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeInBrowser, launchBrowser, openReport } from '../support/browser.ts';
import { apart, asList, deployment, nodes, ours, scenario } from '../support/builders.ts';
import { stowage } from '../support/run.ts';

const DRAIN = [
  ...nodes(2),
  deployment('web', 2, apart('web')),
  deployment('api', 1),
  scenario({ steps: [{ at: '1m', drain: 'n1' }], until: '3m', expect: [{ workload: 'deploy/web', maxPending: 0 }] }),
];

async function htmlOf(objects: object[]) {
  const { stdout, stderr } = await stowage(['simulate', '-f', '-', '-o', 'html'], { input: asList(objects) });
  expect(stdout, stderr).toMatch(/^<!doctype html>/);
  return stdout;
}

describeInBrowser('simulate -o html', () => {
  let browser: Browser;
  let drain: string;
  beforeAll(async () => {
    [browser, drain] = await Promise.all([launchBrowser(), htmlOf(DRAIN)]);
  }, 120_000);
  afterAll(() => browser?.close());

  test('has a lane for each node, and labels that follow the slider', async () => {
    const { page, problems } = await openReport(browser, drain);
    const details = (row: string) => page.locator(`${row} .label small`).allTextContents();
    expect(await page.locator('.lane .label').allTextContents()).toEqual([
      expect.stringMatching(/^Pending 1 pod/),
      expect.stringMatching(/^n1 cordoned, 0 pods/),
      expect.stringMatching(/^n2 Ready, 2 pods/),
    ]);
    expect(await details('.plot')).toEqual(['1 of 2 serving', '1 of 1 serving', '2 of 2 up']);
    await page.getByRole('slider').fill('30');
    await page.getByText('At 30s').waitFor();
    expect(await details('.plot')).toEqual(['2 of 2 serving', '1 of 1 serving', '2 of 2 up']);
    expect((await details('.lane'))[0]).toBe('0 pods');
    expect(await page.locator('main').innerText()).toContain('FAILED deployment/web maxPending');
    expect(problems).toEqual([]);
  });

  test('draws a Pending pod from when it was made, and says why on a click', async () => {
    const { page } = await openReport(browser, drain);
    const pending = page.locator('.lane').first();
    const [track, bar] = await Promise.all([
      pending.locator('.track').boundingBox(),
      pending.locator('rect').boundingBox(),
    ]);
    expect((bar.x - track.x) / track.width).toBeCloseTo(1 / 3, 2);
    await pending.getByRole('button').click();
    const detail = await page.getByRole('status').innerText();
    expect(detail).toMatch(/Why it was Pending at 1m: .*n2 holds a pod of app=web/);
    expect(detail).toContain('0/2 nodes are available');
  });

  test('narrows to one workload, and opens a pod from the keyboard', async () => {
    const { page } = await openReport(browser, drain);
    await page.getByLabel('Workload', { exact: true }).selectOption({ label: 'deployment/api' });
    await expect.poll(() => page.getByRole('button', { name: /^web-/ }).count(), { timeout: 30_000 }).toBe(0);
    await page.getByRole('button', { name: /^api-/ }).last().press('Enter');
    expect(await page.getByRole('status').innerText()).toMatch(/starting for 10s; serving for/);
  });

  test('follows the reader’s colour scheme, and fits a phone', async () => {
    const backgrounds = [];
    for (const colorScheme of ['light', 'dark'] as const) {
      const { page } = await openReport(browser, drain, { colorScheme, viewport: { width: 390, height: 800 } });
      backgrounds.push(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(390);
    }
    expect(backgrounds).toEqual(['rgb(255, 255, 255)', 'rgb(20, 23, 28)']);
  });

  test('shows markup in names as text', async () => {
    const markup = '</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>&amp;';
    // A name may hold no slash.
    const name = '<img src=x onerror=alert(3)>&lt;';
    const group = ours('NodeGroup', 'pool', { size: 1, zones: [markup] });
    const { page, problems } = await openReport(
      browser,
      await htmlOf([group, deployment('web'), ours('Scenario', name, {})]),
    );
    expect(await page.title()).toBe(`Scenario ${name}`);
    expect(await page.locator('h1').textContent()).toBe(`Scenario ${name}`);
    expect(await page.locator('.lane .label').last().textContent()).toContain(markup);
    expect(await page.locator('img').count()).toBe(0);
    expect(problems).toEqual([]);
  });

  test('runs no script but its own', async () => {
    const { page, problems } = await openReport(
      browser,
      drain.replace('<main>', '<script>document.title = "ran"</script><main>'),
    );
    expect(await page.title()).toBe('Scenario test');
    expect(problems).toEqual([expect.stringContaining('Content Security Policy')]);
  });

  test('starts with the nodes on which the most happens, and shows more on request', async () => {
    const failure = scenario({ steps: [{ at: '1m', fail: 'n77' }], until: '10m' });
    const { page } = await openReport(browser, await htmlOf([...nodes(80), deployment('web', 2000), failure]));
    expect(await page.locator('.lane').count()).toBe(31);
    expect(await page.locator('.lane .label', { hasText: 'n77' }).textContent()).toContain('NotReady');
    await page.getByRole('button', { name: 'Show more' }).click();
    await expect.poll(() => page.locator('.lane').count(), { timeout: 30_000 }).toBe(61);
  });
});
