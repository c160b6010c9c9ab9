import { setTimeout as sleep } from 'node:timers/promises';
import { kindFromAlias } from '../../src/kube/kinds.ts';
import { hasLabels } from '../../src/kube/selectors.ts';
import { parseDuration } from '../../src/kube/time.ts';
import { pathFor } from '../control-plane/api.ts';
import type { ControlPlane } from '../control-plane/control-plane.ts';
import { detach, timestamp } from '../control-plane/mirror.ts';
import type { StandIns } from '../control-plane/stand-ins.ts';
import { asList } from '../support/builders.ts';
import { workloadOf } from './tally.ts';

export interface Stage {
  plane: ControlPlane;
  standIns: StandIns;
  /** Aborted at the scenario's `until`. */
  signal: AbortSignal;
}

/** What a step leaves running; true once it has finished well. */
type Aftermath = { finished: Promise<boolean> };
type Action = (argument: any, stage: Stage, step: any) => Promise<Aftermath | undefined>;

export function duration(text: string) {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new Error(`${text} is no duration`);
  return milliseconds;
}

async function kubectl(plane: ControlPlane, args: string[], input?: string) {
  const { code, stderr } = await plane.kubectl(args, input);
  if (code !== 0) throw new Error(`kubectl ${args.join(' ')}: ${stderr}`);
}

export async function kubectlApply(plane: ControlPlane, objects: object[]) {
  if (objects.length > 0) await kubectl(plane, ['apply', '--validate=false', '-f', '-'], asList(objects));
}

function resolve(target: string) {
  const [alias = '', name = ''] = target.split('/');
  return { kind: kindFromAlias(alias) ?? alias, name };
}

async function patch({ plane }: Stage, target: string, merge: object, namespace = 'default') {
  const { kind, name } = resolve(target);
  await plane.api.call('PATCH', `${pathFor(kind, namespace)}/${name}`, merge);
  return undefined;
}

async function nodesNamed(reference: any, { plane, standIns }: Stage, namespace = 'default'): Promise<string[]> {
  if (typeof reference === 'string') return [reference];
  if (reference.matchLabels) {
    const nodes = await plane.api.list('Node');
    return nodes
      .filter(({ metadata }) => hasLabels(metadata.labels, reference.matchLabels))
      .map(({ metadata }) => metadata.name);
  }
  const { kind, name } = resolve(reference.hosting);
  const oldest = standIns
    .pods()
    .find(
      (pod) =>
        pod.spec.nodeName &&
        !pod.metadata.deletionTimestamp &&
        workloadOf(pod) === `${namespace}/${kind.toLowerCase()}/${name}`,
    );
  if (!oldest) throw new Error(`No node hosts ${reference.hosting}`);
  return [oldest.spec.nodeName];
}

function onEachNode(act: (node: string, stage: Stage) => unknown): Action {
  return async (reference, stage, { namespace }) => {
    await Promise.all((await nodesNamed(reference, stage, namespace)).map((node) => act(node, stage)));
    return undefined;
  };
}

async function drain(node: string, { plane }: Stage) {
  const { code } = await plane.kubectl(['drain', node, '--ignore-daemonsets', '--force', '--delete-emptydir-data']);
  return code === 0;
}

async function remove(node: string, { plane, standIns }: Stage) {
  standIns.fail(node);
  await plane.api.call('DELETE', `${pathFor('Node')}/${node}`);
}

async function reclaim(node: string, stage: Stage, notice: number) {
  await Promise.all([drain(node, stage), sleep(notice, undefined, stage).then(() => remove(node, stage))]);
}

const ACTIONS: Record<string, Action> = {
  restart(target, stage, { namespace }) {
    const annotations = { 'kubectl.kubernetes.io/restartedAt': timestamp() };
    return patch(stage, target, { spec: { template: { metadata: { annotations } } } }, namespace);
  },
  scale: ({ target, replicas }, stage, { namespace }) => patch(stage, target, { spec: { replicas } }, namespace),
  patch: ({ target, merge }, stage, { namespace }) => patch(stage, target, merge, namespace),
  async apply(object, { plane }, { namespace }) {
    await kubectlApply(plane, [{ ...object, metadata: { namespace, ...object.metadata } }]);
    return undefined;
  },
  async delete(target, { plane }, { namespace = 'default' }) {
    await kubectl(plane, ['delete', target, '--wait=false', '-n', namespace]);
    return undefined;
  },
  async load({ target, cpu }, { standIns }, { namespace }) {
    await standIns.setLoad(target, cpu, namespace);
    return undefined;
  },
  taint({ node, taint }, stage, step) {
    return onEachNode((name) => kubectl(stage.plane, ['taint', 'node', name, taint, '--overwrite']))(node, stage, step);
  },
  cordon: onEachNode((node, stage) => patch(stage, `node/${node}`, { spec: { unschedulable: true } })),
  uncordon: onEachNode((node, stage) => patch(stage, `node/${node}`, { spec: { unschedulable: null } })),
  fail: onEachNode((node, { standIns }) => standIns.fail(node)),
  recover: onEachNode((node, { standIns }) => standIns.recover(node)),
  remove: onEachNode(remove),
  async drain(reference, stage, { namespace }) {
    const drains = (await nodesNamed(reference, stage, namespace)).map((node) => drain(node, stage));
    return { finished: Promise.all(drains).then((results) => results.every(Boolean)) };
  },
  reclaim(reference, stage, step) {
    const notice = duration(step.notice ?? '2m');
    return onEachNode((node) => detach(reclaim(node, stage, notice)))(reference, stage, step);
  },
};

export function perform(step: any, stage: Stage) {
  const found = Object.entries(ACTIONS).find(([name]) => name in step);
  if (!found) throw new Error(`This step cannot be played: ${JSON.stringify(step)}`);
  const [name, action] = found;
  return action(step[name], stage, step);
}
