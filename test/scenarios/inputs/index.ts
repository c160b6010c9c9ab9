import { join } from 'node:path';
import { ours } from '../../support/builders.ts';
import { ROOT } from '../../support/run.ts';
import { AUTOSCALING } from './autoscaling.ts';
import { DRAINS } from './drains.ts';
import { JOBS } from './jobs.ts';
import { NODE_FAILURES } from './node-failures.ts';
import type { Probe } from './probe.ts';
import { ROLLOUTS } from './rollouts.ts';
import { SCHEDULING } from './scheduling.ts';
import { VOLUMES } from './volumes.ts';

export const PROBES = { ...AUTOSCALING, ...DRAINS, ...JOBS, ...NODE_FAILURES, ...ROLLOUTS, ...SCHEDULING, ...VOLUMES };

export function inputOf(name: string, { objects, spec }: Probe) {
  return { apiVersion: 'v1', kind: 'List', items: [...objects, ours('Scenario', name, spec)] };
}

export function fixtureOf(name: string) {
  return join(ROOT, 'test/fixtures/played', `${name}.json`);
}
