import { podRequests } from '../../../kube/requests.ts';
import { formatDuration, parseDuration, parseTimestamp, SECOND } from '../../../kube/time.ts';
import type { Node, Pod } from '../../../kube/types/index.ts';
import { GIB, GPU } from '../../node-groups/instance-types.ts';
import { nodesByGroup } from '../../node-groups/instances.ts';
import { expandableGroups } from '../../node-groups/nodes.ts';
import type { NodeGroup } from '../../node-groups/schema.ts';
import type { World } from '../../world.ts';
import type { Autoscaler, Candidate, Kept, Move, Provisioning } from '../autoscaler.ts';
import { ClusterSimulation, upcomingCluster } from '../cluster-simulation.ts';
import { blockerOf, PREFIX } from './drain-rules.ts';
import { chooseExpansion } from './expander.ts';
import { expand, placeWaiting, rejection } from './expansion.ts';
import { startRemoval } from './node-removal.ts';
import { removableAt } from './scale-down.ts';
import { exemptionOf, measureNode, moveOff, spareNodes } from './unneeded.ts';

/** A pod this young may be the first of many, so the autoscaler lets it wait, and longer if it wants a GPU. */
const NEW_POD_DELAY = 2 * SECOND;
const NEW_GPU_POD_DELAY = 30 * SECOND;
const GIB_PER_CPU = 4;

function eligibleAt({ metadata, spec }: Pod): number {
  const own = parseDuration(metadata.annotations?.[`${PREFIX}pod-scale-up-delay`] ?? '') ?? 0;
  const delay = Math.max(own, podRequests(spec).get(GPU) ? NEW_GPU_POD_DELAY : NEW_POD_DELAY);
  return (parseTimestamp(metadata.creationTimestamp) ?? 0) + delay;
}

function bulk({ spec }: Pod): number {
  const requests = podRequests(spec);
  return (requests.get('cpu') ?? 0) / 1000 + (requests.get('memory') ?? 0) / GIB / GIB_PER_CPU;
}

/** One scan grows one group. */
function provision(world: World, waiting: readonly Pod[]): Provisioning {
  const pods = waiting.toSorted((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0) || bulk(b) - bulk(a));
  const simulation = upcomingCluster(world);
  const housed = placeWaiting(simulation, pods);
  const others = pods.filter((pod) => !housed.has(pod));
  const members = nodesByGroup(world);
  const options = expandableGroups(world.view)
    .filter(({ status }) => !status?.karpenter)
    .map((group) => expand(world, simulation, group, members.get(group.metadata.name) ?? [], others));
  const chosen = chooseExpansion(
    world,
    options.filter(({ nodes }) => nodes.length > 0),
  );
  return { expansions: chosen ? [chosen] : [], housed, homeless: others.filter((pod) => !chosen?.placed.has(pod)) };
}

function consider(world: World, group: NodeGroup, node: Node): Candidate | Kept {
  const { name } = group.metadata;
  const measured = measureNode(world, group, node);
  if ('kept' in measured) return measured;
  if (spareNodes(world, group, nodesByGroup(world).get(name) ?? [], node) <= 0)
    return { kept: 'at-minimum', why: `${name} is at its minimum` };
  const { pods } = measured;
  const blockers = pods.flatMap((pod) => blockerOf(world, pod) ?? []);
  return exemptionOf(node) ?? { group, node, pods, blockers, dueAt: removableAt(world, node) };
}

function relocate(world: World, { group, node }: Candidate): Move | Kept {
  return (
    moveOff(world, new ClusterSimulation(world), node) ?? { why: measureNode(world, group, node).why, replacements: [] }
  );
}

function assumptions({ settings }: World, { spec, status = {} }: NodeGroup): string | undefined {
  const cure = 'a NodeGroup of this name overrides that';
  if (status.unseen === 'nodes')
    return `this autoscaled group has no node to show what it would add, so it stays empty here; ${cure}`;
  if (!status.inferred && !status.unseen) return undefined;
  const boot = spec.bootTime === undefined ? ` and to boot in ${formatDuration(settings.cluster.nodeBootTime)}` : '';
  const bounds = status.unseen
    ? 'its limits are not known, so it grows as far as pods need'
    : `the autoscaler's status allows ${spec.autoscale?.min} to ${spec.autoscale?.max} nodes`;
  return `${bounds}. New nodes are taken to be like the present ones${boot}, under the autoscaler's default settings; ${cure}`;
}

export const clusterAutoscaler: Autoscaler = {
  name: 'Cluster Autoscaler',
  scanInterval: ({ settings }) => settings.cluster.scanInterval,
  eligibleAt,
  provision,
  rejection,
  consider,
  relocate,
  remove: (world, { group, node }, { why }) => startRemoval(world, group, node, why),
  assumptions,
};
