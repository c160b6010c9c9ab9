import { unique } from '../../collections/lists.ts';
import { counted, listed } from '../../collections/words.ts';
import { InputError } from '../../kube/errors.ts';
import type { RollingUpgrade } from '../../kube/providers.ts';
import { shareOf } from '../../kube/quantity.ts';
import { DAY, formatDuration, HOUR } from '../../kube/time.ts';
import type { IntOrString, LabelSelector, Node } from '../../kube/types/index.ts';
import { settleLimit } from '../../simulator/deploy.ts';
import { budgetRefusal } from '../../simulator/eviction.ts';
import { POOL_LABELS } from '../../simulator/node-groups/inference.ts';
import { typeFromName } from '../../simulator/node-groups/instance-types.ts';
import { groupOfNode } from '../../simulator/node-groups/nodes.ts';
import { upgradeOf } from '../../simulator/operations/upgrade.ts';
import type { Actions } from '../../simulator/scenario/schema.ts';
import { rollingUpgradeOf } from '../../simulator/scenario/upgrade-step.ts';
import type { World } from '../../simulator/world.ts';
import { losses, tenantsOf } from '../drain.ts';
import type { Observation } from '../drill.ts';
import { blockersOf, holdersAmong } from '../observing/blockers.ts';
import { subjectOf } from '../observing/subjects.ts';
import { allPodsOf } from '../observing/trouble.ts';
import type { Trial } from '../staging/stage.ts';
import { driftObstacles } from './drift.ts';
import type { Maintenance } from './maintenance.ts';

export interface UpgradeRequest extends Pick<Actions['upgrade'], 'drainTimeout' | 'onTimeout' | 'instanceType'> {
  /** It may be left out where the cluster has one pool, or none. */
  readonly pool?: string;
  /** A count, or a percentage of the pool. */
  readonly maxSurge?: IntOrString;
  readonly maxUnavailable?: IntOrString;
}

/** A NodePool's budgets may let nodes go on one day of the week only. */
const LONGEST_DRIFT = 8 * DAY;

/** Where there is no timeout, a drain that has taken this long is taken to hang. */
const PATIENCE = 6 * HOUR;

function findPool(
  { view }: World,
  wanted: string | undefined,
): { name?: string; selector: Pick<LabelSelector, 'matchLabels'>; nodes: readonly Node[] } {
  const all = view.list('Node');
  const names = unique(
    all.flatMap(({ metadata }) => POOL_LABELS.map((key) => metadata.labels?.[key]).find(Boolean) ?? []),
  ).sort();
  if (wanted === undefined && names.length === 0) return { selector: {}, nodes: all };
  const name = wanted?.replace(/^node(pool|group)s?\//, '') ?? (names.length === 1 ? names[0] : undefined);
  for (const key of name === undefined ? [] : POOL_LABELS) {
    const nodes = all.filter(({ metadata }) => metadata.labels?.[key] === name);
    if (nodes.length > 0) return { name, selector: { matchLabels: { [key]: name ?? '' } }, nodes };
  }
  throw new InputError({
    message: name === undefined ? 'say which pool to upgrade' : `no node is in the pool ${name}`,
    suggestion:
      names.length > 0
        ? `The pools are ${listed(names, 12)}.`
        : 'No node has the label of a pool. Name none to upgrade them all.',
  });
}

function mannerOf(
  title: string,
  { maxSurge, maxUnavailable, mostDraining, drainTimeout, onTimeout }: RollingUpgrade,
): string {
  const surge = maxSurge > 0 ? `${counted(maxSurge, 'new node')} first` : 'no new node first';
  const pace = `${surge}, ${counted(mostDraining ?? maxSurge + maxUnavailable, 'drain')} at a time`;
  const ending = { force: 'its pods are deleted', stop: 'the upgrade stops', skip: 'the node is left cordoned' }[
    onTimeout
  ];
  const timeout = Number.isFinite(drainTimeout)
    ? `after ${formatDuration(drainTimeout)} of one drain ${ending}`
    : 'no timeout';
  return `${title}: ${pace}, and ${timeout}.`;
}

function* rollingObstacles(trial: Trial): Iterable<Observation> {
  const { before, world, operations } = trial;
  const upgrade = upgradeOf(world, operations[0]?.id ?? '');
  if (!upgrade) return;
  const { timedOut, underWay, onTimeout, drainTimeout } = upgrade;
  const isForced = onTimeout === 'force' && Number.isFinite(drainTimeout);
  const holders = [
    ...holdersAmong(
      trial,
      timedOut.flatMap(({ held }) => held),
    ),
    ...underWay.flatMap(({ drain = '' }) => blockersOf(trial, drain)),
  ];
  // Where a pool is not drained at all, no budget has held anything up.
  for (const holder of drainTimeout > 0 ? holders : []) {
    const blocksAnyDrain = allPodsOf(before, holder.subject).some((pod) => budgetRefusal(before.view, pod));
    yield {
      ...holder,
      rule: blocksAnyDrain ? 'drain-blocked' : 'upgrade-stuck',
      severity: isForced ? 'warning' : 'error',
      trial,
      headline: isForced
        ? `holds its node for ${formatDuration(drainTimeout)}, and is then forced out`
        : 'blocks the upgrade',
    };
  }
  for (const { node, returned } of timedOut) {
    for (const pod of returned) {
      yield {
        rule: 'drain-returns',
        severity: isForced ? 'warning' : 'error',
        subject: subjectOf(world.view, pod),
        trial,
        headline: 'keeps coming back to the node being drained',
        explain: () => `Its pods start on ${node} despite the cordon, so that node is never empty.`,
      };
    }
  }
}

/** The upgrade of one pool as its provider does it, or for Karpenter the drift that a new image causes. */
export function upgradeMaintenance(start: World, request: UpgradeRequest): Maintenance {
  const { name, selector, nodes } = findPool(start, request.pool);
  const { provider } = start.view.platform;
  const { drainTimeout, onTimeout, instanceType } = request;
  const count = (value: IntOrString | undefined): number | undefined =>
    value === undefined ? undefined : shareOf(value, nodes.length, 'up');
  const [maxSurge, maxUnavailable] = [count(request.maxSurge), count(request.maxUnavailable)];
  const drifts = nodes.every((node) => groupOfNode(start, node)?.status?.karpenter);
  if (drifts && (maxSurge ?? onTimeout) !== undefined)
    throw new InputError({
      message: `Karpenter has no surge and no choice at a timeout`,
      suggestion: 'For a NodePool, use --max-unavailable and --drain-timeout.',
    });
  if (maxSurge === 0 && maxUnavailable === 0)
    throw new InputError('--max-surge and --max-unavailable cannot both be 0');
  const upgrade = {
    nodes: selector,
    as: drifts ? 'karpenter' : provider.name,
    maxSurge,
    maxUnavailable,
    drainTimeout,
    onTimeout,
    instanceType,
  } as const;
  const plan = rollingUpgradeOf(nodes, upgrade);
  const names = nodes.map(({ metadata }) => metadata.name);
  const manner = drifts
    ? "As Karpenter replaces drifted nodes: within the NodePool's budgets, and each after its replacement has joined."
    : mannerOf(provider.name === 'none' ? 'With no provider known' : `As ${provider.title} does it`, plan);
  const isGuessed =
    instanceType !== undefined && !start.view.get('InstanceType', instanceType) && typeFromName(instanceType);
  const perNode = HOUR + (Number.isFinite(plan.drainTimeout) ? plan.drainTimeout : PATIENCE);
  const isFinished = ({ world }: Trial): boolean => names.every((node) => !world.view.get('Node', node));
  return {
    title: `the upgrade of ${name ?? 'the cluster'} (${counted(nodes.length, 'node')}${instanceType ? `, to ${instanceType}` : ''})`,
    manner: isGuessed ? `${manner} The size of ${instanceType} is taken from its name.` : manner,
    nodes: names,
    action: { upgrade },
    limit: settleLimit(start) + nodes.length * perNode + (drifts ? LONGEST_DRIFT : 0),
    outage: { rule: 'drain-outage', occasion: 'during the upgrade' },
    isFinished,
    *observe(trial, play): Iterable<Observation> {
      yield* drifts ? driftObstacles(trial, names) : rollingObstacles(trial);
      // The first drain that hangs hides the others, so it is played once more, going past each such node.
      if (!drifts && plan.onTimeout !== 'skip' && !isFinished(trial)) {
        const patience = Number.isFinite(plan.drainTimeout) ? drainTimeout : formatDuration(PATIENCE);
        yield* rollingObstacles(play({ upgrade: { ...upgrade, onTimeout: 'skip', drainTimeout: patience } }));
      }
      for (const node of names) yield* losses(trial, node, tenantsOf(trial.before, node));
    },
  };
}
