import { apart, budget, daemonSet, deployment, node, nodes, ZONE } from '../../support/builders.ts';
import { forApp, leavesAfter, on, type Probe, priorityClass, QUICK, scale } from './probe.ts';

function quota(namespace: string, hard: object) {
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'limit', namespace }, spec: { hard } },
  ];
}

function spread(app: string, more = {}) {
  const labelSelector = { matchLabels: { app } };
  const constraint = { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector, ...more };
  return { topologySpreadConstraints: [constraint], ...leavesAfter(10) };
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
  'spread-over-dead-zone': {
    about:
      'A dead zone still counts towards a spread constraint, so its pod stays Pending, unless the constraint honours taints.',
    clocks: ['heartbeat'],
    objects: [
      ...['a', 'b', 'c'].map((zone) => node(`${zone}1`, { zone })),
      deployment('strict', 3, spread('strict')),
      deployment('honouring', 3, spread('honouring', { nodeTaintsPolicy: 'Honor' })),
    ],
    tied: ['deployment/honouring'],
    spec: { pods: [QUICK], steps: [{ at: '10s', fail: 'a1' }], until: '95s' },
  },
  'daemon-on-full-nodes': {
    about:
      'A DaemonSet’s pod stays Pending on a full node, unless its priority lets it preempt; then it takes the lowest priority that frees enough.',
    objects: [
      ...nodes(2),
      priorityClass('low', -5),
      priorityClass('high', 1000),
      deployment('cheap', 2, { cpu: '1', ...on('n1'), priorityClassName: 'low' }),
      deployment('plain', 1, { cpu: '2', ...on('n1') }),
      deployment('whole', 1, { cpu: '4', ...on('n2') }),
    ],
    spec: {
      pods: [QUICK],
      steps: [
        { at: '8s', apply: daemonSet('humble', { cpu: '500m', ...on('n2') }) },
        { at: '12s', apply: daemonSet('vital', { cpu: '500m', ...on('n1'), priorityClassName: 'high' }) },
      ],
      until: '30s',
    },
  },
};
