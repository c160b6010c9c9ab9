import type { Path } from '../kube/json.ts';
import type { Job, JobSpec } from '../kube/types/index.ts';
import { SELECTOR, TEMPLATE, withTemplateAt } from './common.ts';
import type { WorkloadKind } from './workload-kind.ts';

const JOB_NAME_LABEL = 'batch.kubernetes.io/job-name';
const FIXED = [
  'completions',
  'completionMode',
  'podFailurePolicy',
  'backoffLimitPerIndex',
  'managedBy',
  'successPolicy',
];
const templated = withTemplateAt(TEMPLATE);

export function podsAtOnce({ parallelism = 1, completions = parallelism }: JobSpec): number {
  return Math.min(parallelism, completions);
}

const PLACEMENT =
  /^spec\.template\.(metadata|spec\.(nodeSelector|tolerations|schedulingGates|affinity\.nodeAffinity))\b/;

/** An Indexed Job may be resized as a whole, and a queue may say where a Job goes before it first starts. */
function mayChange(before: Job, after: Job, path: Path): boolean {
  const { completionMode, completions, parallelism } = after.spec;
  if (path[1] === 'completions') return completionMode === 'Indexed' && completions === parallelism;
  return before.spec.suspend === true && !before.status?.startTime && PLACEMENT.test(path.join('.'));
}

export const job: WorkloadKind<Job> = {
  ...templated,
  kind: 'Job',
  role: 'batch',
  immutable: [TEMPLATE, SELECTOR, ...FIXED.map((field) => ['spec', field])],
  mayChange,
  selector: (workload) => templated.selector(workload) ?? { matchLabels: { [JOB_NAME_LABEL]: workload.metadata.name } },
  replicasField: ['spec', 'parallelism'],
  replicas: ({ spec }) => podsAtOnce(spec),
};
