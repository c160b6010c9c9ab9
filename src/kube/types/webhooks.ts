import type { KubeObject, LabelSelector } from './meta.ts';

export interface AdmissionWebhook {
  name: string;
  failurePolicy?: string;
  clientConfig?: { url?: string; service?: { name: string; namespace: string } };
  rules?: { apiGroups?: string[]; resources?: string[]; operations?: string[]; scope?: string }[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  matchConditions?: { name: string }[];
}

export interface WebhookConfiguration extends KubeObject {
  webhooks?: AdmissionWebhook[];
}
