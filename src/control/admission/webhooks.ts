import { memoize } from '../../collections/lists.ts';
import { selects } from '../../kube/selectors.ts';
import type { AdmissionWebhook, Labels, WebhookConfiguration } from '../../kube/types/index.ts';
import type { View } from '../view.ts';

/** Stowage's own are run, from its policies. Those of EKS and AKS for workload identity only add credentials. */
const CHANGES_NO_PLACEMENT = /stowage\.dev$|^iam-for-pods\.amazonaws\.com$|^mutation\.azure-workload-identity\.io$/;

function includes(list: readonly string[] = [], ...wanted: string[]): boolean {
  return list.some((item) => wanted.includes(item));
}

/** The webhooks of a configuration that the API server calls when a pod is created. */
export const podWebhooksOf = memoize(({ webhooks = [] }: WebhookConfiguration): AdmissionWebhook[] =>
  webhooks.filter(({ rules = [] }) =>
    rules.some(
      ({ apiGroups, resources, operations, scope }) =>
        includes(apiGroups, '', '*') &&
        includes(resources, 'pods', 'pods/*', '*', '*/*') &&
        includes(operations, 'CREATE', '*') &&
        scope !== 'Cluster',
    ),
  ),
);

/** Those that may change what a pod asks for, as a sidecar injector or a policy engine does. */
export function podMutatorsOf(configuration: WebhookConfiguration): AdmissionWebhook[] {
  if (configuration.kind !== 'MutatingWebhookConfiguration') return [];
  return podWebhooksOf(configuration).filter(({ name }) => !CHANGES_NO_PLACEMENT.test(name));
}

export function webhookConfigurationsIn(view: View): WebhookConfiguration[] {
  return [...view.list('MutatingWebhookConfiguration'), ...view.list('ValidatingWebhookConfiguration')];
}

/** Whether its selectors take in a pod with these labels in this namespace. */
export function coversPod(
  view: Pick<View, 'get'>,
  webhook: AdmissionWebhook,
  namespace: string,
  labels: Labels | undefined,
): boolean {
  const namespaceLabels = {
    ...view.get('Namespace', namespace)?.metadata.labels,
    'kubernetes.io/metadata.name': namespace,
  };
  return selects(webhook.namespaceSelector ?? {}, namespaceLabels) && selects(webhook.objectSelector ?? {}, labels);
}

/** Whether it refuses pods while its Service has no endpoint. `matchConditions` are not read, so they may spare any pod. */
export function failsClosed({ failurePolicy, clientConfig, matchConditions }: AdmissionWebhook): boolean {
  return failurePolicy !== 'Ignore' && clientConfig?.service !== undefined && !matchConditions?.length;
}
