import type { NotModelled } from '../../kube/inputs.ts';
import { valueAt } from '../../kube/json.ts';

/** Stowage's own are run, from its policies. Those of EKS and AKS for workload identity only add credentials. */
const ACCOUNTED_FOR = /stowage\.dev$|^iam-for-pods\.amazonaws\.com$|^mutation\.azure-workload-identity\.io$/;

function listAt(value: unknown, field: string): unknown[] {
  const list = valueAt(value, [field]);
  return Array.isArray(list) ? list : [];
}

function changesNewPods(rule: unknown): boolean {
  const has = (field: string, wanted: string): boolean =>
    listAt(rule, field).some((item) => item === wanted || item === '*');
  return has('apiGroups', '') && has('resources', 'pods') && has('operations', 'CREATE');
}

/** A sidecar injector or a policy engine can change what a pod asks for, and we cannot run it. */
export function webhookGaps(value: unknown): NotModelled[] {
  if (valueAt(value, ['kind']) !== 'MutatingWebhookConfiguration') return [];
  const others = listAt(value, 'webhooks').filter((webhook) => !ACCOUNTED_FOR.test(String(valueAt(webhook, ['name']))));
  if (!others.some((webhook) => listAt(webhook, 'rules').some(changesNewPods))) return [];
  return [
    {
      object: `mutatingwebhookconfiguration/${valueAt(value, ['metadata', 'name'])}`,
      message: 'a webhook that may change pods as they are created; they are taken as written',
    },
  ];
}
