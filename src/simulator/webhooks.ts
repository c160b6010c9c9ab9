import { coversPod, failsClosed, podWebhooksOf, webhookConfigurationsIn } from '../control/admission/webhooks.ts';
import { derivedFrom } from '../control/derived.ts';
import { selectorOf } from '../control/indexes.ts';
import { DONE, type Outcome, on } from '../control/reconciler.ts';
import type { View } from '../control/view.ts';
import { workloadIdentity } from '../control/workloads.ts';
import { type Refusal, refusal, type Writes } from '../control/writes.ts';
import type { Identity } from '../kube/identity.ts';
import { keyFor, keyOf, namespaceOf } from '../kube/objects.ts';
import { isReady } from '../kube/pods.ts';
import type { AdmissionWebhook, Pod, Service, WebhookConfiguration } from '../kube/types/index.ts';
import { Slot } from './memory.ts';
import { isServing } from './serving.ts';
import type { Controller, World } from './world.ts';

/** A webhook that refuses new pods while it cannot be reached, and the Service of the input that it is reached by. */
export interface Gate {
  readonly configuration: WebhookConfiguration;
  readonly webhook: AdmissionWebhook;
  readonly service: Service;
}

/**
 * The Services that have had an endpoint, by key. An install registers a webhook just after it creates the pods behind
 * it, so a webhook counts only from when it first answers. Otherwise the outcome would hang on the order of the files.
 */
const HAS_ANSWERED = new Slot<true>();
/** The name of the webhook that last refused a pod of a workload, by the workload's identity. */
export const TURNED_AWAY = new Slot<string, Identity>();

const GATE_KINDS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration', 'Service'] as const;

export const gatesIn = derivedFrom(GATE_KINDS, (view): readonly Gate[] =>
  webhookConfigurationsIn(view).flatMap((configuration) =>
    podWebhooksOf(configuration)
      .filter(failsClosed)
      .flatMap((webhook) => {
        const { namespace, name = '' } = webhook.clientConfig?.service ?? {};
        const service = view.get('Service', keyFor(namespace, name));
        return service?.spec?.selector ? { configuration, webhook, service } : [];
      }),
  ),
);

export function podsBehind(view: View, service: Service): Pod[] {
  return view.selectPods(namespaceOf(service), selectorOf(service));
}

/** The API server's answer to a new pod, if a webhook that must see it cannot be reached. */
export function webhookRefusal(world: World, pod: Pod): Refusal | undefined {
  const { view } = world;
  if (world.memory(HAS_ANSWERED).size === 0) return undefined;
  const closed = gatesIn(view).find(
    ({ webhook, service }) =>
      world.memory(HAS_ANSWERED).has(keyOf(service)) &&
      coversPod(view, webhook, namespaceOf(pod), pod.metadata.labels) &&
      !podsBehind(view, service).some((backend) => isServing(world, backend)),
  );
  if (!closed) return undefined;
  const { webhook, service } = closed;
  world.memory(TURNED_AWAY).set(workloadIdentity(view, pod), webhook.name);
  const cause = `no endpoints available for service "${service.metadata.name}"`;
  return refusal(500, `Internal error occurred: failed calling webhook "${webhook.name}": ${cause}`);
}

function servicesOf(view: View): string[] {
  return gatesIn(view).map(({ service }) => keyOf(service));
}

/** Notes when the Service of a webhook first has an endpoint. The key is the Service's. */
export const webhookWatcher: Controller = {
  name: 'webhooks',
  triggers: [
    on('MutatingWebhookConfiguration', (_, view) => servicesOf(view)),
    on('ValidatingWebhookConfiguration', (_, view) => servicesOf(view)),
    on('Pod', ({ before, after }, view) =>
      before && after && isReady(after) && !isReady(before) ? servicesOf(view) : [],
    ),
  ],
  // biome-ignore lint/correctness/useYield: It only keeps a note, and writes nothing.
  *reconcile(key, world): Writes<Outcome> {
    const service = world.memory(HAS_ANSWERED).has(key) ? undefined : world.view.get('Service', key);
    if (service && podsBehind(world.view, service).some(isReady)) world.memory(HAS_ANSWERED).set(key, true);
    return DONE;
  },
};
