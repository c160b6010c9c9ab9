import { unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { isKind } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { scaleTargetOf } from './hpa.ts';
import { cpuMetricOf } from './replica-calculator.ts';

/** What is left out of an HPA. */
export function hpaGap(object: KubeObject, view: View): string | undefined {
  if (!isKind(object, 'HorizontalPodAutoscaler')) return undefined;
  const { scaleTargetRef: target, metrics = [] } = object.spec;
  if (!scaleTargetOf(view, object))
    return `it scales nothing here: ${target.kind.toLowerCase()}/${target.name} is no Deployment, StatefulSet or ReplicaSet of the input`;
  const others = metrics
    .filter((metric) => !cpuMetricOf(metric))
    .map(({ type, resource, containerResource }) => (resource ?? containerResource)?.name ?? `${type} metrics`);
  return others.length > 0 ? `it follows only CPU here, not ${listed(unique(others), 3, 'or')}` : undefined;
}
