import { unique } from '../collections/lists.ts';
import { selectorOf } from '../control/indexes.ts';
import type { Identity } from '../kube/identity.ts';
import { isEqual } from '../kube/json.ts';
import { controllerOf, identityOf, keyOf, namespaceOf, referenceTo } from '../kube/objects.ts';
import { formatSelector, selects } from '../kube/selectors.ts';
import { formatDuration } from '../kube/time.ts';
import type { Service } from '../kube/types/index.ts';
import { mayMakeUnseenPods } from '../simulator/loading/custom-resources.ts';
import { isServing } from '../simulator/serving.ts';
import { podsBehind } from '../simulator/webhooks.ts';
import type { World } from '../simulator/world.ts';
import { podTemplateOf, selectsAnyPod, workloadsIn } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { subjectOf } from './observing/subjects.ts';
import type { Stage, Trial } from './staging/stage.ts';

function hasEndpoint(world: World, key: string): boolean {
  const service = world.view.get('Service', key);
  return service !== undefined && podsBehind(world.view, service).some((pod) => isServing(world, pod));
}

/** Whether pods that the drills never saw may be what the Service selects. */
function mayBeForOthers({ plan, world }: Stage, service: Service): boolean {
  const namespace = namespaceOf(service);
  const isBeside = (object: Service): boolean => namespaceOf(object) === namespace;
  const selectsHook = plan.release?.hooks.some(
    (hook) => isBeside(hook) && selects(selectorOf(service), podTemplateOf(hook)?.metadata?.labels),
  );
  // Manifests alone show one application. A Service in a namespace where that runs nothing is for another's pods.
  const isElsewhere = workloadsIn(world.view, namespace).length + world.view.list('Pod', namespace).length === 0;
  return (
    Boolean(selectsHook) || isElsewhere || plan.before.some((object) => isBeside(object) && mayMakeUnseenPods(object))
  );
}

function* withoutPods(stage: Stage): Iterable<Observation> {
  const { world, arrival: trial } = stage;
  // A change to a workload's labels can leave a Service behind that is not in focus itself.
  const namespaces = stage.focus ? unique(stage.changed.map(namespaceOf)) : [];
  const abandoned = namespaces
    .flatMap((namespace) => trial.before.view.list('Service', namespace))
    .filter((old) => hasEndpoint(trial.before, keyOf(old)));
  for (const service of unique([
    ...stage.objects('Service'),
    ...abandoned.flatMap((old) => world.view.get('Service', keyOf(old)) ?? []),
  ])) {
    const selector = selectorOf(service);
    if (!selector || controllerOf(service) || Object.keys(selector.matchLabels ?? {}).length === 0) continue;
    if (selectsAnyPod(world.view, namespaceOf(service), selector) || mayBeForOthers(stage, service)) continue;
    yield {
      rule: 'no-endpoints',
      severity: 'warning',
      subject: identityOf(service),
      trial,
      field: ['spec', 'selector'],
      headline: 'selects no pod',
      explain: () =>
        `No pod or pod template in its namespace has ${formatSelector(selector)}, so every connection to it fails.`,
    };
  }
}

/** The workloads behind the Service, as it is in this world. */
function backersOf({ view }: World, key: string): Identity[] {
  const service = view.get('Service', key);
  return service ? unique(podsBehind(view, service).map((pod) => subjectOf(view, pod))) : [];
}

/** The Services that had endpoints, and that the change points at other pods. The rest stand or fall with their workloads. */
function repointed({ arrival: { before, world }, changed }: Stage): Service[] {
  return unique(changed.map(namespaceOf))
    .flatMap((namespace) => before.view.list('Service', namespace))
    .filter((old) => {
      const [key, now] = [keyOf(old), world.view.get('Service', keyOf(old))];
      if (!now?.spec?.selector || !hasEndpoint(before, key)) return false;
      const after = backersOf(world, key);
      return (
        !isEqual(old.spec?.selector, now.spec.selector) || !backersOf(before, key).some((each) => after.includes(each))
      );
    });
}

/** Plays the change again, and adds up how long each of these Services had no endpoint. */
function gapsIn(trial: Trial, services: readonly Service[]): Map<string, number> {
  const [gaps, since] = [new Map<string, number>(), new Map<string, number>()];
  trial.replay((world) => {
    const look = (key: string): void => {
      const start = since.get(key);
      if (!hasEndpoint(world, key)) since.set(key, start ?? world.now);
      else if (start !== undefined) {
        gaps.set(key, (gaps.get(key) ?? 0) + world.now - start);
        since.delete(key);
      }
    };
    world.observers.push({
      changed({ kind }): void {
        if (kind === 'Pod' || kind === 'Service') for (const service of services) look(keyOf(service));
      },
    });
  });
  for (const key of since.keys()) gaps.set(key, Number.POSITIVE_INFINITY);
  return gaps;
}

function* outages(stage: Stage): Iterable<Observation> {
  const { arrival: trial } = stage;
  const services = repointed(stage);
  const gaps = services.length > 0 ? gapsIn(trial, services) : undefined;
  for (const service of services) {
    const downtime = gaps?.get(keyOf(service));
    const [subject] = [...backersOf(trial.world, keyOf(service)), ...backersOf(trial.before, keyOf(service))];
    if (!downtime || !subject) continue;
    const length = Number.isFinite(downtime)
      ? `It has no endpoint for ${formatDuration(downtime)}.`
      : 'It never gets an endpoint again.';
    yield {
      rule: 'rollout-outage',
      severity: 'error',
      subject,
      trial,
      downtime,
      related: [identityOf(service)],
      headline: `leaves ${referenceTo(service)} without endpoints while this change rolls out`,
      explain: () => `The Service loses the pods that it selected before any other that it selects is Ready. ${length}`,
    };
  }
}

export const endpointsDrill: Drill = {
  name: 'endpoints',
  rules: ['no-endpoints', 'rollout-outage'],
  // Its findings are about Services, but for the few workloads whose Service a change points elsewhere.
  concerns: () => false,
  *run(stage): Iterable<Observation> {
    yield* withoutPods(stage);
    yield* outages(stage);
  },
};
