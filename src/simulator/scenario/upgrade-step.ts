import { groupBy, unique } from '../../collections/lists.ts';
import { chance } from '../../collections/random.ts';
import { update } from '../../control/writes.ts';
import { InputError } from '../../kube/errors.ts';
import { withValueAt } from '../../kube/json.ts';
import { isSpot, zoneOf } from '../../kube/nodes.ts';
import { PROVIDERS, type RollingUpgrade } from '../../kube/providers.ts';
import { formatDuration } from '../../kube/time.ts';
import type { Node } from '../../kube/types/index.ts';
import { startDrift } from '../autoscaling/karpenter/disruption.ts';
import { type InstanceType, TYPE_LABEL, typeFromName } from '../node-groups/instance-types.ts';
import { knownType } from '../node-groups/known-types.ts';
import { groupNameOf, groupOfNode } from '../node-groups/nodes.ts';
import { startUpgrade } from '../operations/upgrade.ts';
import type { World } from '../world.ts';
import type { Actions } from './schema.ts';
import { millis } from './settings.ts';

type UpgradeStep = Actions['upgrade'];

/** The requirements of a NodePool that choose among instance types. */
const CHOOSES_TYPES = /instance-|sku-|^kubernetes\.io\/arch$/;

function typeNamed({ view }: World, name: string): InstanceType {
  const type = knownType(view, name) ?? typeFromName(name);
  if (type) return type;
  throw new InputError({
    message: `the instance type ${name} is not known`,
    suggestion: 'Describe it with an InstanceType object.',
  });
}

/** The provider's own way with these nodes, with what the step says laid over it. */
export function rollingUpgradeOf(nodes: readonly Node[], step: UpgradeStep): RollingUpgrade {
  const { as = 'none', maxSurge, maxUnavailable, drainTimeout, onTimeout } = step;
  const pool = { zones: unique(nodes.map(zoneOf)).length, isSpot: nodes.length > 0 && nodes.every(isSpot) };
  const usual = PROVIDERS[as === 'karpenter' ? 'none' : as].upgrade(pool, maxUnavailable);
  const surge = maxSurge ?? usual.maxSurge;
  return {
    ...usual,
    maxSurge: surge,
    maxUnavailable: surge > 0 ? usual.maxUnavailable : Math.max(1, maxUnavailable ?? 1),
    drainTimeout: millis(drainTimeout, usual.drainTimeout),
    onTimeout: onTimeout ?? usual.onTimeout,
  };
}

/** A provider promises no order, so the seed picks one. Where it surges in every zone, the zones take turns. */
function inOrder(world: World, nodes: readonly Node[], plan: RollingUpgrade): Node[] {
  const shuffled = world.draw(({ seed }) => {
    const rank = ({ metadata }: Node): number => chance(seed, `upgrade ${metadata.name}`);
    return nodes.toSorted((a, b) => rank(a) - rank(b));
  });
  if (!plan.cordonsAll) return shuffled;
  const turns = new Map(
    [...groupBy(shuffled, zoneOf).values()].flatMap((zone) => zone.map((node, turn) => [node, turn] as const)),
  );
  return shuffled.sort((a, b) => (turns.get(a) ?? 0) - (turns.get(b) ?? 0));
}

/** Returns the upgrade's id. */
export function upgradeNodes(world: World, nodes: readonly Node[], step: UpgradeStep): string {
  const plan = rollingUpgradeOf(nodes, step);
  const type = step.instanceType === undefined ? undefined : typeNamed(world, step.instanceType);
  return startUpgrade(world, step.as ? inOrder(world, nodes, plan) : nodes, { ...plan, type });
}

/** Lets the nodes drift, as a new image does, after changing their NodePools as the step says. */
export function driftNodes(
  world: World,
  nodes: readonly Node[],
  { maxUnavailable, drainTimeout, instanceType }: UpgradeStep,
): void {
  const stranger = nodes.find((node) => !groupOfNode(world, node)?.status?.karpenter);
  if (stranger) throw new InputError(`${stranger.metadata.name} is not one of Karpenter's nodes`);
  if (instanceType !== undefined) typeNamed(world, instanceType);
  for (const name of unique(nodes.map(groupNameOf))) {
    let pool = world.view.get('NodePool', name ?? '');
    if (!pool && (maxUnavailable ?? drainTimeout ?? instanceType) !== undefined)
      throw new InputError(`the NodePool ${name} is not in the input, so it cannot be changed`);
    if (!pool) continue;
    const others = pool.spec.template?.spec?.requirements?.filter(({ key }) => !CHOOSES_TYPES.test(key)) ?? [];
    const only = { key: TYPE_LABEL, operator: 'In', values: [instanceType] };
    if (instanceType !== undefined)
      pool = withValueAt(pool, ['spec', 'template', 'spec', 'requirements'], [...others, only]);
    if (maxUnavailable !== undefined)
      pool = withValueAt(pool, ['spec', 'disruption', 'budgets'], [{ nodes: String(maxUnavailable) }]);
    if (drainTimeout !== undefined)
      pool = withValueAt(
        pool,
        ['spec', 'template', 'spec', 'terminationGracePeriod'],
        formatDuration(millis(drainTimeout)),
      );
    world.perform(update(pool));
  }
  for (const node of nodes) world.emit(node, 'Drifted', `${node.metadata.name} has drifted`);
  startDrift(world, nodes);
}
