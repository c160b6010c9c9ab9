import { listed } from '../../collections/words.ts';
import { remove, update } from '../../control/writes.ts';
import { InputError } from '../../kube/errors.ts';
import { mergePatch } from '../../kube/json.ts';
import { isKind, kindInfo, kindOf } from '../../kube/kinds.ts';
import { identityOf, referenceTo, withMetadata } from '../../kube/objects.ts';
import { milliValue } from '../../kube/quantity.ts';
import { taintsOf, withTaint, withTaints } from '../../kube/taints.ts';
import { formatTimestamp } from '../../kube/time.ts';
import type { CronJob, KubeObject, Node } from '../../kube/types/index.ts';
import { asAdmitted, WORKLOAD_KINDS, type WorkloadKind, withChanges, workloadKind } from '../../workloads/index.ts';
import { scaleDownNow } from '../autoscaling/autoscalers.ts';
import { setLoad } from '../autoscaling/load-step.ts';
import { triggerCronJob } from '../batch/cron-job.ts';
import { applyObject } from '../loading/apply.ts';
import { drainOf, startDrain } from '../operations/drain.ts';
import { areDrainsFinished, startDrainsInTurn } from '../operations/drain-in-turn.ts';
import { failNode, recoverNode, removeNode, setCordon } from '../operations/machines.ts';
import { reclaimNode } from '../operations/reclaim.ts';
import { isUpgradeFinished, upgradeOf } from '../operations/upgrade.ts';
import { failZone, recoverZone } from '../operations/zones.ts';
import type { World } from '../world.ts';
import type { Actions, NodeTarget, Step } from './schema.ts';
import { millis } from './settings.ts';
import { findNodes, findObject, findPod, findWorkload } from './targets.ts';
import { driftNodes, upgradeNodes } from './upgrade-step.ts';

/** Something that a step set going, and that may never finish. */
export interface Operation {
  readonly kind: 'drain' | 'drains' | 'upgrade' | 'drift';
  /** For drift, the node's name. */
  readonly id: string;
}

export function isOperationFinished(world: World, { kind, id }: Operation): boolean {
  if (kind === 'drain') return drainOf(world, id)?.finishedAt !== undefined;
  if (kind === 'drains') return areDrainsFinished(world, id);
  if (kind === 'drift') return !world.view.get('Node', id);
  const upgrade = upgradeOf(world, id);
  return !upgrade || isUpgradeFinished(upgrade);
}

/** `repeat` counts from 0. */
type Action<T> = (world: World, argument: T, step: Step, repeat: number) => Operation[];

function change(world: World, object: KubeObject, reason: string, message: string): Operation[] {
  world.emit(object, reason, message);
  world.perform(update(object));
  return [];
}

/** What the object's kind offers for this verb, or an error that lists the kinds that offer it. */
function ability<T>(object: KubeObject, verb: string, of: (kind: WorkloadKind) => T | undefined | false): T {
  const kind = workloadKind(object);
  const found = kind && of(kind);
  if (found) return found;
  const kinds = WORKLOAD_KINDS.filter(of).map((each) => each.kind);
  throw new InputError(`${verb} takes a ${listed(kinds, kinds.length, 'or')}, not ${referenceTo(object)}`);
}

function onEachNode(act: (world: World, node: Node, step: Step) => Operation | undefined): Action<NodeTarget> {
  return (world, target, step) =>
    findNodes(world.view, target, step.namespace).flatMap((node) => act(world, node, step) ?? []);
}

function plainly(act: (world: World, node: Node) => void): Action<NodeTarget> {
  return onEachNode((world, node) => void act(world, node));
}

function taint(world: World, node: Node, text: string): void {
  const [, key = '', value, effect = ''] = /^([^=:]+?)(?:=([^:]*))?(?::(\w+))?-?$/.exec(text) ?? [];
  const others = taintsOf(node).filter((other) => other.key !== key || (effect !== '' && other.effect !== effect));
  const changed = text.endsWith('-') ? withTaints(node, others) : withTaint(node, { key, value, effect });
  change(
    world,
    changed,
    'Tainted',
    text.endsWith('-') ? `${node.metadata.name} loses the taint ${key}` : `${node.metadata.name} is tainted ${text}`,
  );
}

function apply(world: World, given: KubeObject, { namespace = 'default' }: Step, repeat: number): Operation[] {
  let object =
    kindInfo(kindOf(given))?.namespaced === false
      ? given
      : withMetadata(given, { namespace: given.metadata.namespace ?? namespace });
  const { name, generateName = '' } = object.metadata;
  if (!name) object = withMetadata(object, { name: `${generateName}${repeat + 1}` });
  else if (repeat > 0 && ['Job', 'Pod'].includes(object.kind))
    object = withMetadata(object, { name: `${name}-${repeat + 1}` });
  if (object.kind !== 'Node' || world.view.find(identityOf(object)))
    world.emit(object, 'Applied', `${referenceTo(object)} is applied`);
  applyObject(world, asAdmitted(object));
  return [];
}

const ACTIONS: { [Verb in keyof Actions]?: Action<Actions[Verb]> } = {
  restart(world, target, { namespace }): Operation[] {
    const object = findWorkload(world.view, target, namespace);
    const changes = ability(object, 'restart', ({ rollout }) => rollout).restart(object, formatTimestamp(world.now));
    const message = `the rollout of ${referenceTo(object)} starts`;
    return change(world, withChanges(object, changes), 'RolloutStarted', message);
  },
  scale(world, { target, replicas }, { namespace }): Operation[] {
    const object = findWorkload(world.view, target, namespace);
    const changes = ability(object, 'scale', ({ scale, parts }) => !parts && scale)(object, replicas);
    return change(world, withChanges(object, changes), 'Scaled', `${referenceTo(object)} is scaled to ${replicas}`);
  },
  patch(world, { target, merge }, { namespace }): Operation[] {
    const object = findObject(world.view, target, namespace);
    const patched = mergePatch(object, merge) as KubeObject;
    if (identityOf(patched) !== identityOf(object))
      throw new InputError('a patch cannot change the kind, name or namespace');
    return change(world, patched, 'Patched', `${referenceTo(object)} is patched`);
  },
  apply: (world, object, step, repeat) => apply(world, object as unknown as KubeObject, step, repeat),
  delete(world, target, { namespace }): Operation[] {
    const object = findObject(world.view, target, namespace);
    world.emit(object, 'Deleted', `${referenceTo(object)} is deleted`);
    if (isKind(object, 'Node')) removeNode(world, object);
    else world.write(remove(object));
    return [];
  },
  evict(world, target, { namespace }): Operation[] {
    const pod = findPod(world.view, target, namespace);
    const { name } = pod.metadata;
    const reply = world.write({ verb: 'evict', object: pod });
    if (reply.ok) world.emit(pod, 'Evicted', `${name} is evicted from ${pod.spec.nodeName}`);
    else world.emit(pod, 'EvictionRefused', `${name} may not be evicted: ${reply.message}`, true);
    return [];
  },
  trigger(world, target, { namespace }): Operation[] {
    const object = findObject(world.view, target, namespace);
    ability(object, 'trigger', ({ isScheduled }) => isScheduled);
    triggerCronJob(world, object as CronJob);
    return [];
  },
  load(world, { target, cpu }, { namespace }): Operation[] {
    const object = findObject(world.view, target, namespace);
    ability(object, 'load', ({ isScheduled }) => !isScheduled);
    setLoad(world, object, milliValue(cpu));
    return [];
  },
  taint: (world, argument, step, repeat) =>
    plainly((_, node) => taint(world, node, argument.taint))(world, argument.node, step, repeat),
  cordon: plainly((world, node) => setCordon(world, node, true)),
  uncordon: plainly((world, node) => setCordon(world, node, false)),
  fail: plainly(failNode),
  recover: plainly(recoverNode),
  remove: plainly(removeNode),
  scaleDown: plainly(scaleDownNow),
  drain: onEachNode((world, node) => {
    world.emit(node, 'DrainStarted', `the drain of ${node.metadata.name} starts`);
    return { kind: 'drain', id: startDrain(world, node) };
  }),
  reclaim: onEachNode(
    (world, node, { notice }) => void reclaimNode(world, node, notice === undefined ? undefined : millis(notice)),
  ),
  drainInTurn: (world, names) => [
    {
      kind: 'drains',
      id: startDrainsInTurn(
        world,
        names.flatMap((name) => findNodes(world.view, name)),
      ),
    },
  ],
  failZone(world, zone): Operation[] {
    failZone(world, zone);
    return [];
  },
  recoverZone(world, zone): Operation[] {
    recoverZone(world, zone);
    return [];
  },
  upgrade(world, step, { namespace }): Operation[] {
    const nodes = findNodes(world.view, step.nodes ?? {}, namespace);
    if (step.as !== 'karpenter') return [{ kind: 'upgrade', id: upgradeNodes(world, nodes, step) }];
    driftNodes(world, nodes, step);
    return nodes.map(({ metadata }) => ({ kind: 'drift', id: metadata.name }));
  },
};

export function takeStep(world: World, step: Step, repeat = 0): Operation[] {
  const verb = (Object.keys(ACTIONS) as (keyof Actions)[]).find((candidate) => step[candidate] !== undefined);
  if (!verb) throw new InputError('this kind of step is not supported');
  return (ACTIONS[verb] as Action<unknown>)(world, step[verb], step, repeat);
}
