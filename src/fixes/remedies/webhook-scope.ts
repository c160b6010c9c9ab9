import { coversPod, failsClosed, podWebhooksOf } from '../../control/admission/webhooks.ts';
import type { Edit } from '../../kube/edits.ts';
import type { Path } from '../../kube/json.ts';
import { namespaceOf } from '../../kube/objects.ts';
import type { AdmissionWebhook, WebhookConfiguration } from '../../kube/types/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Changes one field of each of a configuration's webhooks that `applies` to. */
function onWebhooks(
  symptom: Symptom,
  applies: (webhook: AdmissionWebhook) => boolean,
  change: (webhook: AdmissionWebhook) => readonly [Path, unknown],
): Edit[] {
  const [identity] = symptom.observation.related ?? [];
  const configuration = identity && (symptom.view.find(identity) as WebhookConfiguration | undefined);
  if (!configuration) return [];
  const fields = podWebhooksOf(configuration)
    .filter((webhook) => failsClosed(webhook) && applies(webhook))
    .map((webhook) => {
      const [path, value] = change(webhook);
      return [['webhooks', configuration.webhooks?.indexOf(webhook) ?? 0, ...path], value] as const;
    });
  return symptom.setOn(configuration, ...fields);
}

export function* webhookScope(symptom: Symptom): Iterable<Proposal> {
  const { pod, view } = symptom;
  if (!symptom.is('webhook-deadlock', 'webhook-outage') || !pod) return;
  const namespace = namespaceOf(pod);
  if (symptom.is('webhook-deadlock')) {
    const exception = { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: [namespace] };
    yield {
      title: `let the webhook pass over the namespace ${namespace}`,
      price: PRICE.tuning,
      edits: onWebhooks(
        symptom,
        (webhook) => coversPod(view, webhook, namespace, pod.metadata.labels),
        ({ namespaceSelector }) => [
          ['namespaceSelector', 'matchExpressions'],
          [...(namespaceSelector?.matchExpressions ?? []), exception],
        ],
      ),
      tradeOff: 'No pod in that namespace passes the webhook any more.',
    };
  }
  yield {
    title: 'let the webhook fail open',
    price: PRICE.drastic,
    edits: onWebhooks(
      symptom,
      () => true,
      () => [['failurePolicy'], 'Ignore'],
    ),
    tradeOff: 'While it is down, pods get in without passing it.',
  };
}
