import { load } from 'js-yaml';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeInBrowser, launchBrowser, openReport } from '../support/browser.ts';
import { asList, budget } from '../support/builders.ts';
import { hpa } from '../support/played.ts';
import { stowage } from '../support/run.ts';
import { check, HEALTHY, HOSTILE, HOSTILE_NAMES, many, NOT_MODELLED, STUCK, TWO_RULES } from './check.ts';

const OBJECTS = [...HEALTHY, STUCK, NOT_MODELLED];
const HTML = ['-o', 'html', ...TWO_RULES];

describeInBrowser('check -o html', () => {
  let browser: Browser;
  let html: string;
  beforeAll(async () => {
    [browser, { stdout: html }] = await Promise.all([launchBrowser(), check(OBJECTS, HTML)]);
  }, 120_000);
  afterAll(() => browser?.close());

  test('is a grid of workloads by drills, the worst first', async () => {
    const { page, problems } = await openReport(browser, html);
    const rows = await page
      .locator('.grid > * > tr:first-child')
      .evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent.trim())));
    const cells = (row: string[]) => Object.fromEntries(row.map((cell, column) => [rows[0][column], cell]));
    expect(rows.slice(1).map(cells)).toMatchObject([
      { Workload: 'deployment/web', deploy: '✓', rollout: 'stuck', drain: 'stranded' },
      { Workload: 'deployment/batch', deploy: '?', rollout: '?', drain: '?' },
      { Workload: 'deployment/api', deploy: '✓', rollout: '✓', drain: '✓' },
    ]);
    expect(await page.locator('main').innerText()).toMatch(
      /1 error, 1 warning.*Input: app\.yaml.*Not judged.*volcano/s,
    );
    expect(rows[0]).not.toContain('webhooks');
    expect(await page.getByRole('region').count()).toBe(0);
    expect(problems).toEqual([]);
  });

  test("an error opens with its explanation, its fix's diff and its timeline", async () => {
    const { page } = await openReport(browser, html);
    await page.getByRole('button', { name: 'rollout-stuck' }).click();
    const finding = page.getByRole('region', { name: 'Finding' });
    expect(await finding.innerText()).toMatch(/never finishes a rollout.*app\.yaml:\d+.*each hold a pod of app=web/s);
    expect(await finding.locator('.diff .passed').allInnerTexts()).toContainEqual(
      expect.stringContaining('maxUnavailable: 1'),
    );
    await finding.locator('.lane').first().getByRole('button').click();
    expect(await finding.locator('.detail').innerText()).toContain("didn't match pod anti-affinity rules");
  });

  test('a click opens another finding, whose Scenario simulate replays; a second click closes it', async () => {
    const { page } = await openReport(browser, html);
    const chip = page.getByRole('button', { name: 'drain-stranded' });
    await chip.click();
    await page.locator('.lane .label', { hasText: 'cordoned' }).waitFor();
    const input = asList([...OBJECTS, load(await page.locator('.scenario').textContent()) as object]);
    const { workloads } = JSON.parse((await stowage(['simulate', '-f', '-', '-o', 'json'], { input })).stdout);
    expect(workloads.find(({ workload }) => workload === 'deployment/web')).toMatchObject({ ready: 2, pending: 1 });
    await chip.click();
    await page.getByRole('region').waitFor({ state: 'detached' });
  });

  test('a rule that several drills give stands under the one that found it, and a later one that fails shows no tick', async () => {
    const blocked = [HEALTHY[0], budget('api', { maxUnavailable: 0 }), hpa('api', 2, 4)];
    const { page } = await openReport(
      browser,
      (await check(blocked, ['-o', 'html', '--rule', 'drain-blocked'])).stdout,
    );
    const [drills, cells] = await Promise.all(
      ['thead tr', 'tbody tr'].map((row) => page.locator(row).first().locator('> *').allTextContents()),
    );
    expect([cells[drills.indexOf('drain')], cells[drills.indexOf('hpa-minimum')]]).toEqual(['blocked', '–']);
  });

  test('the filter keeps the rows that match', async () => {
    const { page } = await openReport(browser, html);
    await page.getByRole('searchbox').fill('API');
    await expect
      .poll(() => page.getByRole('rowheader').allInnerTexts(), { timeout: 30_000 })
      .toEqual(['deployment/api']);
  });

  test('the same input gives the same bytes', async () => {
    expect((await check(OBJECTS, HTML)).stdout).toBe(html);
  });

  test('names stay text', async () => {
    const { stdout } = await check(HOSTILE, HTML, '<!--<script>/</script><b>.yaml');
    const { page, problems } = await openReport(browser, stdout);
    for (const chip of await page.getByRole('button', { name: 'drain-stranded' }).all()) await chip.click();
    expect(await page.getByRole('region').innerText()).toContain('</script><b>.yaml');
    expect((await page.getByRole('rowheader').allTextContents()).map((text) => text.trim())).toEqual(
      expect.arrayContaining(HOSTILE_NAMES.map((name) => `deployment/${name}`)),
    );
    expect(await page.locator('main :is(img, script, a, b)').count()).toBe(0);
    expect(problems).toEqual([]);
  });

  test('hundreds of findings make a page of a few megabytes, and each still opens', { timeout: 600_000 }, async () => {
    const args = ['-o', 'html', '--runs', '1', '--nodes', '6', '--rule', 'rollout-outage,drain-outage'];
    const { stdout } = await check(many(510), args);
    expect(stdout.length).toBeLessThan(4_000_000);
    const { page, problems } = await openReport(browser, stdout);
    expect(await page.locator('main').innerText()).toContain('Left out: 10 more workloads, with 20 findings');
    await page.locator('button.chip').first().click();
    await page.locator('.timeline').waitFor();
    await page.locator('button.chip').last().click();
    await page.getByText('no room for its timeline').waitFor();
    expect(problems).toEqual([]);
  });
});
