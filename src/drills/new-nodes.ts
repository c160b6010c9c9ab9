import { groupBy } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import { isDaemonPod } from '../kube/pods.ts';
import { groupsOfUnseenNodes, nodesOfUnseenLimits } from '../simulator/autoscaling/outlook.ts';
import { groupNameOf } from '../simulator/node-groups/nodes.ts';
import type { Observation } from './drill.ts';
import type { Rule } from './rules.ts';
import type { Trial } from './stage.ts';
import { subjectOf } from './subjects.ts';

/** The filters that an empty node would pass. */
const ROOM_FILTERS = [
  'NodeResourcesFit',
  'NodePorts',
  'InterPodAffinity',
  'PodTopologySpread',
  'NodeVolumeLimits',
  'NodeUnschedulable',
];

/** The workloads that got through the trial only on nodes that the real autoscaler may not be free to add. */
export function needingNewNodes(trial: Trial, rule: Rule, occasion: string): Observation[] {
  const { before, world } = trial;
  const added = nodesOfUnseenLimits(world).filter((name) => !before.view.get('Node', name));
  const pods = added.flatMap((name) => world.view.podsOn(name)).filter((pod) => !isDaemonPod(pod));
  return [...groupBy(pods, (pod) => subjectOf(world.view, pod))].map(([subject, [pod]]) => {
    const node = world.view.get('Node', pod?.spec.nodeName ?? '');
    return {
      rule,
      subject,
      trial,
      severity: 'warning',
      headline: `needs a new node ${occasion}`,
      explain: () =>
        `No node has room for ${pod?.metadata.name}. The autoscaler adds one to ${node && groupNameOf(node)}, unless that pool is at a limit that cannot be seen from here.`,
    };
  });
}

/** Why a stuck pod may not be stuck in the real cluster: it only lacks room, and a pool that we cannot see into may give it some. */
export function unseenRescue({ trouble, trial: { world } }: Observation): string | undefined {
  const groups = trouble?.kind === 'no-room' && !isDaemonPod(trouble.pod) ? groupsOfUnseenNodes(world) : [];
  if (!trouble?.pod || groups.length === 0) return undefined;
  const { nodes } = world.cluster.explain(trouble.pod);
  const lacksOnlyRoom = nodes.some(({ obstacles }) =>
    obstacles.every(({ plugin, everywhere }) => ROOM_FILTERS.includes(plugin) && !everywhere),
  );
  return lacksOnlyRoom
    ? `It needs a new node. ${listed(groups, 3, 'or')} may bring one, but has none now to show what it would be like.`
    : undefined;
}
