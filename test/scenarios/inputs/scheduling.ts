import { apart, budget, deployment, node, nodes, patched } from '../../support/builders.ts';
import { forApp, on, type Probe, prefers, priorityClass, QUICK, scale } from './probe.ts';

function quota(namespace: string, hard: object) {
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'limit', namespace }, spec: { hard } },
  ];
}

const inNamespace = (namespace: string, spec = {}) => ({ metadata: { namespace }, spec });

export const SCHEDULING: Record<string, Probe> = {
  'anti-affinity-late-retry': {
    about:
      'A pod refused by its own anti-affinity is retried as soon as the other pod goes; one refused only by the other pod’s, about 5 minutes later.',
    clocks: ['unschedulableFlush'],
    objects: [
      node('n1'),
      deployment('loner', 1, apart('web')),
      deployment('web', 0),
      deployment('shy', 0, apart('loner')),
    ],
    spec: {
      pods: [QUICK],
      steps: [
        scale('10s', 'deployment/web', 1),
        scale('10s', 'deployment/shy', 1),
        scale('30s', 'deployment/loner', 0),
      ],
      until: '6m',
    },
  },
  'quota-blocks-then-frees': {
    about:
      'A ReplicaSet that a quota refused tries again on its own doubling back-off, not when room appears. A full quota also stops a surge.',
    objects: [
      node('n1'),
      ...quota('shared', { 'requests.cpu': '2' }),
      ...quota('full', { pods: '2' }),
      deployment('first', 2, { cpu: '1' }, inNamespace('shared')),
      deployment('second', 0, { cpu: '1' }, inNamespace('shared')),
      deployment('surging', 2, {}, inNamespace('full', { progressDeadlineSeconds: 20 })),
    ],
    spec: {
      pods: [QUICK],
      steps: [
        { ...scale('10s', 'deployment/second', 1), namespace: 'shared' },
        { at: '10s', restart: 'deployment/surging', namespace: 'full' },
        { ...scale('33s', 'deployment/first', 1), namespace: 'shared' },
      ],
      until: '105s',
    },
  },
  'preemption-waits-for-victims': {
    about:
      'A preemptor spares the pod with a budget and waits for its victim to stop; the room is kept for it. A class that never preempts stays Pending.',
    objects: [
      ...nodes(2),
      priorityClass('high', 1000),
      priorityClass('polite', 500, { preemptionPolicy: 'Never' }),
      budget('guarded', { minAvailable: 1 }),
      deployment('guarded', 1, { cpu: '3', ...on('n1') }),
      deployment('victim', 1, { cpu: '3', ...on('n2') }),
      deployment('polite', 0, { cpu: '3', priorityClassName: 'polite' }),
      deployment('urgent', 0, { cpu: '3', priorityClassName: 'high' }),
    ],
    spec: {
      pods: [forApp('victim', { shutdown: '15s' }), QUICK],
      steps: [scale('10s', 'deployment/polite', 1), scale('15s', 'deployment/urgent', 1)],
      until: '50s',
    },
  },
  'drain-under-budgets': {
    about:
      'A budget lets a drain take one pod at a time. A pod that is not Ready blocks it unless the budget says AlwaysAllow, and so does a pod with two budgets.',
    clocks: ['drainRetry'],
    objects: [
      ...nodes(4),
      node('spare', { cpu: '64' }),
      budget('web', { maxUnavailable: 1 }),
      budget('broken', { maxUnavailable: 1 }),
      budget('allowed', { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' }),
      budget('doubled', { maxUnavailable: 1 }),
      patched(budget('doubled', { minAvailable: 0 }), { metadata: { name: 'doubled-again' } }),
      deployment('web', 3, prefers('n1')),
      deployment('broken', 2, on('n2')),
      deployment('allowed', 2, on('n3')),
      deployment('doubled', 1, on('n4')),
    ],
    spec: {
      pods: [forApp('broken', { startup: 'never' }), forApp('allowed', { startup: 'never' }), QUICK],
      steps: [
        ...['n2', 'n3', 'n4'].map((cordon) => ({ at: '10s', cordon })),
        ...['n1', 'n2', 'n3', 'n4'].map((drain) => ({ at: '12s', drain })),
      ],
      until: '50s',
    },
  },
};
