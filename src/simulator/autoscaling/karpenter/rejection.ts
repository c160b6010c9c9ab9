import { cache } from '../../../collections/cache.ts';
import { listed } from '../../../collections/words.ts';
import { withValueAt } from '../../../kube/json.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../../kube/nodes.ts';
import { formatAmount } from '../../../kube/quantity.ts';
import { podRequests } from '../../../kube/requests.ts';
import { labelValue } from '../../../kube/selectors.ts';
import { formatTaint } from '../../../kube/taints.ts';
import type { Pod, Requirement } from '../../../kube/types/index.ts';
import type { InstanceType } from '../../node-groups/instance-types.ts';
import { DEAD_ZONES } from '../../node-groups/nodes.ts';
import type { World } from '../../world.ts';
import type { GroupRejection, Widening } from '../autoscaler.ts';
import { obstacleOnNewNode, upcomingCluster } from '../cluster-simulation.ts';
import { domainNodes, type Launch } from './node-claim.ts';
import { demandOf, PLACES, Pool } from './pool.ts';
import { allAllow, allows, byKey, canonicalKey, describeRequirement, termsOf } from './requirements.ts';
import { Scheduler } from './scheduler.ts';

function machinesFor(pool: Pool, rules: readonly Requirement[]): InstanceType[] {
  return [...pool.typesMeeting([...pool.requirements, ...rules])];
}

/** The node that the pool would launch for the pod alone. */
function launchFor(world: World, pool: Pool, pod: Pod, ignoresLimits: boolean): Launch | undefined {
  const scheduler = new Scheduler(world, upcomingCluster(world), [pool], { isDestination: () => false, ignoresLimits });
  scheduler.solve([pod]);
  const [claim] = scheduler.claims.values();
  return claim && scheduler.launch(claim);
}

/** The rule, changed as little as will let the value through. Undefined if it has to go altogether. */
function widened(rule: Requirement, value: string | undefined): Requirement | undefined {
  const { operator, values = [] } = rule;
  if (value === undefined) return undefined;
  if (operator === 'In') return { ...rule, values: [...values, value] };
  if (operator === 'NotIn' && values.length > 1) return { ...rule, values: values.filter((other) => other !== value) };
  const step = { Gt: -1, Lt: 1, Gte: 0, Lte: 0 }[operator];
  return step === undefined ? undefined : { ...rule, values: [String(Number(value) + step)] };
}

const loosened = cache<Pool, string, Pool>();

/** The pool as it would be without these requirements. */
function without({ view }: World, pool: Pool, dropped: readonly Requirement[]): Pool {
  // A rule is blunted and not taken out, since it may be all that makes its label known to the pool.
  const rules = pool.object.spec.template?.spec?.requirements?.map((rule) =>
    dropped.includes(rule) ? { key: rule.key, operator: 'NotIn', values: [] } : rule,
  );
  const object = withValueAt(pool.object, ['spec', 'template', 'spec', 'requirements'], rules);
  return loosened(pool, JSON.stringify(rules), () => new Pool(view, pool.group, object, pool.catalogue));
}

/** The fewest of the pool's requirements without which it would launch a node for the pod, tried one by one and then all. */
function wideningsFor(world: World, pool: Pool, pod: Pod): { launch: Launch; widenings: Widening[] } | undefined {
  const rules = pool.object.spec.template?.spec?.requirements ?? [];
  const demand = demandOf(pod.spec);
  const launchWithout = (dropped: readonly Requirement[]): Launch | undefined =>
    launchFor(world, without(world, pool, dropped), pod, true);
  // If the pool has a machine for the pod, it is the place that is wrong, and the rules about machines are not to blame.
  const hasMachine = termsOf(pod.spec).some((term) => machinesFor(pool, term).some((type) => pool.holds(type, demand)));
  const suspects = hasMachine
    ? rules.filter(({ key, minValues }) => minValues || PLACES.includes(canonicalKey(key)))
    : rules;
  let launch = suspects.length > 0 ? launchWithout(suspects) : undefined;
  if (!launch) return undefined;
  let dropped = suspects;
  for (const rule of suspects) {
    const fewer = dropped.filter((other) => other !== rule);
    const closer = launchWithout(fewer);
    if (closer) [dropped, launch] = [fewer, closer];
  }
  const { labels } = launch.node.metadata;
  const widenings = dropped.map((rule) => {
    const value = labelValue(labels, rule.key);
    return {
      index: rules.indexOf(rule),
      from: rule,
      to: allows(rule, value) ? { ...rule, minValues: undefined } : widened(rule, value),
    };
  });
  return { launch, widenings };
}

function describeDemand({ spec }: Pod): string {
  const amounts = [...podRequests(spec)].filter(([, amount]) => amount > 0);
  return (
    listed(
      amounts.map(([name, amount]) => `${formatAmount(name, amount)} ${name}`),
      4,
    ) || 'a pod'
  );
}

/** What keeps the pod off every node of the pool, whatever the pool's requirements were. */
function otherObstacle(world: World, pool: Pool, pod: Pod): string {
  const terms = termsOf(pod.spec).filter((term) => !byKey(term).has(HOSTNAME_LABEL));
  const [term] = terms;
  if (!term) return 'Karpenter adds no node for a pod whose node affinity names nodes';
  const unknown = term.find((rule) => !pool.knowsLabel(canonicalKey(rule.key)) && !allAllow([rule]));
  if (unknown) return `the NodePool ${pool.name} gives its nodes no label ${unknown.key}`;
  const types = machinesFor(pool, term);
  if (types.length === 0) {
    const alone = term.filter((rule) => machinesFor(pool, [rule]).length === 0);
    const rules = (alone.length > 0 ? alone : term).map(describeRequirement);
    return `the NodePool ${pool.name} allows no machine${rules.length > 0 ? ` with ${listed(rules)}` : ''}`;
  }
  if (!types.some((type) => pool.holds(type, demandOf(pod.spec))))
    return `no instance type of the NodePool ${pool.name} has room for ${describeDemand(pod)} beside its DaemonSets`;
  const dead = world.memory(DEAD_ZONES);
  const nodes = domainNodes(pool, [ZONE_LABEL], term);
  const living = nodes.find(({ metadata }) => !dead.has(metadata.labels?.[ZONE_LABEL] ?? ''));
  const allocatable = Object.fromEntries([...demandOf(pod.spec).keys(), 'cpu', 'memory'].map((name) => [name, '1P']));
  const obstacle = living && obstacleOnNewNode(upcomingCluster(world), pod, { ...living, status: { allocatable } });
  if (obstacle) return `a new node of ${pool.name} ${obstacle}`;
  return dead.size > 0
    ? `no node of ${pool.name} boots in ${listed(dead.keys())}, which is down`
    : `the pod's spread counts a domain in which ${pool.name} cannot launch`;
}

/** Why the pool launches no node for the pod; undefined if it would launch one. */
export function rejectionBy(world: World, pool: Pool, pod: Pod): GroupRejection | undefined {
  const { name, object } = pool;
  if (object.spec.replicas !== undefined)
    return { state: 'at-maximum', message: `the NodePool ${name} has a fixed number of nodes` };
  const taint = pool.repellingTaint(pod.spec);
  if (taint) {
    const message = `the NodePool ${name} has the taint ${formatTaint(taint)}, which the pod does not tolerate`;
    return { state: 'would-not-fit', message };
  }
  if (launchFor(world, pool, pod, false)) return undefined;
  const unlimited = launchFor(world, pool, pod, true);
  if (unlimited) {
    const limit = new Scheduler(world, upcomingCluster(world), [pool]).limitTest(pool)(unlimited.type) ?? 'nodes';
    const bound = object.spec.limits?.[limit] ?? pool.group.spec.autoscale?.max;
    return { state: 'at-maximum', message: `the NodePool ${name} is at its limits: ${bound} ${limit}`, limit };
  }
  const wider = wideningsFor(world, pool, pod);
  if (!wider) return { state: 'would-not-fit', message: otherObstacle(world, pool, pod) };
  const { launch, widenings } = wider;
  const rules = widenings.map(
    ({ from }) => describeRequirement(from) + (from.minValues ? ` with minValues ${from.minValues}` : ''),
  );
  const example = launch.type.hasAnyLabels ? '' : `, such as ${launch.type.name}`;
  const message = `the NodePool ${name} requires ${listed(rules)}, which rules out every node that would suit the pod${example}`;
  return { state: 'would-not-fit', message, widenings };
}
