import { keyOf } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { podRequests } from '../../kube/requests.ts';
import { formatDuration } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import { BOOTING } from '../node-groups/instances.ts';
import { autoscaledGroups, bootTimeOf, expandableGroups, groupNameOf, groupNode } from '../node-groups/nodes.ts';
import type { World } from '../world.ts';
import type { GroupRejection } from './autoscaler.ts';
import { autoscalerOf } from './autoscalers.ts';
import { upcomingCluster } from './cluster-simulation.ts';
import { ADDED_UNSEEN, promisedNode, waitingPods } from './scale-up.ts';

export interface GroupOutlook extends Omit<GroupRejection, 'state'> {
  readonly group: string;
  readonly state: 'booting' | 'would-add' | GroupRejection['state'];
  readonly limitsKnown: boolean;
}

/** For each autoscaled group, whether a node is coming for this admitted, unbound pod. Empty with no autoscaler. */
export function nodeOutlook(world: World, pod: Pod): GroupOutlook[] {
  const groups = expandableGroups(world.view);
  if (groups.length === 0 || isDaemonPod(pod)) return [];
  const booting = world.memory(BOOTING);
  const simulation = upcomingCluster(world);
  for (const other of booting.size > 0 ? waitingPods(world) : []) {
    const promised = keyOf(other) === keyOf(pod) ? undefined : promisedNode(world, other);
    if (promised) simulation.place(other, (name) => name === promised);
  }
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
      ...(autoscalerOf(group).rejection(world, group, pod) ?? { state: 'would-add', message }),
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

/** Groups are commonly named for what sets them apart, and such groups are kept for the pods that ask for it. */
const SPECIAL_GROUP = /(?:^|[-_.])(gpu|nvidia|neuron|inf\d|tpu|win(?:dows)?)s?(?:$|[-_.\d])/i;

function isSpecial({ spec }: Pod): boolean {
  const devices = [...podRequests(spec).keys()].some((name) => name.includes('/'));
  return devices || Object.entries(spec.nodeSelector ?? {}).some((entry) => SPECIAL_GROUP.test(entry.join('-')));
}

/**
 * The autoscaled groups that have no node, so that nothing is known of the one they would add. None is added here. Given
 * a pod, only those that might take it.
 */
export function groupsOfUnseenNodes({ view }: World, pod?: Pod): string[] {
  return autoscaledGroups(view)
    .flatMap(({ metadata, status }) => (status?.unseen === 'nodes' ? metadata.name : []))
    .filter((name) => !pod || !SPECIAL_GROUP.test(name) || isSpecial(pod));
}
