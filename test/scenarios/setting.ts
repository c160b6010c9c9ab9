import { SECOND } from '../../src/kube/time.ts';
import { BUILT_IN_NODES, nodesByPool } from '../../src/simulator/built-in/nodes.ts';
import { assumeMissing } from '../../src/simulator/loading/assumptions.ts';
import { initialNodes } from '../../src/simulator/node-groups/nodes.ts';
import type { ControlPlaneOptions } from '../control-plane/control-plane.ts';
import { duration } from './stage.ts';

const CONTROLLER_SETTINGS = /^(nodeMonitor|horizontalPodAutoscaler|largeCluster|unhealthyZone)|[nN]odeEvictionRate$/;

/** The flags that a Scenario's `spec.cluster` stands for. Its fields have their names. */
export function flagsFor(cluster: Record<string, any> = {}): ControlPlaneOptions {
  const options = { scheduler: [] as string[], controllers: [] as string[], apiServerFlags: [] as string[] };
  for (const [field, value] of Object.entries(cluster)) {
    const flag = `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    if (field.endsWith('Toleration')) options.apiServerFlags.push(`${flag}-seconds=${duration(value) / SECOND}`);
    else if (field === 'podMaxInUnschedulablePodsDuration') options.scheduler.push(`${flag}=${value}`);
    else if (CONTROLLER_SETTINGS.test(field)) options.controllers.push(`${flag}=${value}`);
    else if (field !== 'nodeBootTime') throw new Error(`No real component here has the setting ${field}`);
  }
  return options;
}

/** The objects with Nodes in place of NodeGroups, or with the built-in cluster if they have neither. */
export function withNodes(objects: any[]): any[] {
  if (objects.some(({ kind, spec }) => kind === 'NodeGroup' && spec.autoscale))
    throw new Error('No cluster autoscaler runs here');
  if (!objects.some(({ kind }) => kind === 'Node' || kind === 'NodeGroup'))
    return [
      ...nodesByPool({ nodes: BUILT_IN_NODES }).flat(),
      ...assumeMissing(objects, () => true).objects,
      ...objects,
    ];
  return objects.flatMap((object) => (object.kind === 'NodeGroup' ? initialNodes(object) : object));
}
