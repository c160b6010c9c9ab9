import { minBy } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import { DONE, type Outcome, on, onPodsOf, RETRY } from '../../control/reconciler.ts';
import { remove, type Writes } from '../../control/writes.ts';
import type { Identity } from '../../kube/identity.ts';
import { isEqual } from '../../kube/json.ts';
import type { Kind } from '../../kube/kinds.ts';
import { controllerOf, identityOf, isDeleting, keyFor } from '../../kube/objects.ts';
import { isActive, isFinished, isReady } from '../../kube/pods.ts';
import type { KubeObject, Pod, PodTemplate } from '../../kube/types/index.ts';
import { RESTARTED_AT } from '../../workloads/common.ts';
import { workloadKind } from '../../workloads/index.ts';
import type { PodSet } from '../../workloads/workload-kind.ts';
import { createFor, podFromTemplate } from '../controllers/pod-control.ts';
import { Slot } from '../memory.ts';
import type { Controller, World } from '../world.ts';
import { rebase } from './rebase.ts';

interface Blueprint {
  readonly template: PodTemplate;
  /** The uid of a pod that was made from an earlier template, and is to be replaced. */
  readonly outdated?: string | undefined;
}

interface State {
  /** The set as it was when the blueprints were drawn. */
  readonly set: KubeObject & { spec?: unknown };
  /** By the pod's name. */
  readonly blueprints: ReadonlyMap<string, Blueprint>;
}

/** By the set's uid. */
const STATES = new Slot<State>();

/** The template of a pod that a cluster shows. Admission works its priority and overhead out again. */
export function templateFor({ metadata: { labels, annotations, generateName }, spec }: Pod): PodTemplate {
  const { nodeName: _node, priority: _priority, preemptionPolicy: _policy, overhead: _overhead, ...rest } = spec;
  return { metadata: { labels, annotations, generateName }, spec: rest };
}

function restartOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[RESTARTED_AT];
}

function redrawn(rules: PodSet, old: State, set: KubeObject, pods: ReadonlyMap<string, Pod>): State {
  const blueprints = rules.names(set, [...old.blueprints.keys()]).flatMap((name): [string, Blueprint][] => {
    const known = old.blueprints.get(name);
    const wanted = rules.member(set, name)?.template;
    if (!known) return wanted ? [[name, { template: wanted }]] : [];
    const template = rebase(known.template, rules.member(old.set, name)?.template, wanted);
    const isChanged = !isEqual(template.spec, known.template.spec) || restartOf(set) !== restartOf(old.set);
    return [[name, { template, outdated: isChanged ? pods.get(name)?.metadata.uid : known.outdated }]];
  });
  return { set, blueprints: new Map(blueprints) };
}

function stateOf(world: World, rules: PodSet, set: State['set'], pods: ReadonlyMap<string, Pod>): State {
  const { uid = '' } = set.metadata;
  const known = world.memory(STATES).get(uid);
  if (known && known.set.spec === set.spec && restartOf(known.set) === restartOf(set)) return known;
  // A pod that was on its way out has a successor already, unless that is to have its name.
  const running = [...pods.values()].filter((pod) => isActive(pod) || !(isFinished(pod) || pod.metadata.generateName));
  const seen = new Map(running.map((pod) => [pod.metadata.name, { template: templateFor(pod) }]));
  const state = redrawn(rules, known ?? { set, blueprints: seen }, set, pods);
  world.memory(STATES).set(uid, state);
  return state;
}

/** False if the API server refused the pod. */
function* start(world: World, rules: PodSet, state: State, name: string): Writes<boolean> {
  const { set, blueprints } = state;
  const { namespace, uid = '' } = set.metadata;
  for (const claim of rules.member(set, name)?.claims ?? []) {
    const object = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: claim.name, namespace },
      spec: claim.spec,
    };
    const isUsed = blueprints
      .get(name)
      ?.template.spec.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === claim.name);
    if (isUsed && !world.view.current(object) && !(yield* createFor(world, set, object)).ok) return false;
  }
  const { template } = blueprints.get(name) as Blueprint;
  const generateName = template.metadata?.generateName;
  const reply = yield* createFor(
    world,
    set,
    podFromTemplate(set, template, generateName ? { generateName } : { name }),
  );
  if (reply.ok && generateName) {
    const others = [...(world.memory(STATES).get(uid) ?? state).blueprints].filter(([other]) => other !== name);
    world
      .memory(STATES)
      .set(uid, { set, blueprints: new Map([...others, [reply.object.metadata.name, { template }]]) });
  }
  return reply.ok;
}

function* reconcile(world: World, rules: PodSet, set: KubeObject): Writes<Outcome> {
  const pods = new Map(world.view.controlledBy('Pod', set).map((pod) => [pod.metadata.name, pod]));
  const state = stateOf(world, rules, set, pods);
  const outdated: Pod[] = [];
  let isSteady = true;
  for (const [name, blueprint] of state.blueprints) {
    const pod = pods.get(name);
    pods.delete(name);
    if (pod && isFinished(pod)) yield remove(pod);
    // A pod with a generated name is replaced as soon as it is told to stop, and any other once its name is free.
    const isMissing = !pod || (isDeleting(pod) && blueprint.template.metadata?.generateName !== undefined);
    // A replica can only join once those before it are up. One that has its data starts at any time.
    const mustWait =
      rules.isOrdered && !isSteady && !world.view.get('PersistentVolumeClaim', keyFor(set.metadata.namespace, name));
    if (isMissing && !mustWait && !(yield* start(world, rules, state, name))) return RETRY;
    if (pod && isActive(pod) && pod.metadata.uid === blueprint.outdated) outdated.push(pod);
    isSteady &&= pod !== undefined && isActive(pod) && isReady(pod);
  }
  for (const surplus of pods.values()) if (isActive(surplus)) yield remove(surplus);
  const next =
    outdated.find((pod) => !isReady(pod)) ??
    (isSteady ? minBy(outdated, (pod) => (rules.goesLast?.(pod) ? 1 : 0)) : undefined);
  if (next) yield remove(next);
  return DONE;
}

/** Keeps the pods of the controllers of these kinds, which make pods one by one. The key is a controller's identity. */
export function podSetController(kinds: readonly string[]): Controller {
  const ownerOf = (pod: Pod | undefined): string[] => {
    const controller = pod && controllerOf(pod);
    return pod && controller ? [ownerIdentity(pod, controller)] : [];
  };
  return {
    name: 'pod sets',
    triggers: kinds.flatMap((kind) => [
      on(kind as Kind, ({ after }) => (after ? [identityOf(after)] : [])),
      onPodsOf(kind.split('.')[0] ?? kind, ({ before, after }) => ownerOf(after ?? before)),
    ]),
    *reconcile(identity: Identity, world): Writes<Outcome> {
      const set = world.view.find(identity);
      const rules = workloadKind(set)?.podSet;
      return set && rules ? yield* reconcile(world, rules, set) : DONE;
    },
  };
}
