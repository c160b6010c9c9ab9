import { describe, expect, test } from 'vitest';
import { daemonSet, deployment, nodes, statefulSet } from '../support/builders.ts';
import { marksIn, play, policy } from './support.ts';

const failover = policy('p', { failover: { tolerationSeconds: 30 } });
const fail = { at: '2m', fail: { hosting: 'deployment/web' } };
const limits = ({ spec }: any) =>
  spec.tolerations
    .filter(({ key }: any) => /not-ready|unreachable/.test(key))
    .map(({ tolerationSeconds }: any) => tolerationSeconds);

describe('failover', () => {
  const downtime = (objects: object[], steps: object[] = []) =>
    play([...nodes(3), ...objects], { steps: [...steps, fail], until: '15m' }).workload('web').downtimeSeconds;

  test('saves the 270 seconds between its limit and the default, and none of the detection', () => {
    const faster = downtime([failover, deployment('web')]);
    expect(downtime([deployment('web')]) - faster).toBe(270);
    expect(faster).toBeGreaterThan(30 + 40);
  });

  test('covers pods that were running before the policy', () => {
    expect(downtime([deployment('web')], [{ at: '1m', apply: failover }])).toBe(
      downtime([failover, deployment('web')]),
    );
  });

  test('overrides a toleration of everything', () => {
    const tolerant = deployment('web', 1, { tolerations: [{ operator: 'Exists', effect: 'NoExecute' }] });
    expect(downtime([failover, tolerant])).toBe(downtime([failover, deployment('web')]));
  });

  test('replaces both default tolerations, and gives them back with the policy', () => {
    const objects = [...nodes(1), failover, deployment('web')];
    expect(limits(play(objects).pods('web')[0])).toEqual([30, 30]);
    const after = play(objects, { steps: [{ at: '1m', delete: 'placementpolicy/p' }] });
    expect(limits(after.pods('web')[0])).toEqual([300, 300]);
    expect(marksIn(after.objects)).toEqual([]);
  });

  test("leaves a DaemonSet's pods without a limit, and warns of a StatefulSet", () => {
    const run = play([
      ...nodes(1),
      policy('p', { namespaceSelector: {}, failover: {} }, null),
      daemonSet('logs'),
      statefulSet('db'),
    ]);
    expect(limits(run.pods('logs')[0])).toEqual([undefined, undefined]);
    expect(run.notes('p')).toEqual(['DaemonSet default/daemonset/logs', 'StatefulSet default/statefulset/db']);
  });
});
