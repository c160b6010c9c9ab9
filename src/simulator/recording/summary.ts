import { compareText, countOf, groupBy, sumOf } from '../../collections/lists.ts';
import { type WorkloadName, workloadName } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import { kindFromAlias } from '../../kube/kinds.ts';
import { findCondition, isDeleting, keyFor } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import { HOUR, SECOND } from '../../kube/time.ts';
import type { Job } from '../../kube/types/index.ts';
import { roleOf, WORKLOAD_KINDS } from '../../workloads/index.ts';
import { isServing } from '../serving.ts';
import type { World } from '../world.ts';
import type { PodLife } from './lives.ts';
import type { Recorder } from './recorder.ts';
import type { ServingLog } from './serving-log.ts';

export interface WorkloadSummary extends WorkloadName {
  readonly ready: number;
  readonly pending: number;
  readonly terminating: number;
  readonly succeeded: number;
  readonly failed: number;
  readonly created: number;
  readonly nodes: Readonly<Record<string, number>>;
  readonly minReady: number;
  readonly downtimeSeconds: number;
  /** The longest that one of its pods waited, or has waited so far, for a node. */
  readonly longestWaitSeconds: number;
  readonly condition: string | null;
}

/** Whether `KIND/NAME`, in any of kubectl's spellings, means this workload. An owner means its parts. */
export function isNamedBy({ workload }: WorkloadName, reference: string): boolean {
  const [alias = '', name = ''] = reference.split('/');
  const kind = kindFromAlias(alias);
  if (WORKLOAD_KINDS.find((each) => each.kind === kind)?.namesPart?.(name, workload)) return true;
  return workload === `${kind?.toLowerCase() ?? alias}/${name}`;
}

/** A Deployment has conditions of the same shape. */
function conditionOf(object: Job): string | null {
  if (findCondition(object, 'Complete')?.status === 'True') return 'Complete';
  const failed = findCondition(object, 'Failed');
  const progress = findCondition(object, 'Progressing');
  if (failed?.status === 'True') return failed.reason ?? 'Failed';
  return progress?.reason === 'ProgressDeadlineExceeded' ? progress.reason : null;
}

function summarise(
  world: World,
  recorder: Recorder,
  log: ServingLog,
  identity: Identity,
  lives: readonly PodLife[],
): WorkloadSummary {
  const pods = lives.flatMap(({ namespace, name, goneAt }) =>
    goneAt === undefined ? (world.view.get('Pod', keyFor(namespace, name)) ?? []) : [],
  );
  const serving = pods.filter((pod) => isServing(world, pod));
  const object = recorder.workloads.get(identity) as Job | undefined;
  const { fewest, downtime } = log.availability(identity);
  const waits = lives.map(
    ({ createdAt, boundAt, stoppedAt }) => (boundAt ?? stoppedAt ?? recorder.seconds) - createdAt,
  );
  const ownCount = (phase: string): number =>
    roleOf(identity) === 'bare' ? countOf(lives, (life) => life.phase === phase) : 0;
  return {
    ...workloadName(identity),
    ready: serving.length,
    pending: countOf(pods, (pod) => !pod.spec.nodeName && isActive(pod)),
    terminating: countOf(pods, isDeleting),
    succeeded: object?.status?.succeeded ?? ownCount('Succeeded'),
    failed: object?.status?.failed ?? ownCount('Failed'),
    created: lives.length,
    nodes: Object.fromEntries(
      [...groupBy(serving, ({ spec }) => spec.nodeName ?? '')]
        .map(([node, there]) => [node, there.length] as const)
        .sort(([a], [b]) => compareText(a, b)),
    ),
    minReady: fewest,
    downtimeSeconds: downtime / SECOND,
    longestWaitSeconds: Math.round(waits.reduce((a, b) => Math.max(a, b), 0) * SECOND) / SECOND,
    condition: object ? conditionOf(object) : null,
  };
}

/** One summary for each workload and ownerless pod that there ever was. */
export function summariseWorkloads(
  world: World,
  recorder: Recorder,
  logOf: (identity: Identity) => ServingLog,
): WorkloadSummary[] {
  const lives = groupBy(recorder.lives.pods, ({ owner }) => owner);
  return [...new Set([...recorder.workloads.keys(), ...lives.keys()])].map((identity) =>
    summarise(world, recorder, logOf(identity), identity, lives.get(identity) ?? []),
  );
}

export interface NodeUsage {
  readonly nodeHours: number;
  /** Of the nodes whose group has an hourlyCost. */
  readonly cost: number;
}

export function nodeUsage({ lives: { machines: nodes }, seconds }: Recorder): NodeUsage {
  const total = (rate: (node: (typeof nodes)[number]) => number): number =>
    Math.round(
      sumOf(nodes, (node) => (rate(node) * ((node.leftAt ?? seconds) - node.joinedAt) * SECOND) / HOUR) * 1e4,
    ) / 1e4;
  return { nodeHours: total(() => 1), cost: total(({ hourlyCost = 0 }) => hourlyCost) };
}
