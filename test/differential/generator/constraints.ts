import type { Dice } from './dice.ts';
import { APPS, HOST, NAMESPACES, ZONE, ZONES } from './vocabulary.ts';

function nodeRequirement(dice: Dice) {
  return dice.pick<object>(
    { key: ZONE, operator: dice.pick('In', 'NotIn'), values: dice.some(...ZONES) },
    { key: 'disk', operator: dice.pick('In', 'NotIn'), values: [dice.pick('ssd', 'hdd')] },
    { key: dice.pick('rack', 'disk'), operator: dice.pick('Exists', 'Exists', 'DoesNotExist') },
    { key: 'generation', operator: dice.pick('Gt', 'Lt'), values: [dice.pick('2', '5', '10')] },
  );
}

function nodeTerm(dice: Dice) {
  const byName = () => ({
    key: 'metadata.name',
    operator: dice.pick('In', 'In', 'NotIn'),
    values: [`n${dice.between(1, 5)}`],
  });
  return {
    matchExpressions: dice.maybe(0.85, () => dice.list(1, 2, () => nodeRequirement(dice))),
    matchFields: dice.maybe(0.2, () => dice.list(1, 2, byName)),
  };
}

export function randomNodeAffinity(dice: Dice) {
  return {
    requiredDuringSchedulingIgnoredDuringExecution: dice.maybe(0.5, () => ({
      nodeSelectorTerms: dice.list(1, 3, () => nodeTerm(dice)),
    })),
    preferredDuringSchedulingIgnoredDuringExecution: dice.maybe(0.6, () =>
      dice.list(1, 3, () => ({ weight: dice.between(1, 100), preference: nodeTerm(dice) })),
    ),
  };
}

function podSelector(dice: Dice) {
  if (dice.odds(0.08)) return dice.pick({}, undefined);
  if (dice.odds(0.6)) return { matchLabels: { app: dice.pick(...APPS) } };
  const expression = dice.pick<object>(
    { key: 'app', operator: dice.pick('In', 'NotIn'), values: dice.some(...APPS) },
    { key: 'tier', operator: dice.pick('Exists', 'DoesNotExist') },
  );
  return { matchExpressions: [expression] };
}

function affinityTerm(dice: Dice) {
  const labelSelector = podSelector(dice);
  const namespaceSelector = () =>
    dice.pick<object>(
      {},
      { matchLabels: { env: dice.pick('prod', 'test') } },
      { matchLabels: { 'kubernetes.io/metadata.name': 'default' } },
      { matchExpressions: [{ key: 'env', operator: 'NotIn', values: ['prod'] }] },
    );
  return {
    topologyKey: dice.pick(HOST, HOST, ZONE, 'rack'),
    labelSelector,
    namespaces: dice.maybe(0.15, () => dice.some(...NAMESPACES)),
    namespaceSelector: dice.maybe(0.2, namespaceSelector),
    ...(labelSelector && dice.maybe(0.15, () => ({ [dice.pick('matchLabelKeys', 'mismatchLabelKeys')]: ['version'] }))),
  };
}

export function randomPodAffinity(dice: Dice, oddsOfRequired: number) {
  return {
    requiredDuringSchedulingIgnoredDuringExecution: dice.maybe(oddsOfRequired, () =>
      dice.list(1, dice.pick(1, 2), () => affinityTerm(dice)),
    ),
    preferredDuringSchedulingIgnoredDuringExecution: dice.maybe(0.6, () =>
      dice.list(1, 2, () => ({ weight: dice.between(1, 100), podAffinityTerm: affinityTerm(dice) })),
    ),
  };
}

export function randomSpreadRules(dice: Dice) {
  return dice.some(HOST, ZONE, 'rack').map((topologyKey) => ({
    topologyKey,
    maxSkew: dice.pick(1, 1, 2, 3),
    whenUnsatisfiable: dice.pick('DoNotSchedule', 'ScheduleAnyway'),
    nodeAffinityPolicy: dice.maybe(0.3, () => dice.pick('Honor', 'Ignore')),
    nodeTaintsPolicy: dice.maybe(0.3, () => dice.pick('Honor', 'Ignore')),
  }));
}

export function randomSpread(dice: Dice) {
  return randomSpreadRules(dice).map((rule) => {
    const labelSelector = podSelector(dice);
    return {
      ...rule,
      labelSelector,
      minDomains: dice.maybe(rule.whenUnsatisfiable === 'DoNotSchedule' ? 0.2 : 0, () => dice.between(2, 5)),
      matchLabelKeys: dice.maybe(labelSelector ? 0.15 : 0, () => ['version']),
    };
  });
}

export function randomTolerations(dice: Dice) {
  return dice.list(1, 2, () => {
    const key = dice.pick('dedicated', 'dedicated', 'spot', 'spot', 'node.kubernetes.io/unschedulable', undefined);
    const effect = dice.pick('NoSchedule', 'PreferNoSchedule', 'NoExecute', undefined, undefined);
    return key && dice.odds(0.4)
      ? { key, effect, value: dice.pick('x', undefined) }
      : { key, effect, operator: 'Exists' };
  });
}
