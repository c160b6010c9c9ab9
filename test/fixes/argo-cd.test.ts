import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { investigate } from '../../src/answers/findings.ts';
import { Draft } from '../../src/fixes/draft.ts';
import { FixFinder } from '../../src/fixes/index.ts';
import { PREFERRED, REQUIRED } from '../../src/fixes/pod-rules.ts';
import { transition } from '../../src/fixes/transition.ts';
import { Verifier } from '../../src/fixes/verify.ts';
import type { Edit } from '../../src/kube/edits.ts';
import { valueAt } from '../../src/kube/json.ts';
import { readPaths } from '../inputs/read.ts';
import { apart, deployment } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hasPublishedManifests, PUBLISHED_MANIFESTS } from '../support/run.ts';

const NAME = 'argocd-redis-ha-haproxy';
const HAPROXY = `Deployment:default/${NAME}`;
const ANTI_AFFINITY = ['spec', 'template', 'spec', 'affinity', 'podAntiAffinity'];
const set = (path: (string | number)[], value: unknown): Edit => ({ action: 'set', object: HAPROXY, path, value });
const ONE_MAY_STOP = set(['spec', 'strategy', 'rollingUpdate', 'maxUnavailable'], 1);
const ONE_RELEASE = set([...ANTI_AFFINITY, REQUIRED, 0, 'matchLabelKeys'], ['pod-template-hash']);
const PAUSE = [expect.stringContaining('retry after 5m')];

const SOURCES: [string, () => Promise<readonly any[]>][] = [
  ['three pods that fill three nodes', async () => [deployment(NAME, 3, apart(NAME))]],
];
if (hasPublishedManifests)
  SOURCES.push([
    "Argo CD's haproxy",
    async () => (await readPaths([join(PUBLISHED_MANIFESTS, 'argo-cd-ha.yaml')])).objects,
  ]);

// Each of these was seen on a real control plane.
describe.each(SOURCES)('over %s, running', (_, read) => {
  let inputs: any;
  let investigation: any;
  let stuck: any;

  beforeAll(async () => {
    inputs = inputsOf([...(await read())], [], { builtInNodes: 3 });
    investigation = investigate(inputs, { runs: 2, rules: ['rollout-stuck'] });
    [stuck] = investigation.findings;
  });

  const verifier = () => new Verifier(investigation.runs, investigation.findings);
  const verify = (...edits: Edit[]) => verifier().verify(stuck, { draft: new Draft(inputs, edits), manual: [] });

  test('matchLabelKeys alone hangs just as before', () => {
    expect(verify(ONE_RELEASE)).toMatchObject({
      passed: false,
      onTheWay: true,
      observation: { rule: 'rollout-stuck' },
    });
  });

  test("with maxUnavailable: 1 too, the new pods wait for the scheduler's retry", () => {
    expect(verify(ONE_RELEASE, ONE_MAY_STOP)).toMatchObject({ passed: true, steps: PAUSE });
  });

  test('so does a change from the hard rule to a soft one', () => {
    const podAffinityTerm = valueAt(new Draft(inputs).written(HAPROXY), [...ANTI_AFFINITY, REQUIRED, 0]);
    const soft = set(ANTI_AFFINITY, { [PREFERRED]: [{ weight: 100, podAffinityTerm }] });
    const { steps } = transition(stuck.stage, new Draft(inputs, [soft, ONE_MAY_STOP]).revisions(), []);
    expect(steps).toEqual(PAUSE);
  });

  test('maxUnavailable: 1 alone works at once', () => {
    expect(verify(ONE_MAY_STOP)).toMatchObject({ passed: true, steps: [] });
  });

  test('so that is the fix, and matchLabelKeys is for a workload that is not running yet', () => {
    const fixes = new FixFinder(inputs, investigation.findings, 1).offersFor(stuck).map(({ fix }) => fix);
    expect(fixes).toMatchObject([
      { title: 'let one old pod stop first', cost: 'A rollout takes 36s, with at least 2 of 3 serving.', steps: [] },
      { title: 'add a node', verified: true, writable: false },
      {
        title: expect.stringMatching(/matchLabelKeys.*not running yet/),
        verified: false,
        cost: expect.stringMatching(/all 3 serving.*hangs/),
      },
    ]);
    expect(fixes[2]?.steps).toEqual([expect.stringContaining('let one old pod stop first'), ...PAUSE]);
  });
});
