import { setTimeout as sleep } from 'node:timers/promises';
import { pathFor } from '../control-plane/api.ts';
import { HOST } from '../support/builders.ts';
import type { Stage } from './stage.ts';

/** True if kubectl saw it through. One that is still waiting ends with the API server. */
export async function drain(node: string, { plane }: Stage, timeout = '0s') {
  const flags = ['--ignore-daemonsets', '--force', '--delete-emptydir-data', `--timeout=${timeout}`];
  return (await plane.kubectl(['drain', node, ...flags])).code === 0;
}

export async function remove(node: string, { plane, standIns }: Stage) {
  standIns.fail(node);
  await plane.api.call('DELETE', `${pathFor('Node')}/${node}`);
}

export async function reclaim(node: string, stage: Stage, notice: number) {
  await Promise.all([drain(node, stage), sleep(notice, undefined, stage).then(() => remove(node, stage))]);
}

async function bootSuccessor({ metadata, spec, status }: any, stage: Stage) {
  await sleep(stage.bootTime, undefined, stage);
  const name = `${metadata.name}-next`;
  await stage.plane.api.create({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { ...metadata.labels, [HOST]: name } },
    spec: { taints: spec.taints?.filter(({ key }: any) => !key.startsWith('node.kubernetes.io/')) },
    status: { allocatable: status.allocatable },
  });
}

/** Replaces the nodes in turn: a surge boots each successor before the drain, and otherwise after it. */
export async function upgrade(names: string[], plan: any, stage: Stage) {
  const { maxSurge = plan.maxUnavailable ? 0 : 1, maxUnavailable = maxSurge > 0 ? 0 : 1, drainTimeout } = plan;
  const waiting = [...names];
  const replaceInTurn = async (surges: boolean) => {
    for (let name = waiting.shift(); name; name = waiting.shift()) {
      const node = await stage.plane.api.get('Node', name);
      if (surges) await bootSuccessor(node, stage);
      if (!(await drain(name, stage, drainTimeout)) && !drainTimeout) return false;
      stage.signal.throwIfAborted();
      await remove(name, stage);
      if (!surges) await bootSuccessor(node, stage);
    }
    return true;
  };
  const turns = Array.from({ length: maxSurge + maxUnavailable }, (_, index) => replaceInTurn(index < maxSurge));
  return (await Promise.all(turns)).every(Boolean);
}
