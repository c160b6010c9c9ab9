import { memoize } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import type { Change } from '../../control/view.ts';
import { workloadIdentity } from '../../control/workloads.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, identityOf, isDeleting, keyOf, referenceTo } from '../../kube/objects.ts';
import { isFinished, isReady } from '../../kube/pods.ts';
import { podRequests } from '../../kube/requests.ts';
import { formatDuration, SECOND } from '../../kube/time.ts';
import type { KubeObject, Node, Pod, PodSpec } from '../../kube/types/index.ts';
import { controlsPods, workloadKind, workloadsIn } from '../../workloads/index.ts';
import { whyPending } from '../diagnosis.ts';
import { groupOfNode } from '../node-groups/nodes.ts';
import type { Observer, World } from '../world.ts';

export interface TimelineEntry {
  /** Seconds from the start. */
  readonly at: number;
  readonly reason: string;
  readonly namespace?: string;
  readonly object: string;
  /** In plain words, but for FailedScheduling, where it is kube-scheduler's. */
  readonly message: string;
  /** For FailedScheduling: the same in plain words. */
  readonly cause?: string;
  readonly warning?: true;
  /** The identity of the workload that it concerns. */
  readonly owner?: string;
  readonly node?: string;
}

/** Times are seconds from the start; what was there before has 0. */
export interface PodLife {
  readonly namespace: string;
  readonly name: string;
  /** `pod/web-1` */
  readonly reference: string;
  /** The identity of its workload. */
  readonly owner: string;
  readonly createdAt: number;
  node?: string;
  boundAt?: number;
  /** When it was deleted, or finished. */
  stoppedAt?: number;
  goneAt?: number;
  phase?: string;
}

export interface NodeLife {
  readonly hourlyCost?: number;
  /** From when it is paid for: a node that was asked for is on record while it boots. */
  readonly joinedAt: number;
  leftAt?: number;
}

export const WORKLOAD_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet', 'Job'] as const;

/** What these plugins say of a pod depends on its labels and ports, and so may differ from workload to workload. */
const ABOUT_OTHER_PODS = ['InterPodAffinity', 'PodTopologySpread', 'NodePorts'];

const askedBy = memoize((spec: PodSpec): string =>
  JSON.stringify([spec.affinity, spec.nodeSelector, spec.tolerations, [...podRequests(spec)], spec.schedulerName]),
);

/** A CronJob has no summary of its own: each of its Jobs has one. */
function isSummarised(object: KubeObject): boolean {
  return controlsPods(object) && !workloadKind(object)?.isScheduled;
}

/** Writes down all that happens in one world, from when it is attached. */
export class Recorder implements Observer {
  readonly timeline: TimelineEntry[] = [];
  readonly pods: PodLife[] = [];
  readonly nodes: NodeLife[] = [];
  /** The last known state of every workload, deleted ones too, by identity. */
  readonly workloads = new Map<string, KubeObject>();
  private readonly livingPods = new Map<string, PodLife>();
  private readonly livingNodes = new Map<string, NodeLife>();
  private readonly lastMessages = new Map<string, Map<string | undefined, string>>();
  private lastCause: { at: number; message: string; owner: string; asked: string; cause: string } | undefined;

  /** With `everything`, what is already there is on record too; without, only what changes. */
  constructor(
    private readonly world: World,
    everything = true,
  ) {
    if (everything) {
      for (const object of workloadsIn(world.view).filter(isSummarised)) this.workloads.set(identityOf(object), object);
      for (const node of world.view.list('Node')) this.nodeLife(node);
      for (const pod of world.view.list('Pod')) this.podLife(pod);
    }
    world.observers.push(this);
  }

  get seconds(): number {
    return (this.world.now - this.world.start) / SECOND;
  }

  changed({ kind, before, after }: Change): void {
    if (kind === 'Pod') this.podChanged(before as Pod | undefined, after as Pod | undefined);
    else if (kind === 'Node') this.nodeChanged(before as Node | undefined, after as Node | undefined);
    else if (after && isSummarised(after)) this.workloads.set(identityOf(after), after);
  }

  event(object: KubeObject, reason: string, message: string, warning: boolean): void {
    // As with real Events, a warning that only repeats itself is told once.
    if (warning && this.isRepeated(object, reason, message) && !isKind(object, 'Node')) return;
    if (reason === 'NodeRequested' && isKind(object, 'Node')) this.nodeLife(object);
    if (reason !== 'FailedScheduling' || !isKind(object, 'Pod')) {
      this.tell(object, reason, message, warning);
      return;
    }
    // Explaining is slow, and like pods that are refused together are refused alike.
    const { spec } = object;
    const last = this.lastCause;
    const decision = this.world.cluster.decide(object);
    const owner =
      !decision.fits && decision.refusedBy.some((name) => ABOUT_OTHER_PODS.includes(name)) ? this.ownerOf(object) : '';
    const asked = askedBy(spec);
    const at = this.seconds;
    const isKnown = last?.at === at && last.message === message && last.owner === owner && last.asked === asked;
    const cause = isKnown && !spec.volumes ? last.cause : whyPending(this.world, object);
    this.lastCause = { at, message, owner, asked, cause };
    this.tell(object, reason, message, true, cause);
  }

  private isRepeated({ metadata: { uid } }: KubeObject, reason: string, message: string): boolean {
    const byUid = this.lastMessages.get(reason) ?? new Map<string | undefined, string>();
    const last = byUid.get(uid);
    this.lastMessages.set(reason, byUid.set(uid, message));
    return last === message;
  }

  private tell(object: KubeObject, reason: string, message: string, warning = false, cause?: string): void {
    const { owner, node } = isKind(object, 'Pod')
      ? { owner: this.ownerOf(object), node: object.spec.nodeName }
      : this.subjectOf(object);
    this.timeline.push({
      at: this.seconds,
      reason,
      namespace: object.metadata.namespace,
      object: referenceTo(object),
      message,
      owner,
      node,
      cause,
      warning: warning || undefined,
    });
  }

  private tellOfLife(
    { namespace, reference, owner }: PodLife,
    node: string | undefined,
    reason: string,
    message: string,
  ): void {
    this.timeline.push({
      at: this.seconds,
      reason,
      namespace,
      object: reference,
      message,
      owner,
      node,
      cause: undefined,
      warning: undefined,
    });
  }

  /** An Event may come after its pod has gone, and must not put the pod on record again. */
  private ownerOf(pod: Pod): string {
    return this.livingPods.get(keyOf(pod))?.owner ?? workloadIdentity(this.world.view, pod);
  }

  private subjectOf(object: KubeObject): Pick<TimelineEntry, 'owner' | 'node'> {
    if (object.kind === 'Node') return { node: object.metadata.name };
    const parent = object.kind === 'ReplicaSet' ? controllerOf(object) : undefined;
    if (parent) return { owner: ownerIdentity(object, parent) };
    return isSummarised(object) ? { owner: identityOf(object) } : {};
  }

  private podLife(pod: Pod): PodLife {
    let life = this.livingPods.get(keyOf(pod));
    if (!life) {
      const { namespace = '', name } = pod.metadata;
      const at = this.seconds;
      const node = pod.spec.nodeName;
      const owner = workloadIdentity(this.world.view, pod);
      life = {
        namespace,
        name,
        reference: `pod/${name}`,
        owner,
        createdAt: at,
        node,
        boundAt: node ? at : undefined,
        stoppedAt: isFinished(pod) || isDeleting(pod) ? at : undefined,
        goneAt: undefined,
        phase: pod.status?.phase,
      };
      this.livingPods.set(keyOf(pod), life);
      this.pods.push(life);
    }
    return life;
  }

  private podChanged(before: Pod | undefined, after: Pod | undefined): void {
    const pod = (after ?? before) as Pod;
    const life = this.podLife(before ?? pod);
    const { name } = pod.metadata;
    const node = pod.spec.nodeName;
    const at = this.seconds;
    life.phase = pod.status?.phase;
    if (!before) this.tellOfLife(life, node, 'Created', `${name} is created`);
    if (node && life.node === undefined) {
      life.node = node;
      life.boundAt = at;
      const waited = Math.round((at - life.createdAt) * SECOND);
      this.tellOfLife(
        life,
        node,
        'Scheduled',
        `${name} goes to ${node}${waited > 0 ? ` after waiting ${formatDuration(waited)}` : ''}`,
      );
    }
    if (after && isReady(after) && !isDeleting(after) && !(before && isReady(before)))
      this.tellOfLife(life, node, 'Ready', `${name} is Ready on ${node}`);
    if (!after || isDeleting(after) || isFinished(after)) life.stoppedAt ??= at;
    if (after && before && isDeleting(after) && !isDeleting(before))
      this.tellOfLife(life, node, 'Killing', `${name} is told to stop`);
    if (after) return;
    life.goneAt = at;
    this.tellOfLife(life, node, 'Gone', `${name} is gone`);
    this.livingPods.delete(keyOf(pod));
  }

  private nodeLife(node: Node): NodeLife {
    const { name } = node.metadata;
    let life = this.livingNodes.get(name);
    if (!life) {
      const group = groupOfNode(this.world, node);
      life = {
        hourlyCost: group?.spec.hourlyCost,
        joinedAt: this.seconds,
      };
      this.livingNodes.set(name, life);
      this.nodes.push(life);
    }
    return life;
  }

  private nodeChanged(before: Node | undefined, after: Node | undefined): void {
    const node = (after ?? before) as Node;
    const life = this.nodeLife(node);
    const { name } = node.metadata;
    if (!before) this.tell(node, 'NodeJoined', `${name} joins`);
    else if (!after) {
      life.leftAt = this.seconds;
      this.livingNodes.delete(name);
      this.tell(node, 'NodeRemoved', `${name} is removed`);
    } else if (Boolean(before.spec?.unschedulable) !== Boolean(after.spec?.unschedulable)) {
      const state = after.spec?.unschedulable ? 'Cordoned' : 'Uncordoned';
      this.tell(node, state, `${name} is ${state.toLowerCase()}`);
    }
  }
}
