import { groupBy } from '../../src/collections/lists.ts';
import { controllerOf, findCondition, isDeleting } from '../../src/kube/objects.ts';
import { isFinished, TEMPLATE_HASH_LABEL } from '../../src/kube/pods.ts';
import type { StandIns } from '../control-plane/stand-ins.ts';

/** `namespace/kind/name` of the workload that a pod counts towards. */
export function workloadOf(pod: any) {
  const { namespace, name, labels } = pod.metadata;
  const owner = controllerOf(pod);
  if (!owner) return `${namespace}/pod/${name}`;
  const hash = owner.kind === 'ReplicaSet' && labels?.[TEMPLATE_HASH_LABEL];
  if (hash) return `${namespace}/deployment/${owner.name.slice(0, -hash.length - 1)}`;
  return `${namespace}/${owner.kind.toLowerCase()}/${owner.name}`;
}

function keyOf({ kind, metadata }: any) {
  return `${metadata.namespace}/${kind.toLowerCase()}/${metadata.name}`;
}

function conditionOf(workload: any) {
  const holds = (type: string) => findCondition(workload, type)?.status === 'True';
  if (holds('Complete')) return 'Complete';
  if (holds('Failed')) return findCondition(workload, 'Failed')?.reason;
  const reason = findCondition(workload, 'Progressing')?.reason;
  return reason === 'ProgressDeadlineExceeded' ? reason : null;
}

/** Counts each workload's pods as they come and go. */
export class Tally {
  /** One line whenever a pod's state changes, for finding out why a play went as it did. */
  readonly trace: { time: number; line: string }[] = [];
  private readonly seen = new Map<string, { workload: string; state: string }>();
  private readonly watched = new Map<string, { minReady: number; downtime: number; down: boolean }>();
  private sampledAt = 0;

  /** From now on, keeps the fewest serving pods and the time with none of these workloads. */
  watch(workloads: any[], standIns: StandIns) {
    for (const workload of workloads)
      this.watched.set(keyOf(workload), { minReady: Number.POSITIVE_INFINITY, downtime: 0, down: false });
    this.sample(standIns);
  }

  sample(standIns: StandIns) {
    const now = Date.now();
    const serving = standIns.servingPods();
    for (const pod of standIns.pods()) this.note(pod, serving.includes(pod), now);
    const groups = groupBy(serving, workloadOf);
    for (const [key, record] of this.watched) {
      const count = groups.get(key)?.length ?? 0;
      if (record.down) record.downtime += now - this.sampledAt;
      record.minReady = Math.min(record.minReady, count);
      record.down = count === 0;
    }
    this.sampledAt = now;
  }

  /** The workload's entry in `simulate -o json`. */
  summarise(workload: any, standIns: StandIns) {
    const key = keyOf(workload);
    const own = (pod: any) => workloadOf(pod) === key;
    const [pods, serving] = [standIns.pods().filter(own), standIns.servingPods().filter(own)];
    const byNode = [...groupBy(serving, (pod) => pod.spec.nodeName)].map(([node, { length }]) => [node, length]);
    const record = this.watched.get(key);
    const { succeeded = 0, failed = 0 } = workload.status;
    return {
      namespace: workload.metadata.namespace,
      workload: key.slice(key.indexOf('/') + 1),
      ready: serving.length,
      pending: pods.filter((pod) => !pod.spec.nodeName && !isDeleting(pod) && !isFinished(pod)).length,
      terminating: pods.filter(isDeleting).length,
      ...(workload.kind === 'Job' && { succeeded, failed }),
      created: [...this.seen.values()].filter((pod) => pod.workload === key).length,
      nodes: Object.fromEntries(byNode.sort()),
      ...(record && { minReady: record.minReady, downtimeSeconds: Math.round(record.downtime / 100) / 10 }),
      condition: conditionOf(workload),
    };
  }

  private note(pod: any, serving: boolean, time: number) {
    const { uid, name } = pod.metadata;
    const state = [pod.spec.nodeName, pod.status.phase, serving && 'serving', isDeleting(pod) && 'terminating']
      .filter(Boolean)
      .join(' ');
    if (this.seen.get(uid)?.state !== state) this.trace.push({ time, line: `${name} ${state}` });
    this.seen.set(uid, { workload: workloadOf(pod), state });
  }
}
