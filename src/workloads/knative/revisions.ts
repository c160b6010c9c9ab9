import type { View } from '../../control/view.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { controllerReference, namespaceOf } from '../../kube/objects.ts';
import { isQuantity } from '../../kube/quantity.ts';
import type { Affinity, Container, Deployment, KnativeService, PodSpec, ResourceList } from '../../kube/types/index.ts';
import { knativeConfig } from './config.ts';

export const SERVICE_LABEL = 'serving.knative.dev/service';
export const REVISION_LABEL = 'serving.knative.dev/revision';
const GENERATION_LABEL = 'serving.knative.dev/configurationGeneration';
export const QUEUE_PROXY = 'queue-proxy';
const RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const QUEUE_PROXY_CPU = '25m';
const REQUEST_TIMEOUT_SECONDS = 300;

function generationOf({ metadata }: Deployment): number {
  return Number(metadata.labels?.[GENERATION_LABEL]) || 0;
}

/** The Deployments of the Service's revisions, the newest last. In a real cluster Revisions own them, so labels tell. */
export function deploymentsOf(view: View, service: KnativeService): Deployment[] {
  return view
    .list('Deployment', namespaceOf(service))
    .filter(({ metadata }) => metadata.labels?.[SERVICE_LABEL] === service.metadata.name)
    .sort((a, b) => generationOf(a) - generationOf(b));
}

function queueProxy(view: View, { spec }: KnativeService): Container {
  const config = knativeConfig(view, 'config-deployment')?.data;
  const amounts = (bound: 'request' | 'limit'): ResourceList =>
    Object.fromEntries(
      RESOURCES.flatMap((resource) => {
        const own =
          spec.template.metadata?.annotations?.[`queue.sidecar.serving.knative.dev/${resource}-resource-${bound}`];
        const amount = own ?? config?.[`queue-sidecar-${resource}-${bound}`];
        return isQuantity(amount) ? [[resource, amount]] : [];
      }),
    );
  const resources = { requests: { cpu: QUEUE_PROXY_CPU, ...amounts('request') }, limits: amounts('limit') };
  return { name: QUEUE_PROXY, image: config?.['queue-sidecar-image'] ?? QUEUE_PROXY, resources };
}

/** Knative's webhook gives each container the requests and limits of config-defaults that it does not state. */
function withDefaultResources(view: View, container: Container): Container {
  const config = knativeConfig(view, 'config-defaults')?.data;
  const amounts = (bound: 'request' | 'limit'): ResourceList => {
    const defaults = RESOURCES.map((resource) => [resource, config?.[`revision-${resource}-${bound}`]]);
    return {
      ...Object.fromEntries(defaults.filter(([, amount]) => isQuantity(amount))),
      ...container.resources?.[`${bound}s`],
    };
  };
  return config
    ? { ...container, resources: { ...container.resources, requests: amounts('request'), limits: amounts('limit') } }
    : container;
}

function defaultAffinity(view: View, revision: string): Affinity | undefined {
  if (knativeConfig(view, 'config-deployment')?.data?.['default-affinity-type'] === 'none') return undefined;
  const podAffinityTerm = {
    topologyKey: HOSTNAME_LABEL,
    labelSelector: { matchLabels: { [REVISION_LABEL]: revision } },
  };
  return { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] } };
}

function podSpecOf(view: View, service: KnativeService, revision: string): PodSpec {
  const revisionSpec: PodSpec & { timeoutSeconds?: number } = service.spec.template.spec;
  const own = Object.entries(revisionSpec).filter(
    ([field]) => !/^containerConcurrency$|[tT]imeoutSeconds$/.test(field),
  );
  return {
    affinity: defaultAffinity(view, revision),
    ...Object.fromEntries(own),
    containers: [
      ...revisionSpec.containers.map((container) => withDefaultResources(view, container)),
      queueProxy(view, service),
    ],
    terminationGracePeriodSeconds: revisionSpec.timeoutSeconds ?? REQUEST_TIMEOUT_SECONDS,
  };
}

/** The Deployment of the revision that comes after `latest`. */
export function nextDeployment(
  view: View,
  service: KnativeService,
  latest: Deployment | undefined,
  replicas: number,
): Deployment {
  const { name, namespace } = service.metadata;
  const own = service.spec.template.metadata;
  const generation = (latest ? generationOf(latest) : 0) + 1;
  const revision = own?.name || `${name}-${String(generation).padStart(5, '0')}`;
  const labels = {
    app: revision,
    ...own?.labels,
    'serving.knative.dev/configuration': name,
    [GENERATION_LABEL]: String(generation),
    [REVISION_LABEL]: revision,
    [SERVICE_LABEL]: name,
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: `${revision}-deployment`, namespace, labels, ownerReferences: [controllerReference(service)] },
    spec: {
      replicas,
      selector: { matchLabels: { [REVISION_LABEL]: revision } },
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0 } },
      template: { metadata: { labels, annotations: own?.annotations }, spec: podSpecOf(view, service, revision) },
    },
  };
}
