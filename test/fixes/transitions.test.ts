import { describe, expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { deploy } from '../../src/simulator/deploy.ts';
import { apart, deployment, job, node, nodes, pod, statefulSet } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hpa } from '../support/played.ts';

import { fastNodes, fixesFor, group, MISTYPED } from './situations.ts';

describe('getting there', () => {
  test.each<[string, object, RegExp]>([
    ["a StatefulSet's Pending pod must be deleted", statefulSet('db', 2, MISTYPED), /delete pod\/db-0/],
    ["a Job's template is immutable", job('once', {}, MISTYPED), /job\/once exists, delete it first.*spec.template/],
    ["so is a Pod's spec", pod('lone', MISTYPED), /pod\/lone exists, delete it first/],
  ])('%s', (_, workload, step) => {
    expect(fixesFor('unschedulable', [...fastNodes, workload]).fixes[0]?.steps).toEqual([expect.stringMatching(step)]);
  });

  test("a Deployment's Pending pod needs no help", () => {
    expect(fixesFor('unschedulable', [...fastNodes, deployment('web', 2, MISTYPED)]).fixes[0]?.steps).toEqual([]);
  });

  test("a StatefulSet's old pod that repels the new one must be deleted too, and the scheduler notices late", () => {
    const [best] = fixesFor('unschedulable', [...nodes(3), statefulSet('db', 4, apart('db'))]).fixes;
    expect(best?.steps.join(' ')).toMatch(/delete pod\/db-3.*delete pod\/db-2.*retry after 5m/);
  });

  test('a rollout that hangs already is cured by its strategy, and by no edit that another takes back', () => {
    const running = (applied: any[], existing: any[] = []) => deploy(inputsOf(applied, existing)).world.view.all();
    const before = running([...nodes(3), deployment('web', 3, apart('web'))]);
    const hanging = running([deployment('web', 3, { ...apart('web'), cpu: '200m' })], before);
    const [error] = check(inputsOf([], hanging), { runs: 2 }).findings;
    expect(error?.fixes[0]).toMatchObject({ title: 'let one old pod stop first', writable: true });
    expect(error?.fixes.map(({ title }) => title).join()).not.toMatch(/a preference.*required/);
  });

  test('a policy needs the operator', () => {
    const { fixes } = fixesFor('scale-down-outage', [group(), deployment('web'), hpa('web', 1, 4)]);
    expect(fixes.find(({ title }) => title.includes('startBeforeEvict'))).toMatchObject({
      cost: expect.stringContaining('a pod serving throughout'),
      steps: [expect.stringContaining('operator')],
    });
  });

  test("an owned Deployment's pods are deleted one at a time, since its owner would undo a restart", () => {
    const ownerReferences = [{ apiVersion: 'db.test/v1', kind: 'Database', name: 'db', uid: '1', controller: true }];
    const running = deploy(
      inputsOf([node('n1'), deployment('db', 2, {}, { metadata: { ownerReferences } })]),
    ).world.view.all();
    const inputs = inputsOf([], [...running, node('n2'), node('n3')]);
    const [finding] = check(inputs, { rules: ['node-loss-outage'], runs: 2, fixes: 'warnings' }).findings;
    expect(finding?.fixes.find(({ title }) => title.startsWith('delete, one at a time'))).toMatchObject({
      verified: true,
      cost: expect.stringContaining('at least 1 of 2 serving'),
    });
  });
});

test('on a large cluster a fixed workload is deployed last, and gets the fix that a whole new deploy gives', () => {
  const roomy = node('big', { cpu: '200' }, { status: { allocatable: { pods: '2000', memory: '1Ti' } } });
  const crowd = deployment('crowd', 1001, { nodeSelector: { 'kubernetes.io/hostname': 'big' } });
  const inputs = inputsOf([...fastNodes, roomy, crowd, deployment('web', 2, MISTYPED)]);
  const [cut, full] = (['auto', 'full'] as const).map((effort) =>
    check(inputs, { rules: ['unschedulable'], runs: 1, effort }),
  );
  expect(cut.checked.cuts).toContain('each fixed workload deployed last');
  expect(full.checked.cuts).toEqual([]);
  expect(cut.findings[0].fixes[0]).toMatchObject({ verified: true, edits: full.findings[0].fixes[0].edits });
});

test('kinds of node that are too small for the pod do not use up the tries', () => {
  const small = ['1', '2', '3'].map((cpu) => node(`a${cpu}`, { cpu }));
  const { fixes } = fixesFor('unschedulable', [
    ...small,
    node('big', { cpu: '8' }),
    deployment('web', 2, { cpu: '7' }),
  ]);
  expect(fixes[0]?.title).toMatch(/^add a node like big/);
});
