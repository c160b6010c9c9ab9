import { cronJob } from './cron-job.ts';
import { daemonSet } from './daemon-set.ts';
import { deployment } from './deployment/index.ts';
import { job } from './job.ts';
import { knativeService } from './knative/index.ts';
import { pod } from './pod.ts';
import { replicaSet } from './replica-set.ts';
import { statefulSet } from './stateful-set.ts';
import type { WorkloadKind } from './workload-kind.ts';

/** Every kind of workload. Results list workloads in this order, and a name alone means the first kind that has it. */
export const WORKLOAD_KINDS: readonly WorkloadKind[] = [
  pod,
  deployment,
  statefulSet,
  daemonSet,
  job,
  cronJob,
  replicaSet,
  knativeService,
];
