import type { Dice } from './dice.ts';
import { GPU, object } from './vocabulary.ts';

export function randomLimitRange(dice: Dice, namespace: string) {
  const sometimes = (odds: number, cpu: string, memory: string) =>
    dice.maybe(odds, () => Object.fromEntries(dice.some(['cpu', cpu], ['memory', memory])));
  const max = sometimes(0.4, dice.pick('2', '3000m'), dice.pick('2Gi', '3G'));
  const ratio = dice.maybe(0.2, () => ({ cpu: dice.pick('1.5', '2') }));
  const limits = [
    dice.maybe(0.85, () => ({
      type: 'Container',
      min: sometimes(0.3, '0.8', '100Mi'),
      max,
      default: sometimes(0.6, dice.pick('1', '2'), '1536Mi'),
      defaultRequest: sometimes(0.4, '900m', '256Mi'),
      maxLimitRequestRatio: ratio,
    })),
    dice.maybe(0.3, () => ({ type: 'Pod', min: sometimes(0.5, '1', '200Mi'), max: sometimes(0.7, '4', '3Gi') })),
  ];
  return object('v1', 'LimitRange', { name: 'bounds', namespace }, { spec: { limits: limits.filter(Boolean) } });
}

export function randomQuota(dice: Dice, namespace: string) {
  const scope = dice.maybe(0.5, () =>
    dice.pick<any>(
      {
        scopes: [
          dice.pick('Terminating', 'NotTerminating', 'NotBestEffort', 'BestEffort', 'CrossNamespacePodAffinity'),
        ],
      },
      {
        scopeSelector: {
          matchExpressions: [{ scopeName: 'PriorityClass', operator: dice.pick('In', 'NotIn'), values: ['high'] }],
        },
      },
    ),
  );
  const compute: [string, string][] = [
    [dice.pick('cpu', 'requests.cpu'), dice.pick('4', '6500m')],
    [dice.pick('memory', 'requests.memory'), dice.pick('3Gi', '5G')],
    dice.pick(['limits.cpu', '5'], ['limits.memory', '4096Mi']),
  ];
  const unscoped: [string, string][] = [
    ['count/pods', '4'],
    [`requests.${GPU}`, '1'],
    ['requests.ephemeral-storage', '7Gi'],
    ['hugepages-2Mi', '256Mi'],
  ];
  const choices = scope?.scopes?.[0] === 'BestEffort' ? [] : [...compute, ...(scope ? [] : unscoped)];
  const hard = Object.fromEntries(dice.some<[string, string]>(['pods', dice.pick('1', '3')], ...choices));
  return object('v1', 'ResourceQuota', { name: 'share', namespace }, { spec: { hard, ...scope } });
}
