import { expect, test } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { asList, budget, deployment, nodes, scenario } from '../support/builders.ts';
import { stowage } from '../support/run.ts';
import { disagreements } from './agreement.ts';
import { on, prefers } from './inputs/probe.ts';
import { playOnControlPlane } from './play.ts';

describeReal('a Scenario played now, on the real control plane', () => {
  test('ends as the simulate command says', async () => {
    const objects = [
      ...nodes(3),
      deployment('moved', 2, prefers('n1')),
      budget('guarded', { maxUnavailable: 0 }),
      deployment('guarded', 1, on('n2')),
      deployment('crowded', 1, { cpu: '3', ...on('n3') }),
      scenario({
        pods: [{ startup: '1s', shutdown: '1s' }],
        steps: [
          { at: '15s', cordon: 'n2' },
          { at: '15s', drain: 'n1' },
          { at: '15s', drain: 'n2' },
          { at: '15s', restart: 'deployment/crowded' },
        ],
        until: '45s',
      }),
    ];
    const real = await playOnControlPlane(objects);
    expect(real.steps.map(({ outcome }) => outcome)).toEqual(['done', 'done', 'blocked', 'done']);
    // A busy machine changes how long things take, but not how they end.
    const workloads = real.workloads.map(({ minReady, downtimeSeconds, ...ending }) => ending);
    expect(workloads).toHaveLength(3);
    const { stdout } = await stowage(['simulate', '-f', '-', '-o', 'json'], { input: asList(objects) });
    expect(disagreements(JSON.parse(stdout), { workloads, steps: real.steps })).toEqual([]);
  });
});
