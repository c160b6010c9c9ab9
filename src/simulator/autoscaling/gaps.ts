import { unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import type { NotModelled } from '../../kube/inputs.ts';
import { isKind } from '../../kube/kinds.ts';
import { referenceTo } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { autoscaledGroups } from '../node-groups/nodes.ts';
import type { World } from '../world.ts';
import { autoscalerOf } from './autoscalers.ts';
import { expanderOf } from './cluster-autoscaler/expander.ts';
import { scaleTargetOf } from './hpa.ts';
import { cpuMetricOf } from './replica-calculator.ts';

const PRIORITY_EXPANDER = 'cluster-autoscaler-priority-expander';

/** What is left out of an HPA. Its metrics matter only under a load, since the drills take it to both its bounds. */
export function hpaGap(object: KubeObject, view: View, hasLoad: boolean): string | undefined {
  if (!isKind(object, 'HorizontalPodAutoscaler')) return undefined;
  const { scaleTargetRef: target, metrics = [] } = object.spec;
  if (!scaleTargetOf(view, object))
    return `it scales nothing here: ${target.kind.toLowerCase()}/${target.name} is no Deployment, StatefulSet or ReplicaSet of the input`;
  const others = metrics
    .filter((metric) => !cpuMetricOf(metric))
    .map(({ type, resource, containerResource }) => (resource ?? containerResource)?.name ?? `${type} metrics`);
  return hasLoad && others.length > 0 ? `it follows only CPU here, not ${listed(unique(others), 3, 'or')}` : undefined;
}

/** What was assumed of the groups that the input does not spell out. */
export function autoscalerGaps(world: World): NotModelled[] {
  const { view } = world;
  const gaps = autoscaledGroups(view).flatMap((group) => {
    const message = autoscalerOf(group).assumptions(world, group);
    const kind = group.status?.karpenter ? 'nodepool' : 'nodegroup';
    return message ? { object: `${kind}/${group.metadata.name}`, message } : [];
  });
  const priorities = view.list('ConfigMap').filter(({ metadata }) => metadata.name === PRIORITY_EXPANDER);
  const message = `the priority expander is not simulated; ${expanderOf(world)} chooses the group to grow`;
  return [
    ...gaps,
    ...priorities.map((map) => ({ namespace: map.metadata.namespace, object: referenceTo(map), message })),
  ];
}
