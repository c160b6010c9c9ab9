import { keyOf } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { formatDuration } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import { BOOTING, nodesByGroup } from '../node-groups/instances.ts';
import { autoscaledGroups, bootTimeOf, groupNameOf, groupNode } from '../node-groups/nodes.ts';
import type { World } from '../world.ts';
import { type GroupRejection, refusalOf, upcomingCluster } from './expansion.ts';
import { ADDED_UNSEEN, expandableGroups, placeWaiting, waitingPods } from './scale-up.ts';

export interface GroupOutlook {
  readonly group: string;
  readonly state: 'booting' | 'would-add' | GroupRejection['state'];
  readonly message: string;
  readonly limitsKnown: boolean;
}

/** For each autoscaled group, whether a node is coming for this admitted, unbound pod. Empty with no autoscaler. */
export function nodeOutlook(world: World, pod: Pod): GroupOutlook[] {
  const groups = expandableGroups(world);
  if (groups.length === 0 || isDaemonPod(pod)) return [];
  const simulation = upcomingCluster(world);
  const members = nodesByGroup(world);
  const booting = world.memory(BOOTING);
  const waiting = booting.size > 0 ? waitingPods(world) : [];
  const place = waiting.findIndex((other) => keyOf(other) === keyOf(pod));
  placeWaiting(simulation, place < 0 ? waiting : waiting.slice(0, place));
  const coming = simulation.cluster.feasibleNodes(pod).flatMap((name) => booting.get(name) ?? []);
  return groups.map((group) => {
    const { name } = group.metadata;
    const about = { group: name, limitsKnown: group.status?.unseen === undefined };
    const boot = coming.find(({ node }) => groupNameOf(node) === name);
    if (boot) {
      const message = `${boot.node.metadata.name} is booting, and joins in ${formatDuration(boot.readyAt - world.now)}`;
      return { ...about, state: 'booting', message };
    }
    const bootTime = formatDuration(bootTimeOf(world, groupNode(group, 1)));
    const caveat = about.limitsKnown ? '' : ', unless it is at a limit that is not known';
    const message = `${name} would add a node${caveat}; it takes about ${bootTime} to boot`;
    return {
      ...about,
      ...(refusalOf(world, simulation, group, members.get(name) ?? [], pod) ?? { state: 'would-add', message }),
    };
  });
}

/** The nodes that the simulation added to groups whose limits it cannot see. In the real cluster they may not come. */
export function nodesOfUnseenLimits(world: World): string[] {
  return world
    .memory(ADDED_UNSEEN)
    .keys()
    .filter((name) => world.view.get('Node', name));
}

/** The autoscaled groups that have no node, so that nothing is known of the one they would add. None is added here. */
export function groupsOfUnseenNodes({ view }: World): string[] {
  return autoscaledGroups(view).flatMap(({ metadata, status }) => (status?.unseen === 'nodes' ? metadata.name : []));
}
