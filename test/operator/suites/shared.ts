import { afterAll, beforeAll } from 'vitest';
import { Installation } from '../installation.ts';
import { ZONAL_DISKS } from '../workloads.ts';

/** The one control plane of all the suites. Each starts the replicas that it needs, and clears up after itself. */
export let cluster: Installation;

export function shareOneCluster() {
  beforeAll(async () => {
    cluster = await Installation.start(['--node-monitor-grace-period=25s']);
    await cluster.apply(ZONAL_DISKS);
  });
  afterAll(() => cluster?.stop());
}
