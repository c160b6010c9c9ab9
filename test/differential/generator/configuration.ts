import { randomNodeAffinity, randomSpreadRules } from './constraints.ts';
import type { Dice } from './dice.ts';
import { GPU, object } from './vocabulary.ts';

const SCORERS = [
  'TaintToleration',
  'NodeAffinity',
  'NodeResourcesFit',
  'PodTopologySpread',
  'InterPodAffinity',
  'NodeResourcesBalancedAllocation',
  'ImageLocality',
];
const FILTERS = ['TaintToleration', 'NodePorts', 'NodeResourcesFit', 'PodTopologySpread', 'InterPodAffinity'];

function plugins(dice: Dice) {
  const off = dice.maybe(0.3, () => dice.pick(...SCORERS, 'DefaultPreemption', 'DynamicResources'));
  // Scoring without its PreScore step is an error in kube-scheduler, so what is off stays off.
  const scorers = SCORERS.filter((name) => name !== off);
  const weighted = () =>
    dice.some(...scorers).map((name) => ({ name, weight: dice.maybe(0.8, () => dice.between(1, 9)) }));
  const one = (...names: string[]) => [{ name: dice.pick(...names) }];
  return {
    multiPoint: { enabled: dice.maybe(0.3, weighted), disabled: off && [{ name: off }] },
    filter: {
      enabled: dice.maybe(0.15, () => one('NodePorts', 'NodeUnschedulable')),
      disabled: dice.maybe(0.15, () => one(...FILTERS)),
    },
    // With no scorer at all, kube-scheduler stops at the first feasible node.
    score: dice.odds(0.06)
      ? { enabled: weighted(), disabled: [{ name: '*' }] }
      : { enabled: dice.maybe(0.3, weighted), disabled: dice.maybe(0.25, () => one(...SCORERS)) },
  };
}

function scoringStrategy(dice: Dice) {
  const type = dice.pick('LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio');
  const names = dice.maybe(0.6, () => dice.some('cpu', 'memory', 'ephemeral-storage', GPU));
  const shape = dice.some(0, 30, 70, 100).map((utilization) => ({ utilization, score: dice.between(0, 10) }));
  return {
    type,
    resources: names?.map((name) => ({ name, weight: dice.between(1, 5) })),
    requestedToCapacityRatio: type === 'RequestedToCapacityRatio' ? { shape } : undefined,
  };
}

function pluginConfig(dice: Dice) {
  const args = {
    NodeResourcesFit: dice.maybe(0.8, () => ({
      scoringStrategy: scoringStrategy(dice),
      ...dice.maybe(0.2, () =>
        dice.pick<object>({ ignoredResources: [GPU] }, { ignoredResourceGroups: ['example.com'] }),
      ),
    })),
    NodeResourcesBalancedAllocation: dice.maybe(0.4, () => ({
      resources: ['cpu', ...dice.some('memory', 'ephemeral-storage', GPU)].map((name) => ({ name, weight: 1 })),
    })),
    NodeAffinity: dice.maybe(0.3, () => ({ addedAffinity: randomNodeAffinity(dice) })),
    PodTopologySpread: dice.maybe(0.5, () => ({
      defaultingType: 'List',
      defaultConstraints: dice.maybe(0.85, () => randomSpreadRules(dice)),
    })),
    InterPodAffinity: dice.maybe(0.4, () => ({
      hardPodAffinityWeight: dice.pick(0, 1, 40),
      ignorePreferredTermsOfExistingPods: dice.odds(0.4),
    })),
  };
  return Object.entries(args).flatMap(([name, given]) => (given ? { name, args: given } : []));
}

export const SCHEDULER_NAMES = ['default-scheduler', 'second'];

export function randomConfiguration(dice: Dice) {
  const profiles = SCHEDULER_NAMES.map((schedulerName) => ({
    schedulerName,
    plugins: plugins(dice),
    pluginConfig: pluginConfig(dice),
  }));
  return object('kubescheduler.config.k8s.io/v1', 'KubeSchedulerConfiguration', { name: 'scheduler' }, { profiles });
}
