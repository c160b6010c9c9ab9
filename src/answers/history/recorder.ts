import { countOf } from '../../collections/lists.ts';
import type { Change, View } from '../../control/view.ts';
import { workloadIdentity, workloadName } from '../../control/workloads.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { isKind } from '../../kube/kinds.ts';
import { isNodeReady, zoneOf } from '../../kube/nodes.ts';
import { identityOf, isDeleting, type Key, keyFor, keyOf } from '../../kube/objects.ts';
import { isFinished, isReady, templateOf } from '../../kube/pods.ts';
import { podRequests } from '../../kube/requests.ts';
import { SECOND } from '../../kube/time.ts';
import type { KubeObject, Node, Pod } from '../../kube/types/index.ts';
import { HEADROOM_LABEL } from '../../policies/marks.ts';
import { LOADS } from '../../simulator/autoscaling/load.ts';
import { shouldRunOn } from '../../simulator/controllers/daemon-pods.ts';
import { isMachineAlive } from '../../simulator/serving.ts';
import type { Observer, World } from '../../simulator/world.ts';
import { controlsPods, isReplicated, wantedReplicas, workloadsIn } from '../../workloads/index.ts';
import { type SimulateOptions, type Simulation, simulate } from '../simulate.ts';
import { extend } from './series.ts';
import type { History, NodeHistory, NodeState, PodHistory, PodState, WorkloadHistory } from './types.ts';

/** A daemon's status lags behind its nodes between rollouts, so the nodes that should run it are counted. */
function wantedBy(view: View, object: KubeObject): number | undefined {
  if (isKind(object, 'DaemonSet')) return countOf(view.list('Node'), (node) => shouldRunOn(object, node));
  return isReplicated(object) && controlsPods(object) ? wantedReplicas(object) : undefined;
}

/** Watches a world from now on, and keeps what becomes of its pods and nodes. */
class HistoryRecorder implements Observer {
  private readonly nodes = new Map<string, NodeHistory>();
  private readonly pods: PodHistory[] = [];
  private readonly living = new Map<Key, PodHistory>();
  private readonly workloads: WorkloadHistory[] = [];
  private readonly workloadIndexes = new Map<string, number>();
  /** Pods that a node is being added for. */
  private readonly expectingNode = new Set<PodHistory>();
  private readonly attaching = new Set<PodHistory>();

  constructor(private readonly world: World) {
    world.observers.push(this);
    for (const workload of workloadsIn(world.view)) this.noteWanted(workload, false);
    for (const node of world.view.list('Node')) this.noteNode(node, false);
    for (const pod of world.view.list('Pod')) this.notePod(pod, false);
  }

  /** Of the workloads that the run reports. */
  history({ workloads: summaries }: Simulation): History {
    const reported = new Set(summaries.map(({ namespace, workload }) => keyFor(namespace, workload)));
    const workloads = this.workloads.filter(({ namespace, workload }) => reported.has(keyFor(namespace, workload)));
    const indexes = new Map(workloads.map((workload, index) => [workload, index]));
    const pods =
      workloads.length === this.workloads.length
        ? this.pods
        : this.pods.flatMap((pod) => {
            const workload = indexes.get(this.workloads[pod.workload] as WorkloadHistory);
            return workload === undefined ? [] : { ...pod, workload };
          });
    return { duration: this.now(), nodes: [...this.nodes.values()], pods, workloads, refusals: [] };
  }

  changed({ before, after }: Change): void {
    const object = after ?? before;
    if (!object) return;
    if (isKind(object, 'Pod')) this.notePod(object, !after);
    else if (isKind(object, 'Node')) {
      this.noteNode(object, !after);
      for (const set of this.world.view.list('DaemonSet')) {
        const runsOn = (node?: KubeObject): boolean => node !== undefined && shouldRunOn(set, node as Node);
        if (runsOn(before) !== runsOn(after)) this.noteWanted(set, false);
      }
    } else this.noteWanted(object, !after);
  }

  event(object: KubeObject, reason: string): void {
    if (reason === 'LoadChanged') this.noteLoad(object);
    // A machine loses power without any change to its Node.
    const node = object.kind === 'Node' && this.world.view.get('Node', object.metadata.name);
    if (node) this.noteNode(node, false);
    const pod = object.kind === 'Pod' && this.world.view.get('Pod', keyOf(object));
    const history = pod && this.living.get(keyOf(pod));
    if (!pod || !history) return;
    if (reason === 'TriggeredScaleUp') this.expectingNode.add(history);
    if (reason === 'FailedAttachVolume') this.attaching.add(history);
    if (reason === 'SuccessfulAttachVolume') this.attaching.delete(history);
    this.notePod(pod, false);
  }

  private now(): number {
    return Math.max(0, this.world.now - this.world.start) / SECOND;
  }

  private workloadIndex(identity: string): number {
    const index = this.workloadIndexes.get(identity) ?? this.workloads.length;
    this.workloadIndexes.set(identity, index);
    this.workloads[index] ??= { ...workloadName(identity), serving: [{ at: 0, value: 0 }], wanted: [] };
    return index;
  }

  private noteWanted(object: KubeObject, gone: boolean): void {
    const wanted = wantedBy(this.world.view, object);
    const workload = wanted === undefined ? undefined : this.workloads[this.workloadIndex(identityOf(object))];
    if (!workload) return;
    if (object.metadata.labels?.[HEADROOM_LABEL]) workload.placeholder = true;
    else extend(workload.wanted, this.now(), gone ? 0 : wanted);
  }

  private noteLoad(object: KubeObject): void {
    const total = this.world.memory(LOADS).get(identityOf(object));
    const template = templateOf(object);
    if (total === undefined || !template) return;
    const workload = this.workloads[this.workloadIndex(identityOf(object))] as WorkloadHistory;
    workload.load ??= { total: [], request: podRequests(template.spec).get('cpu') ?? 0 };
    extend(workload.load.total, this.now(), total);
  }

  private nodeState(node: Node): NodeState {
    if (!isNodeReady(node)) return 'unreachable';
    if (!isMachineAlive(this.world, node.metadata.name)) return 'unnoticed';
    return node.spec?.unschedulable ? 'cordoned' : 'ready';
  }

  private noteNode(node: Node, gone: boolean): void {
    const { name } = node.metadata;
    const history = this.nodes.get(name) ?? { name, zone: zoneOf(node), states: [] };
    const [before, state] = [history.states.at(-1)?.value, gone ? 'gone' : this.nodeState(node)] as const;
    this.nodes.set(name, history);
    extend(history.states, this.now(), state);
    if (before !== state) for (const pod of this.world.view.podsOn(name)) this.notePod(pod, false);
  }

  private podState(pod: Pod, history: PodHistory): PodState {
    const { nodeName } = pod.spec;
    const alive = isMachineAlive(this.world, nodeName);
    if (isDeleting(pod)) return nodeName && !alive ? 'stranded' : 'stopping';
    if (isFinished(pod)) return pod.status?.phase === 'Failed' ? 'failed' : 'succeeded';
    if (pod.spec.schedulingGates?.length) return 'gated';
    if (!nodeName) return this.expectingNode.has(history) ? 'booting' : 'pending';
    if (!this.world.view.get('Node', nodeName)) return 'orphaned';
    if (!alive) return this.nodes.get(nodeName)?.states.at(-1)?.value === 'unreachable' ? 'tolerating' : 'unnoticed';
    if (isReady(pod)) return 'serving';
    return this.attaching.has(history) ? 'attaching' : 'starting';
  }

  private newPod(pod: Pod): PodHistory {
    const workload = this.workloadIndex(workloadIdentity(this.world.view, pod));
    const history = { name: pod.metadata.name, workload, states: [], refusals: [], node: undefined };
    this.pods.push(history);
    this.living.set(keyOf(pod), history);
    return history;
  }

  private notePod(pod: Pod, gone: boolean): void {
    const history = this.living.get(keyOf(pod)) ?? this.newPod(pod);
    if (gone) this.living.delete(keyOf(pod));
    const state = gone ? 'gone' : this.podState(pod, history);
    const before = history.states.at(-1)?.value;
    history.node = pod.spec.nodeName;
    if (state === before) return;
    const change = Number(state === 'serving') - Number(before === 'serving');
    const serving = this.workloads[history.workload]?.serving;
    if (serving && change !== 0) extend(serving, this.now(), (serving.at(-1)?.value ?? 0) + change);
    extend(history.states, this.now(), state);
  }
}

/** Plays the input's Scenario, and keeps what a timeline is drawn from. For a page, add `withRefusals`. */
export function simulateWithHistory(
  inputs: Inputs,
  options: Omit<SimulateOptions, 'observe'> = {},
): { simulation: Simulation; history: History } {
  let recorder: HistoryRecorder | undefined;
  const observe = (world: World): void => {
    recorder = new HistoryRecorder(world);
  };
  const simulation = simulate(inputs, { ...options, observe });
  return { simulation, history: (recorder as HistoryRecorder).history(simulation) };
}
