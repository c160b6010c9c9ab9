import { expect, test } from 'vitest';
import { daemonSet, deployment, node, patched } from '../../../test/support/builders.ts';
import { hpa, played } from '../../../test/support/played.ts';

const load = (at: string, cpu: string, target = 'deployment/web') => ({ at, load: { target, cpu } });
const rescales = ({ timeline }: any) =>
  timeline.flatMap(({ reason, at, message }: any) =>
    reason === 'SuccessfulRescale' ? `${at}s ${/to (\d+)/.exec(message)?.[1]}` : [],
  );

test('with no load it only keeps to its bounds, and lets the cluster come to rest', () => {
  const steps = [{ at: '1m1s', scale: { target: 'deployment/web', replicas: 9 } }];
  const run = played([node('n1'), deployment('web'), hpa('web', 2, 5)], { steps });
  expect([rescales(run), run.restless]).toEqual([['15s 2', '75s 5'], undefined]);
});

test('scaling down waits five minutes from the last high reading, however long that load had lasted', () => {
  const steps = [load('20s', '400m'), load('1h1s', '100m')];
  expect(rescales(played([node('n1'), deployment('web'), hpa('web', 1, 10)], { steps }))).toEqual([
    '30s 4',
    '45s 8',
    '3900s 2',
  ]);
});

test.each([
  [
    'autoscaling/v1',
    patched(hpa('web', 1, 10), {
      apiVersion: 'autoscaling/v1',
      spec: { metrics: null, targetCPUUtilizationPercentage: 100 },
    }),
  ],
  [
    'an average value',
    hpa('web', 1, 10, {
      metrics: [
        { type: 'Resource', resource: { name: 'cpu', target: { type: 'AverageValue', averageValue: '100m' } } },
      ],
    }),
  ],
])('it follows %s', (_, autoscaler) => {
  expect(
    played([node('n1'), deployment('web'), autoscaler], { steps: [load('20s', '300m')] }).workload('web').ready,
  ).toBe(3);
});

test('a container without a request keeps it from scaling, and it says so', () => {
  const run = played([node('n1'), deployment('web', 1, { containers: [{ name: 'main' }] }), hpa('web', 1, 10)], {
    steps: [load('20s', '3')],
  });
  expect([rescales(run), run.said('FailedGetResourceMetric').length]).toEqual([[], 1]);
});

test('other metrics are listed as not modelled', () => {
  const metrics = [
    { type: 'Resource', resource: { name: 'memory', target: { type: 'Utilization', averageUtilization: 50 } } },
  ];
  const run = played([node('n1'), deployment('web'), hpa('web', 1, 10, { metrics })], { steps: [load('20s', '3')] });
  expect([rescales(run), run.notModelled[0]?.message]).toEqual([[], 'it follows only CPU here, not memory']);
});

test('a load on a DaemonSet changes nothing', () => {
  expect(played([node('n1'), daemonSet('web')], { steps: [load('20s', '3', 'ds/web')] }).workload('web').created).toBe(
    1,
  );
});
