import { unique } from '../../collections/lists.ts';
import { kindOf } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { WORKLOAD_KINDS, workloadKind } from '../../workloads/index.ts';
import { customResourceOf } from '../../workloads/kinds.ts';
import type { Controller } from '../world.ts';
import { kedaController } from './keda.ts';
import { ownerController } from './owners.ts';
import { podSetController } from './pod-sets.ts';

const POD_SET_KINDS = WORKLOAD_KINDS.flatMap(({ kind, podSet }) => (podSet ? kind : []));

/** The controllers of the custom resources among these objects. A cluster without any pays nothing for them. */
export function customControllers(objects: readonly KubeObject[]): Controller[] {
  const custom = objects.filter(({ apiVersion }) => apiVersion.includes('.'));
  const resources = unique(custom.flatMap((object) => customResourceOf(object) ?? []));
  const makers = resources.filter(({ makes }) => makes);
  const podSets = unique(custom.filter((object) => workloadKind(object)?.podSet).map(kindOf));
  if (resources.length + podSets.length === 0) return [];
  return [
    ownerController(
      makers.map(({ kind }) => kind),
      makers.flatMap(({ kind, reads = [] }) => reads.map((read) => [read, kind] as const)),
    ),
    ...resources.flatMap(({ controller }) => controller ?? []),
    // An operator may make a pod set that the input does not have yet.
    podSetController(unique([...podSets, ...POD_SET_KINDS])),
    ...(resources.some(({ kind }) => kind === 'ScaledObject') ? [kedaController] : []),
  ];
}
