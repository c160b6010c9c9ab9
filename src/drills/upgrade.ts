import { unique } from '../collections/lists.ts';
import type { Identity } from '../kube/identity.ts';
import { HOSTNAME_LABEL } from '../kube/nodes.ts';
import { HOUR } from '../kube/time.ts';
import { settleLimit } from '../simulator/deploy.ts';
import { upgradeOf } from '../simulator/operations/upgrade.ts';
import { tenantsOf } from './drain.ts';
import type { Drill, Observation } from './drill.ts';
import { blockersOf } from './observing/blockers.ts';
import { isTenant } from './observing/subjects.ts';
import { allPodsOf } from './observing/trouble.ts';
import { leewayOn } from './staging/leeway.ts';
import type { Stage } from './staging/stage.ts';

function blocksOneDrain(stage: Stage, subject: Identity): boolean {
  return unique(allPodsOf(stage.world, subject).flatMap(({ spec }) => spec.nodeName ?? [])).some((node) => {
    const trial = stage.play([{ drain: node }]);
    return blockersOf(trial, trial.operations[0]?.id ?? '').some((blocker) => blocker.subject === subject);
  });
}

/** Only a budget or a policy can hold a drain. */
function canBeHeld({ world: { view } }: Stage): boolean {
  return view.count('PodDisruptionBudget') + view.count('PlacementPolicy') > 0;
}

/** An upgrade adds a twin of each node before it drains that one, so it does not use up the room that there is now. */
function surelyPasses(stage: Stage): boolean {
  return stage.nodes().every(({ metadata }) => {
    const tenants = tenantsOf(stage.world, metadata.name);
    return tenants.every((pod) => leewayOn(stage)?.cannotBlock(pod, tenants.length));
  });
}

export const upgradeDrill: Drill = {
  name: 'upgrade',
  rules: ['upgrade-stuck'],
  concerns: (workload, stage) => isTenant(workload) && canBeHeld(stage),
  *run(stage): Iterable<Observation> {
    const { view } = stage.world;
    const values = stage.nodes().flatMap(({ metadata }) => metadata.labels?.[HOSTNAME_LABEL] ?? []);
    if (!canBeHeld(stage) || (stage.focus ? values.length : view.count('Node')) === 0) return;
    if (view.count('PlacementPolicy') === 0 && surelyPasses(stage)) return;
    const nodes = stage.focus && { matchExpressions: [{ key: HOSTNAME_LABEL, operator: 'In' as const, values }] };
    const trial = stage.play([{ upgrade: { nodes, maxSurge: 1 } }], {
      limit: settleLimit(stage.world) + view.count('Node') * HOUR,
    });
    const upgrade = upgradeOf(trial.world, trial.operations[0]?.id ?? '');
    for (const { node, drain } of upgrade?.underWay ?? []) {
      for (const blocker of blockersOf(trial, drain ?? '').filter(({ subject }) => !blocksOneDrain(stage, subject))) {
        yield {
          ...blocker,
          rule: 'upgrade-stuck',
          severity: 'error',
          trial,
          headline: 'stops an upgrade of the nodes halfway',
          explain: () =>
            `The upgrade hangs at ${node.metadata.name}, node ${upgrade?.begun} of ${upgrade?.nodes.length}. ${blocker.explain()}`,
        };
      }
    }
  },
};
