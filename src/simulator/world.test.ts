import { expect, test } from 'vitest';
import { deployment, node, scenario } from '../../test/support/builders.ts';
import { inputsOf } from '../../test/support/inputs.ts';
import { simulate } from '../answers/simulate.ts';

test('a loop within one instant is reported and does not hang, even as it piles pods up', () => {
  const tainted = node('n1', { taints: [{ key: 'out', effect: 'NoExecute' }] });
  const { restless } = simulate(
    inputsOf([tainted, deployment('web', 1, { nodeName: 'n1' }), scenario({ until: '1m' })]),
  );
  expect(restless).toMatch(/keeps acting on/);
});

test('a pod made for a dead node has its own toleration to use up', () => {
  const steps = [{ at: '1m', fail: 'n1' }];
  const { workloads, restless } = simulate(
    inputsOf([node('n1'), node('n2'), deployment('web', 1, { nodeName: 'n1' }), scenario({ steps, until: '15m' })]),
  );
  expect([workloads[0]?.created, restless]).toEqual([3, undefined]);
});
