import { groupBy } from '../../collections/lists.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { nodesOfUnseenLimits } from '../../simulator/autoscaling/outlook.ts';
import { groupNameOf } from '../../simulator/node-groups/nodes.ts';
import type { Observation } from '../drill.ts';
import type { Rule } from '../rules.ts';
import type { Trial } from '../staging/stage.ts';
import { subjectOf } from './subjects.ts';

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
