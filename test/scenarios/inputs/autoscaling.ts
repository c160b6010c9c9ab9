import { deployment, node } from '../../support/builders.ts';
import { forApp, type Probe, QUICK } from './probe.ts';

/** A Deployment whose pods ask for 100m, and an HPA that aims at half of that. */
function autoscaled(name: string, replicas: number, spec = {}) {
  const target = { type: 'Utilization', averageUtilization: 50 };
  const autoscaler = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name, namespace: 'default' },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
      maxReplicas: 12,
      metrics: [{ type: 'Resource', resource: { name: 'cpu', target } }],
      ...spec,
    },
  };
  return [deployment(name, replicas), autoscaler];
}

function load(at: string, name: string, cpu: string) {
  return { at, load: { target: `deployment/${name}`, cpu } };
}

const podsPerMinute = (value: number) => [{ type: 'Pods', value, periodSeconds: 60 }];

export const AUTOSCALING: Record<string, Probe> = {
  'hpa-up-and-down': {
    about:
      'An HPA follows load up within a minute, and down only when 5 minutes have passed since it last wanted more.',
    objects: [node('n1', { cpu: '16' }), ...autoscaled('early', 1), ...autoscaled('late', 1)],
    spec: {
      pods: [QUICK],
      steps: [
        load('5s', 'early', '370m'),
        load('5s', 'late', '370m'),
        load('70s', 'early', '80m'),
        load('130s', 'late', '80m'),
      ],
      until: '6m40s',
    },
  },
  'hpa-policies': {
    about:
      'An HPA ignores a load within 10% of its target, keeps to its bounds and its policies, and does not scale further for pods that never get Ready.',
    objects: [
      node('n1', { cpu: '16' }),
      ...autoscaled('tolerant', 4),
      ...autoscaled('capped', 1, { maxReplicas: 6 }),
      ...autoscaled('raised', 1, { minReplicas: 3 }),
      ...autoscaled('slow-up', 1, { behavior: { scaleUp: { policies: podsPerMinute(2) } } }),
      ...autoscaled('slow-down', 8, {
        behavior: { scaleDown: { stabilizationWindowSeconds: 0, policies: podsPerMinute(1) } },
      }),
      ...autoscaled('never-down', 4, {
        behavior: { scaleDown: { stabilizationWindowSeconds: 0, selectPolicy: 'Disabled' } },
      }),
      ...autoscaled('slow-start', 2),
    ],
    spec: {
      pods: [forApp('slow-start', { startup: '70s' }), QUICK],
      steps: [
        load('5s', 'tolerant', '216m'),
        load('5s', 'capped', '2'),
        load('5s', 'raised', '10m'),
        load('5s', 'slow-up', '2'),
        load('5s', 'slow-down', '40m'),
        load('5s', 'never-down', '40m'),
        load('5s', 'slow-start', '180m'),
      ],
      until: '2m',
    },
  },
};
