import { capitalised } from '../../collections/words.ts';
import { identityOf } from '../../kube/objects.ts';
import type { Node } from '../../kube/types/index.ts';
import { unbound } from '../../simulator/autoscaling/cluster-simulation.ts';
import { nodeObstacle } from '../../simulator/autoscaling/karpenter/consolidation.ts';
import { driftBlockers, replaceDrifted } from '../../simulator/autoscaling/karpenter/drift.ts';
import { poolOf } from '../../simulator/autoscaling/karpenter/pool.ts';
import { TERMINATIONS } from '../../simulator/autoscaling/karpenter/termination.ts';
import { nodeOutlook } from '../../simulator/autoscaling/outlook.ts';
import { budgetRefusal } from '../../simulator/eviction.ts';
import { groupOfNode } from '../../simulator/node-groups/nodes.ts';
import type { Observation } from '../drill.ts';
import { holdersAmong } from '../observing/blockers.ts';
import { subjectOf } from '../observing/subjects.ts';
import type { Trial } from '../staging/stage.ts';

function* obstaclesOf(trial: Trial, node: Node): Iterable<Observation> {
  const { world } = trial;
  const group = groupOfNode(world, node);
  if (!group) return;
  const [pool, { name }] = [poolOf(world.view, group), node.metadata];
  const stuck = { rule: 'upgrade-stuck', severity: 'error', trial, headline: 'blocks the upgrade' } as const;
  const blockers = driftBlockers(world, node);
  for (const { pod, kind, why } of blockers) {
    const refusal = kind === 'budget' ? budgetRefusal(world.view, pod) : undefined;
    if (refusal) {
      for (const holder of holdersAmong(trial, [{ pod, refusal: refusal.message }]))
        yield { ...stuck, ...holder, rule: 'drain-blocked' };
      continue;
    }
    const explain = (): string =>
      `${pod.metadata.name} ${why}, and the NodePool has no terminationGracePeriod, so Karpenter never replaces ${name}.`;
    yield { ...stuck, subject: subjectOf(world.view, pod), related: [identityOf(pool.object)], explain };
  }
  // While a drain hangs it uses up the budget, and that is no fault of the budget.
  const obstacle = world.memory(TERMINATIONS).size > 0 ? undefined : nodeObstacle(world, pool, node, 'Drifted');
  if (obstacle) {
    const subject = identityOf(obstacle.kept === 'exempt' ? node : pool.object);
    yield { ...stuck, subject, explain: () => `${capitalised(obstacle.why)}.` };
    return;
  }
  const move =
    blockers.length > 0 || world.memory(TERMINATIONS).has(name) ? undefined : replaceDrifted(world, pool, node);
  if (!move || !('kept' in move) || !move.pod) return;
  const { pod, why } = move;
  const explain = (): string => {
    const reason = nodeOutlook(world, unbound(pod)).find(
      (outlook) => outlook.group === pool.name && outlook.state !== 'would-add',
    );
    return `Karpenter leaves ${name} as it is, since ${why}${reason ? `: ${reason.message}` : ''}.`;
  };
  yield { ...stuck, subject: subjectOf(world.view, pod), explain };
}

/** Why each of these nodes, all of which have drifted, is still there at the end. */
export function* driftObstacles(trial: Trial, nodes: readonly string[]): Iterable<Observation> {
  for (const node of nodes.flatMap((name) => trial.world.view.get('Node', name) ?? [])) yield* obstaclesOf(trial, node);
}
