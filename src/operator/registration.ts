import { DONE, type Outcome, RETRY, type Reconciler } from '../control/reconciler.ts';
import type { View } from '../control/view.ts';
import { create, update, type Writes } from '../control/writes.ts';
import { isEqual } from '../kube/json.ts';
import { isDeleting } from '../kube/objects.ts';
import type { AdmissionWebhook, KubeObject, WebhookConfiguration } from '../kube/types/index.ts';
import { excludedNamespaces, type PolicyContext } from '../policies/index.ts';
import { TIMEOUT_SECONDS, type WebhookName } from './admission.ts';
import { type Credentials, credentialsIn } from './credentials.ts';
import { MANAGED_BY, NAME } from './names.ts';
import { CLUSTER_ROLE, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from './resources.ts';

const CONFIGURATIONS = {
  pods: {
    kind: MUTATING_WEBHOOKS,
    resource: 'pods',
    settings: { sideEffects: 'None', reinvocationPolicy: 'IfNeeded' },
  },
  evictions: {
    kind: VALIDATING_WEBHOOKS,
    resource: 'pods/eviction',
    settings: { sideEffects: 'NoneOnDryRun' },
  },
} as const;

/** Without this, AKS adds to every webhook's selector as often as we would put it right. */
const LEAVE_SELECTORS_ALONE = { 'admissions.enforcer/disabled': 'true' };

const WAKING_KINDS = [
  MUTATING_WEBHOOKS,
  VALIDATING_WEBHOOKS,
  CLUSTER_ROLE,
  'Secret',
  'Namespace',
  'PlacementPolicy',
] as const;

/** Every field that the API server would default is given, so that what it stores equals this. */
function webhookFor(
  name: WebhookName,
  url: URL | undefined,
  credentials: Credentials,
  context: PolicyContext,
): AdmissionWebhook {
  const { resource, settings } = CONFIGURATIONS[name];
  const path = `/${name}/${credentials.token}`;
  const service = { namespace: context.operatorNamespace, name: NAME, port: 443, path };
  const caBundle = Buffer.from(credentials.authorities.map(({ cert }) => cert).join('')).toString('base64');
  const values = excludedNamespaces(context);
  const webhook = {
    name: `${name}.stowage.dev`,
    admissionReviewVersions: ['v1'],
    clientConfig: { ...(url ? { url: url.origin + path } : { service }), caBundle },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: [resource], scope: '*' }],
    matchPolicy: 'Equivalent',
    namespaceSelector:
      values.length > 0
        ? { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn' as const, values }] }
        : {},
    objectSelector: {},
    failurePolicy: 'Ignore',
    timeoutSeconds: TIMEOUT_SECONDS[name],
    ...settings,
  };
  return webhook;
}

/** Only a cluster-scoped object can own another. The garbage collector then cleans up without the operator's help. */
function ownerIn({ installation, view, operatorNamespace }: PolicyContext): KubeObject | undefined {
  return [installation, view.get('Namespace', operatorNamespace)].find((owner) => owner && !isDeleting(owner));
}

export function isRegistered(view: View): boolean {
  return Object.values(CONFIGURATIONS).every(({ kind }) => view.get(kind, NAME));
}

/** Keeps the two webhook configurations. Without a `url` they point at the chart's Service. */
export function registration(url: URL | undefined): Reconciler<PolicyContext> {
  return {
    name: 'registration',
    triggers: WAKING_KINDS.map((kind) => ({ kind, keys: () => Object.keys(CONFIGURATIONS) })),
    *reconcile(key, context): Writes<Outcome> {
      const { view, operatorNamespace } = context;
      const credentials = credentialsIn(view, operatorNamespace);
      const owner = ownerIn(context);
      if (!credentials || !owner) return DONE;
      const { kind } = CONFIGURATIONS[key as WebhookName];
      const existing = view.get(kind, NAME);
      const { name, uid } = owner.metadata;
      const wanted: WebhookConfiguration = {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind,
        metadata: {
          ...existing?.metadata,
          name: NAME,
          labels: { ...existing?.metadata.labels, ...MANAGED_BY },
          annotations: { ...existing?.metadata.annotations, ...LEAVE_SELECTORS_ALONE },
          ownerReferences: [{ apiVersion: owner.apiVersion, kind: owner.kind, name, uid }],
        },
        webhooks: [webhookFor(key as WebhookName, url, credentials, context)],
      };
      if (isEqual(existing, wanted)) return DONE;
      return (yield* existing ? update(wanted) : create(wanted)).ok ? DONE : RETRY;
    },
  };
}
