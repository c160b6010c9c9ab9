import { workloadIdentity } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import { isNodeReady, zoneOf } from '../../kube/nodes.ts';
import { isDeleting, keyOf } from '../../kube/objects.ts';
import { isFinished, isReady } from '../../kube/pods.ts';
import { SECOND } from '../../kube/time.ts';
import type { KubeObject, Node, Pod } from '../../kube/types/index.ts';
import { groupOfNode } from '../node-groups/nodes.ts';
import { isMachineAlive } from '../serving.ts';
import type { World } from '../world.ts';
import { extend, type NodeHistory, type NodeState, type Phase, type PodState } from './states.ts';

/** Times are seconds from the start; what was there before has 0. */
export interface PodLife {
  readonly namespace: string;
  readonly name: string;
  /** The identity of its workload. */
  readonly owner: Identity;
  readonly createdAt: number;
  readonly states: Phase<PodState>[];
  node?: string;
  boundAt?: number;
  /** When it was deleted, or finished. */
  stoppedAt?: number;
  goneAt?: number;
  phase?: string;
  /** What Events have said that it waits for, which its object does not show. */
  awaits?: 'node' | 'disk';
}

export interface NodeLife {
  readonly hourlyCost?: number;
  /** From when it is paid for: a node that was asked for is on record while it boots. */
  readonly joinedAt: number;
  leftAt?: number;
}

const AWAITED: Readonly<Record<string, PodLife['awaits']>> = {
  TriggeredScaleUp: 'node',
  FailedAttachVolume: 'disk',
  SuccessfulAttachVolume: undefined,
};

/** What became of each pod and each machine of one world. Summaries, costs and drawn timelines are all read from this. */
export class Lives {
  readonly pods: PodLife[] = [];
  readonly machines: NodeLife[] = [];
  /** By name, so a Node that is made again continues its lane. */
  readonly nodes = new Map<string, NodeHistory>();
  private readonly livingPods = new Map<string, PodLife>();
  private readonly livingMachines = new Map<string, NodeLife>();

  constructor(private readonly world: World) {}

  get seconds(): number {
    return Math.max(0, this.world.now - this.world.start) / SECOND;
  }

  /** An Event may come after its pod has gone, and must not put the pod on record again. */
  ownerOf(pod: Pod): Identity {
    return this.livingPods.get(keyOf(pod))?.owner ?? workloadIdentity(this.world.view, pod);
  }

  notePod(pod: Pod, gone = false): PodLife {
    const at = this.seconds;
    const life = this.livingPods.get(keyOf(pod)) ?? this.beginLife(pod);
    life.phase = pod.status?.phase;
    life.node = pod.spec.nodeName;
    if (life.node) life.boundAt ??= at;
    if (gone || isDeleting(pod) || isFinished(pod)) life.stoppedAt ??= at;
    extend(life.states, at, gone ? 'gone' : this.stateOf(pod, life));
    if (gone) {
      life.goneAt = at;
      this.livingPods.delete(keyOf(pod));
    }
    return life;
  }

  noteNode(node: Node, gone = false): void {
    const { name } = node.metadata;
    const machine = this.machineOf(node);
    if (gone) {
      machine.leftAt = this.seconds;
      this.livingMachines.delete(name);
    }
    const history = this.nodes.get(name) ?? { name, zone: zoneOf(node), states: [] };
    const [before, state] = [history.states.at(-1)?.value, gone ? 'gone' : this.nodeStateOf(node)] as const;
    this.nodes.set(name, history);
    extend(history.states, this.seconds, state);
    if (before === state) return;
    for (const pod of this.world.view.podsOn(name)) if (this.livingPods.has(keyOf(pod))) this.notePod(pod);
  }

  noteEvent(object: KubeObject, reason: string): void {
    if (object.kind === 'Node') {
      if (reason === 'NodeRequested') this.machineOf(object as Node);
      // A machine loses power without any change to its Node.
      const node = this.world.view.get('Node', object.metadata.name);
      if (node) this.noteNode(node);
    } else if (object.kind === 'Pod' && Object.hasOwn(AWAITED, reason)) {
      const [pod, life] = [this.world.view.get('Pod', keyOf(object)), this.livingPods.get(keyOf(object))];
      if (!pod || !life) return;
      life.awaits = AWAITED[reason];
      this.notePod(pod);
    }
  }

  private beginLife(pod: Pod): PodLife {
    const { namespace = '', name } = pod.metadata;
    const life = { namespace, name, owner: this.ownerOf(pod), createdAt: this.seconds, states: [] };
    this.livingPods.set(keyOf(pod), life);
    this.pods.push(life);
    return life;
  }

  private machineOf(node: Node): NodeLife {
    let life = this.livingMachines.get(node.metadata.name);
    if (!life) {
      life = { hourlyCost: groupOfNode(this.world, node)?.spec.hourlyCost, joinedAt: this.seconds };
      this.livingMachines.set(node.metadata.name, life);
      this.machines.push(life);
    }
    return life;
  }

  private nodeStateOf(node: Node): NodeState {
    if (!isNodeReady(node)) return 'unreachable';
    if (!isMachineAlive(this.world, node.metadata.name)) return 'unnoticed';
    return node.spec?.unschedulable ? 'cordoned' : 'ready';
  }

  private stateOf(pod: Pod, { awaits }: PodLife): PodState {
    const { nodeName } = pod.spec;
    const alive = isMachineAlive(this.world, nodeName);
    if (isDeleting(pod)) return nodeName && !alive ? 'stranded' : 'stopping';
    if (isFinished(pod)) return pod.status?.phase === 'Failed' ? 'failed' : 'succeeded';
    if (pod.spec.schedulingGates?.length) return 'gated';
    if (!nodeName) return awaits === 'node' ? 'booting' : 'pending';
    if (alive) return isReady(pod) ? 'serving' : awaits === 'disk' ? 'attaching' : 'starting';
    const node = this.world.view.get('Node', nodeName);
    if (!node) return 'orphaned';
    return isNodeReady(node) ? 'unnoticed' : 'tolerating';
  }
}
