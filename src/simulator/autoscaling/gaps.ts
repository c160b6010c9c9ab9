import { unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import type { NotModelled } from '../../kube/inputs.ts';
import { isKind } from '../../kube/kinds.ts';
import { referenceTo } from '../../kube/objects.ts';
import { formatDuration } from '../../kube/time.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { autoscaledGroups, DEFAULT_ALLOCATABLE } from '../node-groups/nodes.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import type { World } from '../world.ts';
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

function assumptionsAbout({ spec, status = {} }: NodeGroup, bootTime: string): string | undefined {
  const cure = 'a NodeGroup of this name overrides that';
  if (status.unseen === 'nodes')
    return `this autoscaled group has no node to show what it would add, so it stays empty here; ${cure}`;
  const boot = spec.bootTime === undefined ? ` and to boot in ${bootTime}` : '';
  const bounds =
    status.unseen === 'limits'
      ? 'its limits are not known, so it grows as far as pods need'
      : status.karpenter
        ? 'nor are expiry, drift and swaps for cheaper nodes'
        : `the autoscaler's status allows ${spec.autoscale?.min} to ${spec.autoscale?.max} nodes`;
  if (status.sizedToFit) {
    const size = `${spec.allocatable?.cpu ?? DEFAULT_ALLOCATABLE.cpu} CPU`;
    return `Karpenter's choice of instance types is not simulated; ${bounds}. New nodes are taken to have ${size}, or more if a pod needs it,${boot}; ${cure}`;
  }
  if (!status.inferred && !status.unseen) return undefined;
  return `${bounds}. New nodes are taken to be like the present ones${boot}, under the autoscaler's default settings; ${cure}`;
}

/** What was assumed of the groups that the input does not spell out. */
export function autoscalerGaps({ view, settings }: World): NotModelled[] {
  const gaps = autoscaledGroups(view).flatMap((group) => {
    const message = assumptionsAbout(group, formatDuration(settings.cluster.nodeBootTime));
    const kind = group.status?.karpenter ? 'nodepool' : 'nodegroup';
    return message ? { object: `${kind}/${group.metadata.name}`, message } : [];
  });
  const priorities = view.list('ConfigMap').filter(({ metadata }) => metadata.name === PRIORITY_EXPANDER);
  const message = `the priority expander is not simulated; ${settings.cluster.expander} chooses the group to grow`;
  return [
    ...gaps,
    ...priorities.map((map) => ({ namespace: map.metadata.namespace, object: referenceTo(map), message })),
  ];
}
