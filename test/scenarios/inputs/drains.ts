import {
  apart,
  budget,
  daemonSet,
  deployment,
  job,
  node,
  nodes,
  patched,
  pod,
  statefulSet,
} from '../../support/builders.ts';
import { forApp, on, type Probe, prefers, QUICK } from './probe.ts';

export const DRAINS: Record<string, Probe> = {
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
  'drain-odd-tenants': {
    about:
      'A drain destroys a bare pod, waits out a slow shutdown, never ends on a dead node, and is blocked by a percentage that rounds up to every pod.',
    objects: [
      ...nodes(4),
      node('spare'),
      pod('bare', on('n1')),
      statefulSet('slow', 1, prefers('n1')),
      deployment('lost', 1, prefers('n2')),
      budget('rounded', { minAvailable: '60%' }),
      deployment('rounded', 2, on('n3')),
      budget('batch', { maxUnavailable: 1 }),
      job('batch', {}, on('n4')),
    ],
    spec: {
      pods: [forApp('slow', { shutdown: '15s' }), { ...QUICK, runFor: '10m' }],
      steps: [
        { at: '10s', fail: 'n2' },
        ...['n1', 'n2', 'n3', 'n4'].map((cordon) => ({ at: '10s', cordon })),
        ...['n1', 'n2', 'n3', 'n4'].map((drain) => ({ at: '12s', drain })),
      ],
      until: '45s',
    },
  },
  'pool-upgrade-with-surge': {
    about: 'With a surge node, pods that refuse to share a node move one at a time, each straight to its successor.',
    objects: [
      ...nodes(3),
      budget('web', { maxUnavailable: 1 }),
      deployment('web', 3, apart('web')),
      daemonSet('agent'),
    ],
    tied: ['deployment/web', 'daemonset/agent'],
    spec: {
      cluster: { nodeBootTime: '10s' },
      pods: [QUICK],
      steps: [{ at: '10s', upgrade: { maxSurge: 1 } }],
      until: '2m20s',
    },
  },
};
