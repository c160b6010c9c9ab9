import { budgetStatus } from '../../../control/budgets.ts';
import { controllerOf } from '../../../kube/objects.ts';
import { isActive } from '../../../kube/pods.ts';
import { HOUR, parseTimestamp } from '../../../kube/time.ts';
import type { Pod } from '../../../kube/types/index.ts';
import { isDrainable } from '../../operations/drain.ts';
import type { World } from '../../world.ts';
import type { Blocker } from '../autoscaler.ts';

export const PREFIX = 'cluster-autoscaler.kubernetes.io/';
const KNOWN_CONTROLLERS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'Job'];
const SYSTEM_POD_PATIENCE = HOUR;

/** The autoscaler neither adds a node nor keeps one for such a pod. */
export function isExpendable({ settings }: World, pod: Pod): boolean {
  return (pod.spec.priority ?? 0) < settings.cluster.expendablePodsPriorityCutoff;
}

/** The pods that would need another node. */
export function podsToMove(world: World, pods: readonly Pod[]): Pod[] {
  return pods.filter(
    (pod) =>
      isActive(pod) &&
      isDrainable(pod) &&
      !isExpendable(world, pod) &&
      pod.metadata.annotations?.[`${PREFIX}daemonset-pod`] !== 'true',
  );
}

/** A rule lets the pod go, blocks it, or says nothing and leaves it to the next. */
type Rule = (pod: Pod, world: World) => 'may go' | Omit<Blocker, 'pod'> | undefined;

function safeToEvict({ metadata }: Pod): string | undefined {
  return metadata.annotations?.[`${PREFIX}safe-to-evict`];
}

const markedSafe: Rule = (pod) => (safeToEvict(pod) === 'true' ? 'may go' : undefined);

const replicated: Rule = (pod) => {
  const controller = controllerOf(pod)?.kind;
  if (!controller) return { kind: 'controller', why: 'has no controller' };
  if (KNOWN_CONTROLLERS.includes(controller)) return undefined;
  return { kind: 'controller', why: `is controlled by a ${controller}, which the autoscaler does not know` };
};

const system: Rule = (pod, { view, settings, now }) => {
  const { namespace, creationTimestamp } = pod.metadata;
  if (!settings.cluster.skipNodesWithSystemPods || namespace !== 'kube-system') return undefined;
  if (view.selecting('PodDisruptionBudget', pod).length > 0) return undefined;
  if (!view.platform.features.oldSystemPodsMayGo)
    return { kind: 'system', why: 'is in kube-system, and has no budget' };
  const until = (parseTimestamp(creationTimestamp) ?? 0) + SYSTEM_POD_PATIENCE;
  return now < until
    ? { kind: 'system', why: 'is in kube-system, has no budget and is not an hour old', until }
    : 'may go';
};

const markedUnsafe: Rule = (pod, { view }) => {
  const value = safeToEvict(pod);
  const blocks = value === 'false' || (value === 'on-completion' && view.platform.features.evictOnCompletion);
  return blocks ? { kind: 'annotation', why: `is annotated safe-to-evict: "${value}"` } : undefined;
};

const localStorage: Rule = ({ metadata, spec }, { view, settings }) => {
  if (!(settings.cluster.skipNodesWithLocalStorage ?? view.platform.provider.localStorageKeepsNodes)) return undefined;
  const dispensable = metadata.annotations?.[`${PREFIX}safe-to-evict-local-volumes`]?.split(',') ?? [];
  const local = spec.volumes?.find(
    ({ name, hostPath, emptyDir }) =>
      (hostPath || (emptyDir && emptyDir.medium !== 'Memory')) && !dispensable.includes(name),
  );
  const source = local?.hostPath ? 'hostPath' : 'emptyDir';
  return local && { kind: 'local-storage', why: `has local storage, the ${source} volume ${local.name}` };
};

const budgets: Rule = (pod, { view }) => {
  const all = view.selecting('PodDisruptionBudget', pod);
  const spent = all.find((budget) => budgetStatus(view, budget).disruptionsAllowed === 0);
  if (spent) return { kind: 'budget', why: `is under the budget ${spent.metadata.name}, which allows no disruption` };
  return all.length > 1 ? { kind: 'budget', why: 'is under two budgets, and so cannot be evicted' } : undefined;
};

/** In the autoscaler's order. The first verdict counts, so an old kube-system pod may go even with local storage. */
const RULES: readonly Rule[] = [markedSafe, replicated, system, markedUnsafe, localStorage, budgets];

/** For one of `podsToMove`. */
export function blockerOf(world: World, pod: Pod): Blocker | undefined {
  for (const rule of RULES) {
    const verdict = rule(pod, world);
    if (verdict) return verdict === 'may go' ? undefined : { pod, ...verdict };
  }
  return undefined;
}
