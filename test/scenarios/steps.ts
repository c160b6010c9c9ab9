import { kindFromAlias } from '../../src/kube/kinds.ts';
import { selects } from '../../src/kube/selectors.ts';
import { pathFor } from '../control-plane/api.ts';
import { detach, timestamp } from '../control-plane/mirror.ts';
import { drain, reclaim, remove, upgrade } from './node-operations.ts';
import { duration, kubectl, kubectlApply, type Stage } from './stage.ts';
import { workloadOf } from './tally.ts';

/** What a step leaves running; true once it has finished well. */
type Aftermath = { finished: Promise<boolean> };
type Action = (argument: any, stage: Stage, step: any) => Promise<Aftermath | undefined>;

function resolve(target: string) {
  const [alias = '', name = ''] = target.split('/');
  return { kind: kindFromAlias(alias) ?? alias, name };
}

async function patch({ plane }: Stage, target: string, merge: object, namespace = 'default') {
  const { kind, name } = resolve(target);
  await plane.api.call('PATCH', `${pathFor(kind, namespace)}/${name}`, merge);
  return undefined;
}

function oldestPodOf(target: string, standIns: Stage['standIns'], namespace = 'default') {
  const { kind, name } = resolve(target);
  const isMeant = (pod: any) =>
    workloadOf(pod) === `${namespace}/${kind.toLowerCase()}/${name}` ||
    (kind === 'Pod' && pod.metadata.name === name && pod.metadata.namespace === namespace);
  const oldest = standIns.pods().find((pod) => pod.spec.nodeName && !pod.metadata.deletionTimestamp && isMeant(pod));
  if (!oldest) throw new Error(`No node hosts ${target}`);
  return oldest;
}

async function nodesNamed(reference: any, { plane, standIns }: Stage, namespace = 'default'): Promise<string[]> {
  if (typeof reference === 'string') return [reference];
  if (!reference.hosting) {
    const nodes = await plane.api.list('Node');
    return nodes.filter(({ metadata }) => selects(reference, metadata.labels)).map(({ metadata }) => metadata.name);
  }
  return [oldestPodOf(reference.hosting, standIns, namespace).spec.nodeName];
}

function onEachNode(act: (node: string, stage: Stage) => unknown): Action {
  return async (reference, stage, { namespace }) => {
    await Promise.all((await nodesNamed(reference, stage, namespace)).map((node) => act(node, stage)));
    return undefined;
  };
}

const ACTIONS: Record<string, Action> = {
  restart(target, stage, { namespace }) {
    const annotations = { 'kubectl.kubernetes.io/restartedAt': timestamp() };
    return patch(stage, target, { spec: { template: { metadata: { annotations } } } }, namespace);
  },
  scale: ({ target, replicas }, stage, { namespace }) => patch(stage, target, { spec: { replicas } }, namespace),
  patch: ({ target, merge }, stage, { namespace }) => patch(stage, target, merge, namespace),
  async apply(object, { plane }, { namespace, repeat }) {
    const again = repeat > 0 && ['Job', 'Pod'].includes(object.kind);
    const { generateName, name = `${generateName}${repeat + 1}` } = object.metadata;
    const metadata = { namespace, ...object.metadata, name: again && !generateName ? `${name}-${repeat + 1}` : name };
    await kubectlApply(plane, [{ ...object, metadata }]);
    return undefined;
  },
  async delete(target, { plane }, { namespace = 'default' }) {
    await kubectl(plane, ['delete', target, '--wait=false', '-n', namespace]);
    return undefined;
  },
  async evict(target, { plane, standIns }, step) {
    const { name, namespace } = oldestPodOf(target, standIns, step.namespace).metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
    await plane.api.call('POST', `${pathFor('Pod', namespace)}/${name}/eviction`, eviction).catch((error) => {
      if (error.code !== 429) throw error;
    });
    return undefined;
  },
  async trigger(target, { plane }, { namespace = 'default', repeat }) {
    await kubectl(plane, [
      'create',
      'job',
      `${resolve(target).name}-manual-${repeat + 1}`,
      `--from=${target}`,
      '-n',
      namespace,
    ]);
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
  async upgrade({ nodes = {}, ...plan }, stage, { namespace }) {
    return { finished: upgrade(await nodesNamed(nodes, stage, namespace), plan, stage) };
  },
  reclaim(reference, stage, step) {
    const notice = duration(step.notice ?? '2m');
    return onEachNode((node) => detach(reclaim(node, stage, notice)))(reference, stage, step);
  },
};

/** `repeat` counts a repeated step's turns from 0. */
export function perform(step: any, repeat: number, stage: Stage) {
  const found = Object.entries(ACTIONS).find(([name]) => name in step);
  if (!found) throw new Error(`This step cannot be played: ${JSON.stringify(step)}`);
  const [name, action] = found;
  return action(step[name], stage, { ...step, repeat });
}
