import type { PodTemplate } from '../../kube/types/index.ts';
import { controlledPods } from '../common.ts';
import type { CustomResource } from '../custom-resource.ts';
import { missing } from '../pod-fields.ts';
import { observedReplicas, oneByOne } from '../pod-set.ts';
import type { Member, WorkloadKind } from '../workload-kind.ts';
import type { StrimziPodSet } from './types.ts';

function member({ spec }: StrimziPodSet, name: string): Member | undefined {
  const template = spec.pods?.find(({ metadata }) => metadata.name === name);
  return template && { template, claims: [] };
}

/** Strimzi's stand-in for a StatefulSet, which lists each pod in full. Only the operator writes one. */
export const strimziPodSet: WorkloadKind<StrimziPodSet> & CustomResource<StrimziPodSet> = {
  kind: 'StrimziPodSet',
  role: 'replicated',
  isStateful: true,
  immutable: [],
  template: ({ spec }): PodTemplate | undefined => spec.pods?.[0],
  podField: () => undefined,
  selector: ({ spec }) => spec.selector,
  pods: controlledPods,
  replicas: (set) => set.spec.pods?.length ?? observedReplicas(set),
  rollout: oneByOne('Strimzi'),
  podSet: { names: ({ spec }, present) => spec.pods?.map(({ metadata }) => metadata.name) ?? present, member },
  fields: {
    spec: { selector: 'meta.v1.LabelSelector', pods: [{ metadata: 'meta.v1.ObjectMeta', spec: 'core.v1.PodSpec' }] },
  },
  objections: (set) =>
    set.spec.pods?.flatMap((_, i) => missing(set, `spec.pods.${i}.metadata.name`, `spec.pods.${i}.spec`)) ?? [],
};
