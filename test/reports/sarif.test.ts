import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect, test } from 'vitest';
import { ROOT, scratchFolder, stowage } from '../support/run.ts';
import { check, folderWith, HEALTHY, HOSTILE, NOT_MODELLED, STUCK, stuck, TWO_RULES, yamlOf } from './check.ts';

const SCHEMA = join(ROOT, 'node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json');
const ajv = addFormats(new Ajv2020({ strict: false, unicodeRegExp: false }));
const validate = ajv.compile(JSON.parse(readFileSync(SCHEMA, 'utf8')));
const SARIF = ['-o', 'sarif', ...TWO_RULES];

/** The log's one run, once the log has passed the schema. */
function runOf({ stdout }: { stdout: string }) {
  const log = JSON.parse(stdout);
  validate(log);
  expect(validate.errors).toBeNull();
  return log.runs[0];
}

const artifactOf = (run) => run.results[0].locations[0].physicalLocation.artifactLocation;

test('the schema refuses a log that is wrong', () => {
  const runs = [{ tool: { driver: { name: 'x' } }, results: [{ level: 'fatal', message: { text: '' } }] }];
  expect(validate({ version: '2.1.0', runs })).toBe(false);
});

test('each finding is a result, with its rule, level and place', async () => {
  const output = await check([...HEALTHY, STUCK], SARIF, 'deploy/my app#1 ü.yaml');
  const run = runOf(output);
  expect(output.code).toBe(1);
  expect(
    run.results.map(({ ruleIndex, ruleId, level }) => [run.tool.driver.rules[ruleIndex].id, ruleId, level]),
  ).toEqual([
    ['rollout-stuck', 'rollout-stuck', 'error'],
    ['drain-stranded', 'drain-stranded', 'warning'],
  ]);
  const [{ message, locations, baselineState }] = run.results;
  expect(message.text).toMatch(/^deployment\/web never finishes a rollout\. /);
  expect(artifactOf(run)).toEqual({ uri: 'deploy/my%20app%231%20%C3%BC.yaml', uriBaseId: '%SRCROOT%' });
  expect(locations[0].physicalLocation.region.startLine).toBeGreaterThan(yamlOf(HEALTHY).split('\n').length);
  expect(baselineState).toBeUndefined();
});

test('a fingerprint outlives a move to another file and line, and no two are alike', async () => {
  const prints = async (objects: object[], file: string) =>
    runOf(await check(objects, SARIF, file)).results.map(({ partialFingerprints }) => partialFingerprints);
  const before = await prints([STUCK], 'a.yaml');
  expect(await prints([...HEALTHY, STUCK], 'b.yaml')).toEqual(before);
  expect(before[1]).not.toEqual(before[0]);
  // Code scanning keeps its alerts by this value.
  expect(before[0]).toEqual({
    'stowageFinding/v1': '8bd89ee2178f6aafac64ce5c63369840114fa947cd2f89752acdece8c82f379e',
  });
});

test('a baseline sets baselineState', async () => {
  const args = [
    '-o',
    'sarif',
    '--rule',
    'rollout-stuck',
    '--baseline',
    join(ROOT, 'test/fixtures/baselines/version-1.json'),
  ];
  const { results } = runOf(await check([STUCK, stuck('other', 'other')], args));
  expect(
    Object.fromEntries(results.map(({ properties, baselineState }) => [properties.workload, baselineState])),
  ).toEqual({
    'deployment/web': 'unchanged',
    'deployment/other': 'new',
  });
});

test('an absolute path is made relative, unless it is outside the working folder; stdin has a stand-in', async () => {
  const folder = folderWith({ 'app.yaml': yamlOf([STUCK]) });
  const file = join(folder, 'app.yaml');
  const uriFrom = async (cwd: string, path: string) =>
    artifactOf(runOf(await stowage(['check', '-f', path, ...SARIF], { cwd, input: yamlOf([STUCK]) }))).uri;
  expect(await uriFrom(folder, file)).toBe('app.yaml');
  expect(await uriFrom(scratchFolder(), file)).toBe(pathToFileURL(file).href);
  expect(await uriFrom(folder, '-')).toBe('stdin');
});

test('with no finding the log is still valid, and tells what is not modelled', async () => {
  const run = runOf(await check([NOT_MODELLED], SARIF));
  expect(run.results).toEqual([]);
  expect(run.invocations[0].toolExecutionNotifications[0].message.text).toContain('volcano');
});

test('a name is never a link or a placeholder', async () => {
  const texts = runOf(await check(HOSTILE, SARIF)).results.map(({ message }) => message.text);
  expect(texts).toHaveLength(2 * HOSTILE.length);
  expect(texts.join()).toContain('\\[link\\](www.example.com)');
  expect(texts.join()).not.toMatch(/[^\\]\]\(|[^{]\{0\}|\p{Cc}/u);
});
