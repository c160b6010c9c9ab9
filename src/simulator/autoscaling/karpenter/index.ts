import { groupBy } from '../../../collections/lists.ts';
import { counted } from '../../../collections/words.ts';
import type { View } from '../../../control/view.ts';
import { keyOf } from '../../../kube/objects.ts';
import { formatDuration, parseTimestamp, SECOND } from '../../../kube/time.ts';
import type { Pod } from '../../../kube/types/index.ts';
import { needsDevicesOfKnownNode } from '../../../scheduler/devices/claims.ts';
import { SPOT_SHARE } from '../../node-groups/ec2.ts';
import { requestNode } from '../../node-groups/instances.ts';
import type { NodeGroup } from '../../node-groups/schema.ts';
import type { World } from '../../world.ts';
import type { Autoscaler, Provisioning } from '../autoscaler.ts';
import { upcomingCluster } from '../cluster-simulation.ts';
import { consider, consolidate, simulateWithout } from './consolidation.ts';
import { karpenterPools, type Pool, poolOf } from './pool.ts';
import { relaxationsOf } from './preferences.ts';
import { rejectionBy } from './rejection.ts';
import { Scheduler } from './scheduler.ts';
import { terminate } from './termination.ts';

/** Pending pods are batched until this long has passed with no new one. */
const BATCH_IDLE = SECOND;

function mayGetNode(view: View, pools: readonly Pool[], pod: Pod): boolean {
  return (
    !needsDevicesOfKnownNode(view, pod) &&
    relaxationsOf(pod.spec).some((step) => pools.some((pool) => pool.couldHold(step)))
  );
}

function provision(world: World, pods: readonly Pod[], promised: ReadonlyMap<Pod, string>): Provisioning {
  const pools = karpenterPools(world.view);
  // A pod that waits for good is looked at in every scan, and mostly it is the only one.
  const unserved = new Set(pods.filter((pod) => !mayGetNode(world.view, pools, pod)));
  if (unserved.size === pods.length) return { expansions: [], housed: new Map(), homeless: [...pods] };
  const byHope = groupBy(pods, (pod) => unserved.has(pod) && world.queue.isHopeless(keyOf(pod)));
  const [lost = [], hopeful = []] = [byHope.get(true), byHope.get(false)];
  const simulation = upcomingCluster(world);
  // Packing these afresh might come out worse than it did on claims that could still grow, and launch a node too many.
  const others = hopeful.filter(
    (pod) => !promised.has(pod) || !simulation.place(pod, (name) => name === promised.get(pod)),
  );
  const scheduler = new Scheduler(world, simulation, pools);
  const homeless = [...scheduler.solve(others), ...lost];
  const expansions = [...groupBy(scheduler.claims.values(), ({ pool }) => pool)].map(([{ group }, claims]) => {
    const launches = claims.map((claim) => scheduler.launch(claim));
    return {
      group,
      nodes: launches.map(({ node }) => node),
      placed: new Map(claims.flatMap(({ name, pods }) => pods.map((pod) => [pod, name] as const))),
      isUncertain: launches.some(({ type }) => type.assumed) && group.status?.seenTypes !== undefined,
    };
  });
  return { expansions, housed: scheduler.housed, homeless };
}

function assumptions({ view, settings }: World, group: NodeGroup): string | undefined {
  const { catalogue, types, object } = poolOf(view, group);
  const cure = 'InstanceTypes or a NodeGroup of this name override that';
  if (group.status?.unseen)
    return `the NodePool is not in the input, so it grows as far as pods need, with nodes like its present ones; ${cure}`;
  if (object.spec.disruption?.consolidationPolicy === 'Balanced')
    return 'the policy Balanced is taken as WhenEmptyOrUnderutilized, so more nodes may go here than really would';
  if (catalogue.source === 'described') return undefined;
  const boot = `to boot in ${formatDuration(settings.cluster.nodeBootTime)}`;
  if (catalogue.source === 'seen')
    return `this cloud's instance types and prices are not known. New nodes are taken to be like the pool's present ones, or else of any usual size that its requirements allow, and ${boot}; ${cure}`;
  return `EC2 is taken to have all ${counted(types.length, 'instance type')} that it allows in every zone, at the prices of us-east-1 and ${SPOT_SHARE * 100}% of that for spot, and ${boot}; ${cure}`;
}

export const karpenter: Autoscaler = {
  name: 'Karpenter',
  scanInterval: () => BATCH_IDLE,
  eligibleAt: ({ metadata }) => parseTimestamp(metadata.creationTimestamp) ?? 0,
  provision,
  rejection: (world, group, pod) => rejectionBy(world, poolOf(world.view, group), pod),
  consider,
  relocate: (world, candidate) => consolidate(world, [candidate]),
  remove: (world, { node }, { why, replacements }) => terminate(world, [node], replacements, why),
  onSpotNotice(world, node): void {
    for (const successor of simulateWithout(world, [node]).scheduler.nodes())
      requestNode(world, successor, `in place of ${node.metadata.name}`);
  },
  assumptions,
};
