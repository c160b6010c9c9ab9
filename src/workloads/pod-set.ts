import type { FieldChange } from '../kube/edits.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { controlledPods, RESTARTED_AT } from './common.ts';
import type { Rollout, WorkloadKind } from './workload-kind.ts';

/** How many pods the cluster showed of a controller that does not say how many it wants. It is set on loading. */
export const OBSERVED_REPLICAS = 'stowage.dev/observed-replicas';

export function observedReplicas({ metadata }: KubeObject): number | undefined {
  const text = metadata.annotations?.[OBSERVED_REPLICAS];
  return text === undefined ? undefined : Number(text);
}

/** The rollout of an operator that deletes its pods one by one, and waits for each to be Ready again. */
export function oneByOne(operator: string): Rollout {
  return {
    restart: (_, value): FieldChange[] => [{ path: ['metadata', 'annotations', RESTARTED_AT], value }],
    strategy: () => 'rolling',
    limits: () => ({ surge: 0, unavailable: 1 }),
    whyStuck: () => `${operator} goes no further until that pod is Ready.`,
    whyOutage: () => `${operator} stops a pod before it starts the replacement`,
  };
}

/** A controller of which nothing is known but its pods. They are taken to be made again as they were. */
export const unknownController: WorkloadKind = {
  kind: '',
  role: 'replicated',
  immutable: [],
  template: () => undefined,
  podField: () => undefined,
  selector: () => undefined,
  pods: controlledPods,
  replicas: observedReplicas,
  podSet: { names: (_, present) => present, member: () => undefined },
};
