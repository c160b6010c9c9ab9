import { sumOf } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { DONE, type Outcome, on, wakeAt } from '../../control/reconciler.ts';
import { create, event, refusal, update, type Writes, warning } from '../../control/writes.ts';
import { valueAt } from '../../kube/json.ts';
import { controllerOf, identityOf, keyFor, keyOf, referenceTo } from '../../kube/objects.ts';
import { milliValue } from '../../kube/quantity.ts';
import { containerRequests } from '../../kube/requests.ts';
import type { Deployment, KnativeService, PodTemplate } from '../../kube/types/index.ts';
import { flagOf, knativeConfig, scaleRules, unflaggedFields } from '../../workloads/knative/config.ts';
import { isSameRevision, withContainerNames } from '../../workloads/knative/defaults.ts';
import {
  deploymentsOf,
  nextDeployment,
  QUEUE_PROXY,
  REVISION_LABEL,
  SERVICE_LABEL,
} from '../../workloads/knative/revisions.ts';
import { LOADS } from '../autoscaling/load.ts';
import { CREATE_FAILURES } from '../controllers/pod-control.ts';
import { Slot } from '../memory.ts';
import type { Controller, World } from '../world.ts';

/** Knative aims to keep pods this busy. It counts requests, and a load step gives CPU, which stands in for them. */
const TARGET_UTILIZATION = 0.7;
const MILLICORES_WITHOUT_REQUEST = 1000;
const NEVER = Number.POSITIVE_INFINITY;

/** The template that each Service's latest revision was made from, by the Service's uid. */
const TEMPLATES = new Slot<PodTemplate>();
/** Both by the Deployment's uid. A revision holds its initial scale until it has reached it. */
const STARTING = new Slot<true>();
const SURPLUS_SINCE = new Slot<number>();

function leastPods(world: World, template: PodTemplate): number {
  return Math.max(scaleRules(world.view, template).min, world.settings.cluster.scaleToZeroEnabled ? 0 : 1);
}

function* revise(world: World, service: KnativeService, latest: Deployment | undefined): Writes<void> {
  const { view } = world;
  const refused = knativeConfig(view, 'config-features') ? unflaggedFields(view, service) : [];
  if (refused.length > 0) {
    const message = `Knative refuses ${listed(refused)} unless config-features enables ${listed(refused.map(flagOf))}`;
    world.memory(CREATE_FAILURES).set(identityOf(service), refusal(400, message));
    yield warning(service, 'FailedCreate', `${referenceTo(service)} gets no revision: ${message}`);
    return;
  }
  world.memory(CREATE_FAILURES).delete(identityOf(service));
  const { initial, max } = scaleRules(view, service.spec.template);
  const replicas = Math.min(max, Math.max(initial, leastPods(world, service.spec.template)));
  const reply = yield* create(nextDeployment(view, service, latest, replicas));
  if (!reply.ok) return;
  world.memory(STARTING).set(reply.object.metadata.uid ?? '', true);
  yield event(reply.object, 'RevisionCreated', `${referenceTo(service)} gets a revision, ${referenceTo(reply.object)}`);
}

function podsFor(load: number, { spec }: Deployment): number {
  const own = spec.template.spec.containers.filter(({ name }) => name !== QUEUE_PROXY);
  const request = sumOf(own, (container) => milliValue(containerRequests(container)?.cpu ?? 0));
  return Math.ceil(load / Math.round((request || MILLICORES_WITHOUT_REQUEST) * TARGET_UTILIZATION));
}

/** Up at once, and down when the surplus has lasted. Returns when it will have. */
function* scale(world: World, deployment: Deployment, wanted: number): Writes<number> {
  const { uid = '' } = deployment.metadata;
  const { replicas = 1, template } = deployment.spec;
  const surplus = world.memory(SURPLUS_SINCE);
  let next = wanted;
  let due = NEVER;
  if (wanted < replicas) {
    const { downDelay, zeroDelay } = scaleRules(world.view, template);
    const since = surplus.get(uid) ?? world.now;
    surplus.set(uid, since);
    if (world.now < since + downDelay) return since + downDelay;
    if (wanted === 0 && world.now < since + zeroDelay) [next, due] = [1, since + zeroDelay];
  }
  if (due === NEVER) surplus.delete(uid);
  if (next === replicas) return due;
  const change = `Knative scales ${referenceTo(deployment)} from ${replicas} to ${next}`;
  yield replicas === 0
    ? event(deployment, 'ColdStart', `${change}: a cold start, and requests wait until a pod is Ready`)
    : event(deployment, 'KnativeScaled', change);
  yield* update({ ...deployment, spec: { ...deployment.spec, replicas: next } });
  return due;
}

function isPinned(service: KnativeService, { metadata }: Deployment): boolean {
  const traffic = valueAt(service, ['spec', 'traffic']);
  return (
    Array.isArray(traffic) &&
    traffic.some((route) => valueAt(route, ['revisionName']) === metadata.labels?.[REVISION_LABEL])
  );
}

/** The newest revision that has started takes the load. Those before it get none, and go. */
function* autoscale(world: World, service: KnativeService, deployments: readonly Deployment[]): Writes<number> {
  const starting = world.memory(STARTING);
  for (const { metadata, spec, status } of deployments)
    if ((status?.availableReplicas ?? 0) >= (spec.replicas ?? 1)) starting.delete(metadata.uid ?? '');
  const started = deployments.filter(({ metadata }) => !starting.has(metadata.uid ?? ''));
  const routed = started.at(-1);
  const load = world.memory(LOADS).get(identityOf(service));
  // Nothing is known of the load on a cluster's own revisions, so they stay as they are until something happens.
  if (!routed) return NEVER;
  if (load === undefined && controllerOf(routed)?.kind !== service.kind)
    return routed.spec.replicas === 0 && world.settings.cluster.wakeIdleRevisions
      ? yield* scale(world, routed, 1)
      : NEVER;
  let next = NEVER;
  for (const deployment of started) {
    const { template } = deployment.spec;
    const needed =
      deployment === routed ? Math.min(scaleRules(world.view, template).max, podsFor(load ?? 0, routed)) : 0;
    const least = deployment === routed || isPinned(service, deployment) ? leastPods(world, template) : 0;
    next = Math.min(next, yield* scale(world, deployment, Math.max(least, needed)));
  }
  return next;
}

/** The key of the Knative Service that this Deployment is a revision of. */
function serviceKeyOf({ metadata }: Deployment): string | undefined {
  const name = metadata.labels?.[SERVICE_LABEL];
  return name === undefined ? undefined : keyFor(metadata.namespace, name);
}

/** Knative Serving: a Deployment for each revision, and its autoscaler. */
export const knativeController: Controller = {
  name: 'Knative',
  triggers: [
    on('KnativeService', ({ key }) => [key]),
    on('Deployment', ({ after }) => (after ? [serviceKeyOf(after) ?? []].flat() : [])),
    on('ConfigMap', ({ key }, view) =>
      key.startsWith('knative-serving/') ? view.list('KnativeService').map(keyOf) : [],
    ),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const service = world.view.get('KnativeService', key);
    if (!service) return DONE;
    const { uid = '' } = service.metadata;
    const { template } = service.spec;
    const templates = world.memory(TEMPLATES);
    const deployments = deploymentsOf(world.view, service);
    const isRefused = world.memory(CREATE_FAILURES).has(identityOf(service));
    const isChanged =
      deployments.length === 0 || isRefused || !isSameRevision(templates.get(uid) ?? template, template);
    templates.set(uid, template);
    if (isChanged) yield* revise(world, withContainerNames(service), deployments.at(-1));
    return wakeAt(yield* autoscale(world, service, deployments));
  },
};
