import { formatRequirement, isEmptySelector, meetsRequirement, requirementsOf } from '../../../kube/selectors.ts';
import type {
  CronJob,
  DaemonSet,
  Deployment,
  IntOrString,
  JobSpec,
  LabelSelector,
  PodTemplate,
  ReplicationController,
  StatefulSet,
  UpdateStrategy,
} from '../../../kube/types/index.ts';
import type { Check } from '../check.ts';
import { placeholderIn } from '../suggestions.ts';
import { atLeast, checkShare, oneOf, type Rules } from './common.ts';

interface ControllerSpec {
  replicas?: number;
  minReadySeconds?: number;
  revisionHistoryLimit?: number;
  selector?: LabelSelector;
  template?: PodTemplate;
}

const RESTART_POLICY = ['template', 'spec', 'restartPolicy'];
const DEFAULT_PROGRESS_DEADLINE = 600;

function checkSelector({ selector, template }: ControllerSpec, check: Check): void {
  if (!selector || !template) return;
  if (isEmptySelector(selector))
    check.refuse(['selector'], 'is empty, and would select every pod', "Put the template's labels under matchLabels.");
  const unmet = requirementsOf(selector).filter(
    (requirement) => requirement.operator && !meetsRequirement(requirement, template.metadata?.labels),
  );
  if (unmet.length === 0) return;
  const labels = Object.entries(template.metadata?.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  check.refuse(
    ['selector'],
    `does not match the template's labels: it asks for ${unmet.map(formatRequirement).join(',')}, and the template has ${labels.join(',') || 'none'}`,
    'Make spec.template.metadata.labels meet the selector.',
  );
}

/** What Deployments, ReplicaSets, StatefulSets and DaemonSets have in common. */
function checkController(spec: ControllerSpec, check: Check): void {
  check.require(spec, 'selector');
  check.require(spec, 'template');
  checkSelector(spec, check);
  for (const field of ['replicas', 'minReadySeconds'] as const) atLeast(spec, field, 0, check);
  const podSpec = spec.template?.spec;
  if (podSpec?.restartPolicy === 'Never' || podSpec?.restartPolicy === 'OnFailure')
    check.refuse(RESTART_POLICY, `must be Always in a ${check.object.kind}`, 'Remove it, or use a Job.');
  if (podSpec?.activeDeadlineSeconds !== undefined)
    check.refuse(
      ['template', 'spec', 'activeDeadlineSeconds'],
      `is not allowed in a ${check.object.kind}`,
      'Remove it, or use a Job.',
    );
}

function isZero(share: IntOrString): boolean {
  return share === 0 || /^0+%$/.test(String(share));
}

function checkStrategy(strategy: UpdateStrategy, other: 'Recreate' | 'OnDelete', check: Check): void {
  oneOf(strategy, 'type', ['RollingUpdate', other], check);
  if (strategy.type === other && strategy.rollingUpdate)
    check.refuse(['rollingUpdate'], `cannot go with type: ${other}`, 'Remove it, or use type: RollingUpdate.');
}

function checkJob(spec: JobSpec, check: Check): void {
  const counts = ['parallelism', 'completions', 'backoffLimit', 'backoffLimitPerIndex', 'maxFailedIndexes'] as const;
  for (const field of [...counts, 'activeDeadlineSeconds', 'ttlSecondsAfterFinished'] as const)
    atLeast(spec, field, 0, check);
  oneOf(spec, 'completionMode', ['NonIndexed', 'Indexed'], check);
  oneOf(spec, 'podReplacementPolicy', spec.podFailurePolicy ? ['Failed'] : ['TerminatingOrFailed', 'Failed'], check);
  const indexed = spec.completionMode === 'Indexed';
  if (indexed && spec.completions === undefined && spec.parallelism !== undefined)
    check.refuse(['completions'], 'is required with completionMode: Indexed', 'Say how many indexes there are.');
  for (const field of ['backoffLimitPerIndex', 'successPolicy'] as const)
    if (!indexed && spec[field] !== undefined)
      check.refuse([field], 'needs completionMode: Indexed', 'Remove it, or set that mode.');
  if (spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined)
    check.refuse(['maxFailedIndexes'], 'needs backoffLimitPerIndex', 'Remove it, or set that limit.');
  if (spec.podFailurePolicy) spec.podFailurePolicy.rules ??= [];
  if (!check.require(spec, 'template') || !spec.template.spec) return;
  checkSelector(spec, check);
  const policy = spec.template.spec.restartPolicy || 'Always';
  if (policy === 'Always')
    check.refuse(RESTART_POLICY, 'must be Never or OnFailure in a Job', 'Set one of the two: the default is Always.');
  else if (policy === 'OnFailure' && spec.podFailurePolicy)
    check.refuse(RESTART_POLICY, 'must be Never with a podFailurePolicy', 'Set it to Never.');
}

function needsSpec(object: { spec?: object }, check: Check): void {
  check.require(object, 'spec');
}

export const WORKLOAD_RULES: Rules = {
  'apps.v1.Deployment': needsSpec,
  'apps.v1.ReplicaSet': needsSpec,
  'apps.v1.StatefulSet': needsSpec,
  'apps.v1.DaemonSet': needsSpec,
  'batch.v1.Job': needsSpec,
  'batch.v1.CronJob': needsSpec,
  'batch.v1.JobTemplateSpec': needsSpec,
  'core.v1.ReplicationController': needsSpec,
  KnativeService: needsSpec,
  KnativeServiceSpec(spec: { template?: PodTemplate }, check: Check): void {
    check.require(spec, 'template');
  },
  'apps.v1.ReplicaSetSpec': checkController,
  'apps.v1.DaemonSetSpec': checkController,
  'apps.v1.DeploymentSpec'(spec: Deployment['spec'], check: Check): void {
    checkController(spec, check);
    atLeast(spec, 'revisionHistoryLimit', 0, check);
    const { progressDeadlineSeconds = DEFAULT_PROGRESS_DEADLINE, minReadySeconds = 0 } = spec;
    if (progressDeadlineSeconds <= minReadySeconds)
      check.refuse(
        ['progressDeadlineSeconds'],
        `must be more than minReadySeconds (${minReadySeconds}), and is ${progressDeadlineSeconds}`,
        'Raise it.',
      );
  },
  'apps.v1.StatefulSetSpec'(spec: StatefulSet['spec'], check: Check): void {
    checkController(spec, check);
    oneOf(spec, 'podManagementPolicy', ['OrderedReady', 'Parallel'], check);
  },
  'core.v1.ReplicationControllerSpec'(spec: ReplicationController['spec'], check: Check): void {
    const matchLabels = Object.keys(spec.selector ?? {}).length > 0 ? spec.selector : spec.template?.metadata?.labels;
    checkController({ ...spec, selector: { matchLabels } }, check);
  },
  'apps.v1.DeploymentStrategy'(strategy: UpdateStrategy, check: Check): void {
    checkStrategy(strategy, 'Recreate', check);
  },
  'apps.v1.RollingUpdateDeployment'(
    { maxSurge = 1, maxUnavailable = 1 }: NonNullable<UpdateStrategy['rollingUpdate']>,
    check: Check,
  ): void {
    checkShare(maxSurge, ['maxSurge'], check, Number.POSITIVE_INFINITY);
    checkShare(maxUnavailable, ['maxUnavailable'], check);
    if (isZero(maxSurge) && isZero(maxUnavailable))
      check.refuse(
        ['maxUnavailable'],
        'cannot be 0 when maxSurge is 0',
        'Raise one of the two, or no pod could ever be replaced.',
      );
  },
  'apps.v1.StatefulSetUpdateStrategy'(strategy: UpdateStrategy, check: Check): void {
    checkStrategy(strategy, 'OnDelete', check);
  },
  'apps.v1.RollingUpdateStatefulSetStrategy'(update: NonNullable<UpdateStrategy['rollingUpdate']>, check: Check): void {
    atLeast(update, 'partition', 0, check);
    if (placeholderIn(update.maxUnavailable)) checkShare(update.maxUnavailable, ['maxUnavailable'], check);
  },
  'apps.v1.StatefulSetOrdinals'(ordinals: { start?: number }, check: Check): void {
    atLeast(ordinals, 'start', 0, check);
  },
  'apps.v1.DaemonSetUpdateStrategy'(strategy: NonNullable<DaemonSet['spec']['updateStrategy']>, check: Check): void {
    oneOf(strategy, 'type', ['RollingUpdate', 'OnDelete'], check);
    if (strategy.type === 'OnDelete') return;
    const { maxSurge = 0, maxUnavailable = 1 } = strategy.rollingUpdate ?? {};
    checkShare(maxSurge, ['rollingUpdate', 'maxSurge'], check);
    checkShare(maxUnavailable, ['rollingUpdate', 'maxUnavailable'], check);
    if (isZero(maxSurge) === isZero(maxUnavailable))
      check.refuse(
        ['rollingUpdate'],
        'must have exactly one of maxSurge and maxUnavailable above 0',
        'To surge, set maxUnavailable: 0, since its default is 1.',
      );
  },
  'batch.v1.JobSpec': checkJob,
  'batch.v1.PodFailurePolicyRule'(rule: { action?: string }, check: Check): void {
    if (check.require(rule, 'action')) oneOf(rule, 'action', ['FailJob', 'FailIndex', 'Ignore', 'Count'], check);
  },
  'batch.v1.PodFailurePolicyOnExitCodesRequirement'(
    codes: { operator?: string; values?: number[] },
    check: Check,
  ): void {
    check.require(codes, 'values');
    if (check.require(codes, 'operator')) oneOf(codes, 'operator', ['In', 'NotIn'], check);
  },
  'batch.v1.SuccessPolicy'(policy: { rules?: object[] }, check: Check): void {
    check.require(policy, 'rules');
  },
  'batch.v1.CronJobSpec'(spec: CronJob['spec'], check: Check): void {
    check.require(spec, 'jobTemplate');
    oneOf(spec, 'concurrencyPolicy', ['Allow', 'Forbid', 'Replace'], check);
    if (check.require(spec, 'schedule') && !/^\s*(?:@\w.*|(?:[\w*?/,-]+\s+){4}[\w*?/,-]+)\s*$/.test(spec.schedule))
      check.refuse(
        ['schedule'],
        'is no cron schedule',
        'Write five fields, such as "0 3 * * *", or a word such as @daily.',
      );
  },
};
