import fc from 'fast-check';
import { apart, budget, daemonSet, deployment, node, statefulSet, ZONE } from '../support/builders.ts';

export const upTo = (max: number, min = 1) => fc.integer({ min, max });
export const spread = (app: string) => ({
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: { app } } },
  ],
});

export const app = fc.record({
  make: fc.constantFrom(deployment, deployment, statefulSet),
  replicas: upTo(4),
  cpu: upTo(12),
  rule: fc.constantFrom(
    () => ({}),
    (name: string) => apart(name),
    (name: string) => apart(name, ZONE),
    spread,
  ),
  limit: fc.constantFrom(undefined, { maxUnavailable: 1 }, { minAvailable: 2 }),
});

export const manifestsOf = (apps: any[]) =>
  apps.flatMap(({ make, replicas, cpu, rule, limit }, i) => [
    make(`app${i}`, replicas, { cpu: `${cpu}00m`, ...rule(`app${i}`) }),
    ...(limit ? [budget(`app${i}`, limit)] : []),
  ]);

export const cluster = fc
  .tuple(
    fc.array(fc.record({ cpu: upTo(4, 2), zone: fc.constantFrom('a', 'b', 'c') }), { minLength: 2, maxLength: 5 }),
    fc.array(app, { minLength: 2, maxLength: 4 }),
  )
  .map(([machines, apps]) => [
    ...machines.map((machine, i) => node(`n${i}`, machine)),
    daemonSet('agent'),
    ...manifestsOf(apps),
  ]);
