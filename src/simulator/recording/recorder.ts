import { memoize } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import type { Change } from '../../control/view.ts';
import type { Identity } from '../../kube/identity.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, identityOf, isDeleting, referenceTo } from '../../kube/objects.ts';
import { isReady } from '../../kube/pods.ts';
import { podRequests } from '../../kube/requests.ts';
import { formatDuration, SECOND } from '../../kube/time.ts';
import type { KubeObject, Node, Pod, PodSpec } from '../../kube/types/index.ts';
import { controlsPods, workloadKind, workloadsIn } from '../../workloads/index.ts';
import { whyPending } from '../diagnosis.ts';
import type { Observer, World } from '../world.ts';
import { Lives } from './lives.ts';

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
  readonly owner?: Identity;
  readonly node?: string;
}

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
  readonly lives: Lives;
  /** The last known state of every workload, deleted ones too, by identity. */
  readonly workloads = new Map<Identity, KubeObject>();
  private readonly lastMessages = new Map<string, Map<string | undefined, string>>();
  private lastCause: { at: number; message: string; owner: string; asked: string; cause: string } | undefined;

  /** Without `concerns`, what is already there is on record too. With it, only what changes, and only those workloads' refusals are explained. */
  constructor(
    private readonly world: World,
    private readonly concerns?: (workload: Identity) => boolean,
  ) {
    this.lives = new Lives(world);
    if (!concerns) {
      for (const object of workloadsIn(world.view).filter(isSummarised)) this.workloads.set(identityOf(object), object);
      for (const node of world.view.list('Node')) this.lives.noteNode(node);
      for (const pod of world.view.list('Pod')) this.lives.notePod(pod);
    }
    world.observers.push(this);
  }

  get seconds(): number {
    return (this.world.now - this.world.start) / SECOND;
  }

  explains(pod: Pod): boolean {
    return this.concerns?.(this.lives.ownerOf(pod)) ?? true;
  }

  changed({ kind, before, after }: Change): void {
    if (kind === 'Pod') this.podChanged(before as Pod | undefined, after as Pod | undefined);
    else if (kind === 'Node') this.nodeChanged(before as Node | undefined, after as Node | undefined);
    else if (after && isSummarised(after)) this.workloads.set(identityOf(after), after);
  }

  event(object: KubeObject, reason: string, message: string, warning: boolean): void {
    this.lives.noteEvent(object, reason);
    // As with real Events, a warning that only repeats itself is told once.
    if (warning && this.isRepeated(object, reason, message) && !isKind(object, 'Node')) return;
    if (reason !== 'FailedScheduling' || !isKind(object, 'Pod') || !this.explains(object)) {
      this.tell(object, reason, message, warning);
      return;
    }
    // Explaining is slow, and like pods that are refused together are refused alike.
    const { spec } = object;
    const last = this.lastCause;
    const decision = this.world.cluster.decide(object);
    const owner =
      !decision.fits && decision.refusedBy.some((name) => ABOUT_OTHER_PODS.includes(name))
        ? this.lives.ownerOf(object)
        : '';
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
      ? { owner: this.lives.ownerOf(object), node: object.spec.nodeName }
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

  private subjectOf(object: KubeObject): Pick<TimelineEntry, 'owner' | 'node'> {
    if (object.kind === 'Node') return { node: object.metadata.name };
    const parent = object.kind === 'ReplicaSet' ? controllerOf(object) : undefined;
    if (parent) return { owner: ownerIdentity(object, parent) };
    return isSummarised(object) ? { owner: identityOf(object) } : {};
  }

  private podChanged(before: Pod | undefined, after: Pod | undefined): void {
    const pod = (after ?? before) as Pod;
    const { namespace, name, owner, node, createdAt } = this.lives.notePod(pod, !after);
    const at = this.seconds;
    const tell = (reason: string, message: string): void => {
      this.timeline.push({
        at,
        reason,
        namespace,
        object: `pod/${name}`,
        message,
        owner,
        node,
        cause: undefined,
        warning: undefined,
      });
    };
    if (!before) tell('Created', `${name} is created`);
    if (node && before && !before.spec.nodeName) {
      const waited = Math.round((at - createdAt) * SECOND);
      tell('Scheduled', `${name} goes to ${node}${waited > 0 ? ` after waiting ${formatDuration(waited)}` : ''}`);
    }
    if (!after) tell('Gone', `${name} is gone`);
    else if (isDeleting(after)) {
      if (before && !isDeleting(before)) tell('Killing', `${name} is told to stop`);
    } else if (isReady(after) && !(before && isReady(before))) tell('Ready', `${name} is Ready on ${node}`);
  }

  private nodeChanged(before: Node | undefined, after: Node | undefined): void {
    const node = (after ?? before) as Node;
    const { name } = node.metadata;
    this.lives.noteNode(node, !after);
    if (!before) this.tell(node, 'NodeJoined', `${name} joins`);
    else if (!after) this.tell(node, 'NodeRemoved', `${name} is removed`);
    else if (Boolean(before.spec?.unschedulable) !== Boolean(after.spec?.unschedulable)) {
      const state = after.spec?.unschedulable ? 'Cordoned' : 'Uncordoned';
      this.tell(node, state, `${name} is ${state.toLowerCase()}`);
    }
  }
}
