import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { simulate } from '../../src/answers/simulate.ts';
import { scenarioSchema } from '../../src/simulator/scenario/schema.ts';
import { inputsOf } from '../support/inputs.ts';
import { ROOT } from '../support/run.ts';
import { findingsOf } from './support.ts';

const folder = join(ROOT, 'test/fixtures/incidents');
const incidents = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
const objectsIn = (file: string) => loadAll(readFileSync(join(folder, file), 'utf8'));
const idsOf = (findings: readonly any[]) => findings.map(({ rule, workload }) => `${rule} ${workload}`);

/** What the replay of each rule's Scenario must show of the workload. */
const SHOWN: Record<string, (workload: any, result: any) => boolean> = {
  unschedulable: ({ pending }) => pending > 0,
  'rollout-stuck': ({ condition }) => condition === 'ProgressDeadlineExceeded',
  'drain-blocked': (_, { steps }) => steps.at(-1).outcome === 'blocked',
  'scale-up-stuck': ({ pending }) => pending > 0,
  'drain-stranded': ({ pending }) => pending > 0,
  'rollout-outage': ({ downtimeSeconds }) => downtimeSeconds > 0,
  'drain-outage': ({ downtimeSeconds }) => downtimeSeconds > 0,
  'node-loss-outage': ({ downtimeSeconds }) => downtimeSeconds > 300,
  'zone-loss-outage': ({ downtimeSeconds }) => downtimeSeconds > 300,
  'node-loss-stuck': ({ terminating, ready }) => terminating > 0 || ready === 0,
  'drain-loses-data': ({ ready }) => ready === 0,
  'placement-leak': ({ nodes }) => Object.keys(nodes).some((node) => node.startsWith('general')),
};

describe.each(incidents)('$file', ({ file, finds, fixedFile }) => {
  const findings = findingsOf(objectsIn(file), [], { runs: 8 });

  test('is found', () => {
    expect(idsOf(findings)).toEqual(expect.arrayContaining(idsOf(finds)));
  });

  test.runIf(fixedFile)('is absent from its fixed file', () => {
    const remaining = idsOf(findingsOf(objectsIn(fixedFile), [], { runs: 8 }));
    expect(idsOf(finds).filter((id) => remaining.includes(id))).toEqual([]);
  });

  test('has findings whose Scenarios are valid, and replay them', () => {
    for (const { rule, workload, scenario } of findings) {
      const result = simulate(
        inputsOf([...objectsIn(file), scenarioSchema.parse(JSON.parse(JSON.stringify(scenario)))]),
      );
      const summary = result.workloads.find((each) => each.workload === workload);
      if (rule !== 'ineffective-constraint')
        expect(SHOWN[rule]?.(summary, result), `${rule} of ${workload}`).toBe(true);
    }
  });
});
