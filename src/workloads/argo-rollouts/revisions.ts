import { memoize } from '../../collections/lists.ts';
import { nameSuffix } from '../../collections/random.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import type { View } from '../../control/view.ts';
import { canonicalJson, withValueAt } from '../../kube/json.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { controllerReference } from '../../kube/objects.ts';
import { templateOf } from '../../kube/pods.ts';
import type { Deployment, KubeObject, PodTemplate, ReplicaSet } from '../../kube/types/index.ts';
import { labelled } from '../pod-fields.ts';
import type { ArgoRollout } from './types.ts';

export const HASH_LABEL = 'rollouts-pod-template-hash';

/** The Deployment from which a Rollout with a `workloadRef` takes its pods. */
export function referencedBy(view: View, rollout: ArgoRollout): KubeObject | undefined {
  const { apiVersion = 'apps/v1', kind = 'Deployment', name } = rollout.spec.workloadRef ?? {};
  return name === undefined ? undefined : view.find(ownerIdentity(rollout, { apiVersion, kind, name }));
}

export function resolvedTemplate(view: View, rollout: ArgoRollout): PodTemplate | undefined {
  return templateOf(referencedBy(view, rollout) ?? rollout);
}

const textOf = memoize((template: PodTemplate) => nameSuffix(canonicalJson(template), 10));

/** A restart stands for a new release, so it counts as a change to the template. */
export function revisionHash({ spec }: ArgoRollout, template: PodTemplate): string {
  return spec.restartAt ? nameSuffix(textOf(template) + spec.restartAt, 10) : textOf(template);
}

export function hashOf(replicaSet: ReplicaSet | undefined): string | undefined {
  return replicaSet && (replicaSet.metadata.labels?.[HASH_LABEL] ?? replicaSet.metadata.name);
}

/** The strategy's `antiAffinity` keeps new pods off the nodes of the stable ones. */
function apartFrom(stable: string | undefined, { spec }: ArgoRollout, template: PodTemplate): PodTemplate {
  const wanted = (spec.strategy?.blueGreen ?? spec.strategy?.canary)?.antiAffinity;
  if (!stable || !wanted) return template;
  const term = { topologyKey: HOSTNAME_LABEL, labelSelector: { matchLabels: { [HASH_LABEL]: stable } } };
  const preference = wanted.preferredDuringSchedulingIgnoredDuringExecution;
  const field = preference
    ? 'preferredDuringSchedulingIgnoredDuringExecution'
    : 'requiredDuringSchedulingIgnoredDuringExecution';
  const own = template.spec.affinity?.podAntiAffinity?.[field] ?? [];
  const added = preference ? { weight: preference.weight ?? 1, podAffinityTerm: term } : term;
  return withValueAt(template, ['spec', 'affinity', 'podAntiAffinity', field], [...own, added]);
}

/** The ReplicaSet of a new revision, with no replicas yet. */
export function replicaSetFor(view: View, rollout: ArgoRollout, given: PodTemplate, hash: string): ReplicaSet {
  const { name, namespace } = rollout.metadata;
  const { selector = (referencedBy(view, rollout) as Deployment | undefined)?.spec.selector } = rollout.spec;
  const template = labelled(apartFrom(rollout.status?.stableRS, rollout, given), { [HASH_LABEL]: hash });
  const ownerReferences = [controllerReference(rollout)];
  return {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: { name: `${name}-${hash}`, namespace, labels: template.metadata?.labels, ownerReferences },
    spec: {
      replicas: 0,
      minReadySeconds: rollout.spec.minReadySeconds,
      selector: { ...selector, matchLabels: { ...selector?.matchLabels, [HASH_LABEL]: hash } },
      template,
    },
  };
}
