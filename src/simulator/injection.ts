import { cache } from '../collections/cache.ts';
import { groupBy, memoize } from '../collections/lists.ts';
import { coversPod, podMutatorsOf } from '../control/admission/webhooks.ts';
import { Store } from '../control/store.ts';
import type { View } from '../control/view.ts';
import { findController } from '../control/workloads.ts';
import { isKind } from '../kube/kinds.ts';
import { controllerOf, identityOf, namespaceOf } from '../kube/objects.ts';
import { isActive, podOf, templateOf } from '../kube/pods.ts';
import type {
  AdmissionWebhook,
  Container,
  KubeObject,
  Labels,
  Pod,
  PodSpec,
  PodTemplate,
} from '../kube/types/index.ts';
import { rootOwnerOf } from '../workloads/index.ts';

/** The containers that one workload's running pods have beyond their template. */
interface Evidence {
  readonly namespace: string;
  readonly template: PodTemplate;
  readonly containers: readonly Container[];
  readonly initContainers: readonly Container[];
}

/** Gives a new pod the containers that a webhook would. */
export type Injector = (pod: Pod, view: View) => Pod;

const LISTS = ['containers', 'initContainers'] as const;

const optionsAmong = memoize((marks: Labels): [string, string][] =>
  Object.entries(marks).filter(([key]) => /inject$|^istio\.io\/rev$/.test(key)),
);

/** The labels and annotations by which a pod opts in or out, such as `sidecar.istio.io/inject`. */
function optionsOf({ metadata: { annotations, labels } = {} }: PodTemplate): string {
  const options = [...(annotations ? optionsAmong(annotations) : []), ...(labels ? optionsAmong(labels) : [])];
  return options.length === 0 ? '' : String([...new Map(options)].sort());
}

function lacking(spec: PodSpec, containers: readonly Container[] = []): Container[] {
  return containers.filter(({ name }) => !LISTS.some((list) => spec[list]?.some((own) => own.name === name)));
}

/** A container counts only if every pod has it: in mid-rollout some are of an older template. */
function evidenceIn(pods: readonly [Pod, ...Pod[]], template: PodTemplate): Evidence {
  const [containers = [], initContainers = []] = LISTS.map((list) =>
    lacking(template.spec, pods[0].spec[list]).filter((extra) =>
      pods.every(({ spec }) => lacking(spec, [extra]).length === 0),
    ),
  );
  return { namespace: namespaceOf(pods[0]), template, containers, initContainers };
}

/** What all of a namespace's workloads that a webhook treats like this pod were given, if it is the same for all. */
function sharedEvidence(
  pod: Pod,
  all: readonly Evidence[],
  webhooks: readonly AdmissionWebhook[],
  view: View,
): Evidence | undefined {
  const treatment = (template: PodTemplate): string =>
    `${optionsOf(template)} ${webhooks.map((webhook) => coversPod(view, webhook, namespaceOf(pod), template.metadata?.labels))}`;
  const [first, ...others] = all.filter(({ template }) => treatment(template) === treatment(pod));
  if (!first) return undefined;
  const [containers = [], initContainers = []] = LISTS.map((list) =>
    first[list].filter(({ name }) => others.every((other) => other[list].some((own) => own.name === name))),
  );
  return { ...first, containers, initContainers };
}

/** Siblings share their spec before, and must do so after. */
const injected = cache<PodSpec, string, PodSpec>();
const textOf = memoize(({ containers, initContainers }: Evidence) => JSON.stringify([containers, initContainers]));

function withEvidence(pod: Pod, evidence: Evidence): Pod {
  const { spec } = pod;
  const result = injected(spec, textOf(evidence), () => {
    const [containers = [], initContainers = []] = LISTS.map((list) => lacking(spec, evidence[list]));
    if (containers.length + initContainers.length === 0) return spec;
    return {
      ...spec,
      containers: [...spec.containers, ...containers],
      ...(initContainers.length > 0 && { initContainers: [...initContainers, ...(spec.initContainers ?? [])] }),
    };
  });
  return result === spec ? pod : podOf(pod.metadata, result, pod.status);
}

/**
 * Learns from a cluster's running pods what was injected into them. A workload's new pods get what its own show, unless
 * they opt out. Those of a new workload get what its neighbours agree on. Undefined if nothing was injected anywhere.
 */
export function injectorFor(objects: readonly KubeObject[]): Injector | undefined {
  const running = objects.filter(
    (object): object is Pod => isKind(object, 'Pod') && isActive(object) && controllerOf(object) !== undefined,
  );
  if (running.length === 0) return undefined;
  const owners = Store.of(objects.filter(({ kind }) => kind !== 'Pod'));
  const own = new Map<string, Evidence>();
  for (const [controller, pods] of groupBy(running, (pod) => findController(owners, pod))) {
    const template = controller && templateOf(controller);
    if (controller && template)
      own.set(rootOwnerOf(owners, identityOf(controller)), evidenceIn(pods as [Pod], template));
  }
  if ([...own.values()].every((evidence) => LISTS.every((list) => evidence[list].length === 0))) return undefined;
  const webhooks = owners.list('MutatingWebhookConfiguration').flatMap(podMutatorsOf);
  const byNamespace = groupBy(own.values(), ({ namespace }) => namespace);
  return (pod, view) => {
    const controller = findController(view, pod);
    const known = controller && own.get(rootOwnerOf(view, identityOf(controller)));
    const evidence =
      known && optionsOf(known.template) === optionsOf(pod)
        ? known
        : sharedEvidence(pod, byNamespace.get(namespaceOf(pod)) ?? [], webhooks, view);
    return evidence ? withEvidence(pod, evidence) : pod;
  };
}
