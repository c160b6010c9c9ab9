import type { CronJob } from '../kube/types/index.ts';
import { controlledPods, withTemplateAt } from './common.ts';
import { podsAtOnce } from './job.ts';
import type { WorkloadKind } from './workload-kind.ts';

const JOB_SPEC = ['spec', 'jobTemplate', 'spec'];

/** Its Jobs come and go, so findings name the CronJob, and they are not its `parts`. */
export const cronJob: WorkloadKind<CronJob> = {
  ...withTemplateAt([...JOB_SPEC, 'template']),
  kind: 'CronJob',
  role: 'batch',
  immutable: [],
  pods: (view, workload) => view.controlledBy('Job', workload).flatMap((job) => controlledPods(view, job)),
  replicasField: [...JOB_SPEC, 'parallelism'],
  replicas: ({ spec }) => podsAtOnce(spec.jobTemplate.spec),
  isScheduled: ({ spec }) => !spec.suspend,
};
