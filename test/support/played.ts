import { simulate } from '../../src/answers/simulate.ts';
import { scenario } from './builders.ts';
import { inputsOf } from './inputs.ts';

/** Plays a Scenario with this spec on the objects, and adds short ways to read the result. */
export function played(objects: object[], spec: object = {}, existing: object[] = []) {
  const result = simulate(inputsOf([...objects, scenario(spec)], existing));
  return {
    ...result,
    nodes: result.objects.flatMap(({ kind, metadata }) => (kind === 'Node' ? metadata.name : [])),
    workload: (name: string): any => result.workloads.find(({ workload }) => workload.endsWith(`/${name}`)),
    said: (reason: string) => result.timeline.flatMap((entry) => (entry.reason === reason ? entry.message : [])),
  };
}

/** An HPA on the Deployment of the same name, aiming at half of its CPU requests. */
export function hpa(name: string, minReplicas: number, maxReplicas: number, spec = {}) {
  const metrics = [
    { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } },
  ];
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name, namespace: 'default' },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
      minReplicas,
      maxReplicas,
      metrics,
      ...spec,
    },
  } as any;
}
