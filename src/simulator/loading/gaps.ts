import { podMutatorsOf, podWebhooksOf } from '../../control/admission/webhooks.ts';
import { findController } from '../../control/workloads.ts';
import { isModelled } from '../../kube/features.ts';
import type { Inputs, NotModelled } from '../../kube/inputs.ts';
import { valueAt } from '../../kube/json.ts';
import { isKind, kindOf } from '../../kube/kinds.ts';
import { controllerOf, namespaceOf, referenceTo } from '../../kube/objects.ts';
import { statedVersion, versionOf } from '../../kube/platform.ts';
import { isActive } from '../../kube/pods.ts';
import type { KubeObject, Pod, WebhookConfiguration } from '../../kube/types/index.ts';
import { schedulingGaps } from '../../scheduler/not-modelled.ts';
import { podTemplateOf, selectsAnyPod, workloadKind, workloadsIn } from '../../workloads/index.ts';
import { customResourceOf } from '../../workloads/kinds.ts';
import { unknownController } from '../../workloads/pod-set.ts';
import { autoscalerGaps, hpaGap } from '../autoscaling/gaps.ts';
import { batchGap } from '../batch/gaps.ts';
import { knativeGap } from '../knative/gaps.ts';
import { unknownNeeds } from '../needs.ts';
import type { World } from '../world.ts';
import { mayMakeUnseenPods } from './custom-resources.ts';
import type { Plan } from './plan.ts';

const DESCHEDULER_IMAGE = /(^|\/)descheduler(:|@|$)/;

/** Whether the pod has a controller that the simulation does not run, and so is never made again there. */
export function hasUnknownController(world: World, pod: Pod): boolean {
  const reference = controllerOf(pod);
  if (!reference || reference.kind === 'Node') return false;
  return !workloadKind(findController(world.view, pod));
}

/** A warning if the cluster is of a version that is not modelled. */
export function versionGaps(inputs: Inputs): NotModelled[] {
  const stated = statedVersion(inputs);
  if (!stated || isModelled(stated)) return [];
  const message = `the cluster runs Kubernetes 1.${stated.minor}, and is judged as 1.${versionOf(inputs).minor}: scores and messages may differ`;
  return [{ message }];
}

function about(object: KubeObject, message: string, mayMakePods?: true): NotModelled {
  return { namespace: object.metadata.namespace, object: referenceTo(object), message, mayMakePods };
}

function strangerGaps(pods: readonly Pod[], world: World): NotModelled[] {
  const message = 'this controller is not simulated: its pods stay as they are, and are not made again';
  const gaps = new Map<string, NotModelled>();
  for (const pod of pods.filter((each) => isActive(each) && hasUnknownController(world, each))) {
    const [{ namespace }, owner] = [pod.metadata, controllerOf(pod)];
    const object = `${owner?.kind.toLowerCase()}/${owner?.name}`;
    gaps.set(`${namespace} ${object}`, { namespace, object, message, mayMakePods: true });
  }
  return [...gaps.values()];
}

/** A budget that selects nothing is no mistake where a custom resource may make the pods that it means. */
export function guardsUnseenPods(budget: KubeObject, objects: readonly KubeObject[]): boolean {
  return objects.some((object) => namespaceOf(object) === namespaceOf(budget) && mayMakeUnseenPods(object));
}

function webhookGap(configuration: WebhookConfiguration): string | undefined {
  if (podMutatorsOf(configuration).length > 0)
    return 'a webhook that may change pods as they are created; they get only the containers that running pods show';
  const isUnread = podWebhooksOf(configuration).some(
    ({ failurePolicy, matchConditions }) => failurePolicy !== 'Ignore' && matchConditions?.length,
  );
  return isUnread ? 'its matchConditions are not read, so it refuses no pod while it is down' : undefined;
}

function presumedGaps({ view }: World): NotModelled[] {
  return workloadsIn(view)
    .filter((workload) => workloadKind(workload) === unknownController)
    .map((workload) =>
      about(workload, 'its controller is not simulated, so its pods are taken to be made again as they were'),
    );
}

function gapOf(
  object: KubeObject,
  world: World,
  podMakers: readonly KubeObject[],
  hasLoad: boolean,
): string | undefined {
  if (object.kind === 'VerticalPodAutoscaler') {
    const acts = valueAt(object, ['spec', 'updatePolicy', 'updateMode']) !== 'Off';
    return acts ? 'it does not run here, so requests stay as written and it evicts no pod' : undefined;
  }
  if (kindOf(object).endsWith('WebhookConfiguration')) return webhookGap(object);
  if (isKind(object, 'PodDisruptionBudget')) {
    const isForStrangers =
      guardsUnseenPods(object, podMakers) && !selectsAnyPod(world.view, namespaceOf(object), object.spec.selector);
    return isForStrangers ? 'selects no pod in the input; a custom resource in its namespace may make them' : undefined;
  }
  if (
    !controllerOf(object) &&
    podTemplateOf(object)?.spec.containers.some(({ image = '' }) => DESCHEDULER_IMAGE.test(image))
  )
    return 'the descheduler does not run here, so it evicts no pod';
  return batchGap(object) ?? hpaGap(object, world.view, hasLoad) ?? knativeGap(object, world);
}

function assumptionGaps({ assumptions }: Plan): NotModelled[] {
  return assumptions
    .filter(({ user }) => !controllerOf(user))
    .map(({ user, madeUp }) => about(user, `${referenceTo(madeUp)} is not in the input, so a plain one is assumed`));
}

/**
 * What the input holds that could change an answer, and that the simulation leaves out or only assumes. Every command
 * reports this one list. `restless` says why the cluster never came to rest, if it did not.
 */
export function notModelledIn(inputs: Inputs, plan: Plan, world: World, restless?: string): NotModelled[] {
  const objects = [...inputs.existing, ...inputs.applied];
  const others = objects.filter(({ kind }) => kind !== 'Pod');
  // A custom resource whose pods are there is drilled through those, unless a manifest changes it.
  const isShown = (object: KubeObject): boolean =>
    workloadKind(world.view.current(object)) !== undefined && !inputs.applied.includes(object);
  const podMakers = others.filter((object) => mayMakeUnseenPods(object) && !isShown(object));
  const hasLoad = others.some((object) => isKind(object, 'Scenario') && object.spec.steps?.some(({ load }) => load));
  const gaps = others.flatMap((object) => {
    if (object.kind === 'ReplicationController')
      return about(object, 'ReplicationControllers make no pods here; a Deployment would', true);
    if (podMakers.includes(object))
      return about(object, 'a custom resource; any pods that its controller would make are left out', true);
    const gap =
      gapOf(object, world, podMakers, hasLoad) ??
      customResourceOf(object)?.gap?.(world.view, object, inputs.applied.includes(object));
    return gap ? about(object, gap) : [];
  });
  const pods = objects.filter((object) => isKind(object, 'Pod'));
  return [
    ...versionGaps(inputs),
    ...(inputs.notModelled ?? []),
    ...schedulingGaps(world.cluster, objects),
    ...autoscalerGaps(world),
    ...gaps,
    ...strangerGaps(pods, world),
    ...presumedGaps(world),
    ...assumptionGaps(plan),
    ...unknownNeeds(world.view),
    ...(restless ? [{ message: `the cluster never comes to rest: ${restless}` }] : []),
  ];
}
