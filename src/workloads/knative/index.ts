import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { keyFor } from '../../kube/objects.ts';
import type { KnativeService } from '../../kube/types/index.ts';
import { controlledPods, TEMPLATE, withTemplateAt } from '../common.ts';
import type { WorkloadKind } from '../workload-kind.ts';
import { flagOf, knativeConfig, unflaggedFields } from './config.ts';
import { withContainerNames } from './defaults.ts';
import { deploymentsOf, SERVICE_LABEL } from './revisions.ts';

const MIN_SCALE = [...TEMPLATE, 'metadata', 'annotations', 'autoscaling.knative.dev/min-scale'];

/** Without Knative's ConfigMap in the input, its feature flags can be neither read nor edited. */
function prerequisites(view: View, before: KnativeService, after: KnativeService): string[] {
  if (knativeConfig(view, 'config-features')) return [];
  const flags = unflaggedFields(view, after)
    .filter((field) => !unflaggedFields(view, before).includes(field))
    .map(flagOf);
  return flags.length > 0 ? [`First make sure that Knative's config-features enables ${listed(flags)}.`] : [];
}

export const knativeService: WorkloadKind<KnativeService> = {
  ...withTemplateAt(TEMPLATE),
  kind: 'KnativeService',
  role: 'replicated',
  immutable: [],
  selector: ({ metadata }) => ({ matchLabels: { [SERVICE_LABEL]: metadata.name } }),
  pods: (view, service) => deploymentsOf(view, service).flatMap((revision) => controlledPods(view, revision)),
  replicas: () => undefined,
  scale: (_, replicas) => [{ path: MIN_SCALE, value: String(replicas) }],
  parts: deploymentsOf,
  namesPart: (name, part) => part.replace(/-\d{5}-deployment$/, '') === `deployment/${name}`,
  hasRevisions: true,
  // In a real cluster a Revision, which Stowage does not read, stands between the Service and its Deployment.
  ownerOf: (view, { metadata }) =>
    view.get('KnativeService', keyFor(metadata.namespace, metadata.labels?.[SERVICE_LABEL] ?? '')),
  admit: withContainerNames,
  restrictsPlacement: true,
  prerequisites,
};
