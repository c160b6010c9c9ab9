import { expect, test } from 'vitest';
import { apart, asList, deployment, nodes, patched, scenario } from '../test/support/builders.ts';
import { stowage } from '../test/support/run.ts';
import * as library from './index.ts';

const { check, explain, InputError, place, simulate } = library;

function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

const WEB = frozen(deployment('web', 3, apart('web'), { metadata: { namespace: null } }));
const DRAIN = frozen(scenario({ steps: [{ at: '1m', drain: 'node-1' }], until: '3m' }));

test('exports four questions and one error', () => {
  expect(Object.keys(library).sort()).toEqual(['InputError', 'check', 'explain', 'place', 'simulate']);
});

test.each([
  ['check', [], check],
  ['place', [], place],
  ['explain', ['deploy/web'], (objects, options) => explain(objects, 'deploy/web', options)],
  ['simulate', [], simulate],
])('%s returns what the command prints as JSON, and changes no argument', async (command, args, ask) => {
  const objects = frozen([WEB, DRAIN]);
  const flags = ['-f', '-', '-n', 'shop', '--nodes', '2', '--seed', '7', '-o', 'json'];
  const { stdout } = await stowage([command, ...args, ...flags], { input: asList(objects) });
  const printed = JSON.parse(stdout, (key, value) => (key === 'source' ? null : value));
  expect(ask(objects, frozen({ namespace: 'shop', nodes: 2, seed: 7 }))).toStrictEqual(printed);
});

test('check takes rules and runs, and simulate replays its finding', () => {
  const { findings } = check([WEB], { rules: ['rollout-stuck'], runs: 2, fixes: 'none' });
  expect(findings).toMatchObject([{ rule: 'rollout-stuck', runs: { failed: 2, of: 2 } }]);
  expect(simulate([WEB, findings[0].scenario]).workloads[0].condition).toBe('ProgressDeadlineExceeded');
});

test('existing is the cluster that the objects are applied to', () => {
  const { pods, builtInNodes } = place([WEB], { existing: frozen(nodes(2)) });
  expect([pods.map(({ node }) => node).sort(), builtInNodes]).toEqual([['n1', 'n2', null], undefined]);
});

test('what was left out while reading is told', () => {
  const hook = patched(deployment('hook'), { metadata: { annotations: { 'helm.sh/hook': 'test' } } });
  expect(place([WEB, hook]).notModelled).toMatchObject([{ object: 'deployment/hook' }]);
});

test('a result is the caller’s to change', () => {
  const ask = () => check([WEB], { rules: ['rollout-stuck'], runs: 1 });
  const before = structuredClone(ask());
  (ask().findings[0].scenario.spec as any).cluster.scaleDownEnabled = true;
  expect(ask()).toEqual(before);
});

const circular: any = { kind: 'Pod' };
circular.spec = circular;

test.each([
  ['no object', () => check([]), 'no Kubernetes object'],
  ['no array', () => check(WEB), 'must be an array'],
  ['something else', () => check([{ replicas: 3 }]), 'kind'],
  ['a circular object', () => check([circular]), 'not plain JSON'],
  ['a bad quantity', () => place([deployment('web', 1, { cpu: '2 cores' })]), 'deployment/web'],
  ['a bad Scenario', () => simulate([WEB, scenario({ untill: '1m' })]), 'untill'],
  ['no Scenario', () => simulate([WEB]), 'no Scenario'],
  ['an unknown target', () => explain([WEB], 'deploy/wbe'), 'no deployment "wbe"'],
  ['no target', () => explain([WEB], {} as any), 'KIND/NAME'],
  ['a mistyped option', () => check([WEB], { node: 4 } as any), 'no option node'],
  ['a mistyped rule', () => check([WEB], { rules: ['rollout-stuk' as any] }), 'rollout-stuck'],
  ['endless nodes', () => check([WEB], { nodes: Number.POSITIVE_INFINITY }), 'whole number from 1'],
])('%s is an InputError', (_, call, cause) => {
  expect(call).toThrow(InputError);
  expect(call).toThrow(cause);
});
