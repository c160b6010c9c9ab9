import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadAll } from 'js-yaml';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { isDeleting } from '../../src/kube/objects.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { binary } from '../control-plane/install.ts';
import { eventually } from '../control-plane/processes.ts';
import { type StandIns, startStandIns } from '../control-plane/stand-ins.ts';
import { asList, nodes } from '../support/builders.ts';
import { hasPublishedManifests, PUBLISHED_MANIFESTS, run, scratchFolder, stowage } from '../support/run.ts';
import { INCIDENTS, scratchCopy } from './support.ts';

const WORKLOADS = ['Deployment', 'DaemonSet', 'StatefulSet'];
/** Several pods could have started in this time. */
const STILL_STUCK_AFTER = 1500;

describeReal('the fixes that `fix --write` makes, applied over the running original', () => {
  let plane: ControlPlane;
  let standIns: StandIns;
  let namespace = 'default';
  let fewestServing = 0;

  const pods = () => standIns.pods().filter(({ metadata }) => metadata.namespace === namespace);
  const serving = () => standIns.servingPods().filter(({ metadata }) => metadata.namespace === namespace);
  const hosts = () => [...new Set(serving().map(({ spec }) => spec.nodeName))].sort();
  const servingCount = (count: number) => eventually(`${count} serving pods`, () => serving().length === count);

  async function kubectl(args: string[], input?: string) {
    const { code, stderr } = await plane.kubectl(['-n', namespace, ...args], input);
    expect(code, stderr).toBe(0);
  }

  async function apply(objects: any[]) {
    await kubectl(['apply', '--validate=false', '-f', '-'], asList(objects));
  }

  /** Deploys the file in a namespace of its own, and gives a function that applies what `fix --write` made of it. */
  async function deploy(
    file: string,
    { flags = [] as string[], keep = (_: any): boolean => true, before = [] as any[] } = {},
  ) {
    const copy = scratchCopy(file);
    const objectsIn = (path: string): any[] =>
      loadAll(readFileSync(path, 'utf8')).filter((object) => object && keep(object));
    const fixing = stowage(['fix', '-f', copy, '--write', ...flags]);
    const objects = [...before, ...objectsIn(file)];
    const own = objects.find(({ metadata }) => metadata.namespace)?.metadata.namespace;
    // A volume's claimRef names the default namespace.
    namespace = own ?? (objects.some(({ kind }) => kind === 'PersistentVolume') ? 'default' : `case-${Date.now()}`);
    if (namespace !== 'default')
      await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    await eventually('an account', () =>
      plane.api.call('GET', `/api/v1/namespaces/${namespace}/serviceaccounts/default`),
    );
    await apply(objects.filter(({ kind }) => !WORKLOADS.includes(kind)));
    const all = (kind: string, holds: (object: any) => unknown) =>
      eventually(`every ${kind}`, async () => (await plane.api.list(kind)).every(holds));
    await all('Node', ({ spec }) => !spec.taints?.some(({ key }: any) => key === 'node.kubernetes.io/not-ready'));
    await all('ResourceQuota', ({ status }) => status.used);
    const start = () => apply(objects.filter(({ kind }) => WORKLOADS.includes(kind)));
    const cure = async () => {
      expect((await fixing).code).toBe(0);
      await apply(objectsIn(copy).filter(({ kind }) => kind !== 'Node' && kind !== 'Pod'));
    };
    return { start, cure, fixed: async () => fixing.then(() => objectsIn(copy)) };
  }

  async function incident(name: string, replicas: number, options = {}) {
    const deployed = await deploy(join(INCIDENTS, `${name}.yaml`), options);
    await deployed.start();
    await servingCount(replicas);
    return deployed;
  }

  async function stuckWith(reason: RegExp) {
    await eventually(`an event like ${reason}`, async () => {
      const { items } = await plane.api.call('GET', `/api/v1/namespaces/${namespace}/events`);
      return items.some(({ message }: any) => reason.test(message));
    });
    const before = serving().map(({ metadata }) => metadata.uid);
    await sleep(STILL_STUCK_AFTER);
    expect(serving().map(({ metadata }) => metadata.uid)).toEqual(before);
  }

  const rolledOut = (target: string) => kubectl(['rollout', 'status', target, '--timeout=90s']);

  function restart(target: string) {
    const annotations = { 'kubectl.kubernetes.io/restartedAt': new Date().toISOString() };
    return kubectl(['patch', target, '-p', JSON.stringify({ spec: { template: { metadata: { annotations } } } })]);
  }

  async function rolloutIsCured(target: string, cure: () => Promise<void>, reason: RegExp) {
    await restart(target);
    await stuckWith(reason);
    await cure();
    await rolledOut(target);
    await restart(target);
    await rolledOut(target);
  }

  async function mayEvict({ metadata: { name } }: any) {
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    return plane.api.call('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction?dryRun=All`, eviction).then(
      () => true,
      (error) => (error.code === 429 ? false : Promise.reject(error)),
    );
  }

  const budgetCounts = (healthy: number) =>
    eventually(
      'the budget',
      async () => (await plane.api.list('PodDisruptionBudget', namespace))[0].status.currentHealthy === healthy,
    );

  async function drainIsCured(cure: () => Promise<void>, replicas: number) {
    await budgetCounts(replicas);
    expect(await mayEvict(serving()[0])).toBe(false);
    await cure();
    await kubectl(['drain', hosts()[0], '--timeout=90s']);
    await servingCount(replicas);
  }

  beforeAll(async () => {
    plane = await ControlPlane.start({ scheduler: true, controllers: true });
    const onChange = () => {
      if (standIns) fewestServing = Math.min(fewestServing, serving().length);
    };
    standIns = await startStandIns(plane, { pods: [{ startup: '300ms', shutdown: '100ms' }], onChange });
  });

  afterEach(async () => {
    for (const kind of [...WORKLOADS, 'ReplicaSet', 'PodDisruptionBudget', 'Pod'])
      for (const object of await plane.api.list(kind, namespace)) await plane.api.delete(object, 0).catch(() => {});
    await eventually('the pods to go', () => pods().length === 0);
    for (const node of await plane.api.list('Node')) await plane.api.delete(node);
  });

  afterAll(async () => {
    standIns?.stop();
    await plane?.stop();
  });

  test.each([
    ['anti-affinity-leaves-no-room-to-surge', 'deployment/conn-pool', 3, /anti-affinity rules/, []],
    // A lone replica that must stop first does not keep serving.
    ['host-port-on-a-pinned-node', 'deployment/syslog-intake', 1, /free ports/, ['--unsafe']],
    ['single-attach-volume-rolling-update', 'deployment/wiki', 1, /Multi-Attach/, ['--unsafe']],
    ['quota-has-no-room-to-surge', 'deployment/invoice-api', 2, /exceeded quota/, []],
  ])('%s: the stuck rollout finishes, and so does the next', async (name, target, replicas, reason, flags) => {
    const { cure } = await incident(name, replicas, { flags });
    await rolloutIsCured(target, cure, reason);
  });

  test('on a live cluster, the printed command is the cure', async () => {
    await incident('anti-affinity-leaves-no-room-to-surge', 3);
    const runCommand = async () => {
      const { stdout } = await stowage(['fix', '--kubeconfig', plane.kubeconfig, '-n', namespace]);
      const command = stdout.split('\n').find((line) => line.startsWith('kubectl ')) ?? '';
      const env = { PATH: `${dirname(binary('kubectl'))}:${process.env.PATH}`, KUBECACHEDIR: scratchFolder() };
      expect(await run('sh', ['-c', command], { env })).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('patched'),
      });
    };
    await rolloutIsCured('deployment/conn-pool', runCommand, /anti-affinity rules/);
  });

  test('only-replica-may-be-unavailable: a pod serves throughout a rollout', async () => {
    const { cure } = await incident('only-replica-may-be-unavailable', 1, {
      flags: ['--warnings', '--rule', 'rollout-outage'],
    });
    const fewestInRollout = async () => {
      fewestServing = 1;
      await restart('deployment/storefront');
      await rolledOut('deployment/storefront');
      await eventually('one pod', () => pods().length === 1 && serving().length === 1);
      return fewestServing;
    };
    expect(await fewestInRollout()).toBe(0);
    await cure();
    expect(await fewestInRollout()).toBe(1);
  });

  test('budget-percentage-rounds-up: the drain finishes', async () => {
    await drainIsCured((await incident('budget-percentage-rounds-up', 2)).cure, 2);
  });

  test('budget-selects-no-pod: the budget counts the pods', async () => {
    const { cure } = await incident('budget-selects-no-pod', 2, { flags: ['--warnings', '--unsafe'] });
    await eventually(
      'a status',
      async () => (await plane.api.list('PodDisruptionBudget', namespace))[0].status.observedGeneration,
    );
    await budgetCounts(0);
    await cure();
    await budgetCounts(2);
  });

  test.each([
    ['spread-counts-a-tainted-node', 'deployment/name-cache', 2, 4, /topology spread/, []],
    ['daemon-pod-meets-a-full-node', 'daemonset/log-shipper', 3, 3, /Insufficient cpu/, ['--unsafe']],
  ])('%s: every pod runs', async (name, target, before, after, reason, flags) => {
    const { cure } = await incident(name, before, { flags });
    await stuckWith(reason);
    await cure();
    await rolledOut(target);
    await eventually('its pods alone', () => pods().length === after && serving().length === after);
    expect(serving().every(({ metadata }) => target.endsWith(metadata.labels.app))).toBe(true);
  });

  test("autoscaler-maximum-exceeds-the-cluster: the autoscaler's maximum runs", async () => {
    const { cure, fixed } = await incident('autoscaler-maximum-exceeds-the-cluster', 2, { flags: ['--unsafe'] });
    const scale = (replicas: number) => kubectl(['scale', 'deployment/hook-runner', `--replicas=${replicas}`]);
    await scale(20);
    await servingCount(9);
    await stuckWith(/Insufficient cpu/);
    await cure();
    const { maxReplicas } = (await fixed()).find(({ kind }) => kind === 'HorizontalPodAutoscaler').spec;
    await scale(maxReplicas);
    await eventually('no Pending pod', () => pods().length === maxReplicas && serving().length === maxReplicas);
  });

  test('toleration-without-a-selector: the pods move into their pool', async () => {
    const { cure } = await incident('toleration-without-a-selector', 3, { flags: ['--warnings', '--unsafe'] });
    expect(hosts().join()).toContain('general');
    await cure();
    await rolledOut('deployment/report-builder');
    await eventually('the old pods to go', () => pods().length === 3 && !pods().some(isDeleting));
    expect(hosts().join()).not.toContain('general');
  });

  test('both-replicas-on-the-first-node: the replicas part', async () => {
    const keep = ({ kind, metadata }: any) => {
      metadata.uid = undefined;
      return kind !== 'Pod' && kind !== 'ReplicaSet';
    };
    const { start, cure } = await deploy(join(INCIDENTS, 'both-replicas-on-the-first-node.yaml'), {
      keep,
      flags: ['--unsafe'],
    });
    await kubectl(['cordon', 'node-2', 'node-3']);
    await start();
    await servingCount(2);
    await kubectl(['uncordon', 'node-2', 'node-3']);
    expect(hosts()).toEqual(['node-1']);
    await cure();
    await rolledOut('deployment/resolver');
    await eventually('two hosts', () => serving().length === 2 && hosts().length === 2);
  });

  /** Only the workload at fault, with its account and its budget. */
  async function published(file: string, names: string[], replicas: number, flags: string[] = []) {
    const keep = ({ kind, metadata }: any) =>
      /^(Deployment|ServiceAccount|PodDisruptionBudget)$/.test(kind) && names.includes(metadata.name);
    const { start, cure } = await deploy(join(PUBLISHED_MANIFESTS, file), {
      keep,
      before: nodes(3),
      flags: ['--nodes', '3', ...flags],
    });
    await start();
    await servingCount(replicas);
    return cure;
  }

  test.runIf(hasPublishedManifests)("Argo CD: haproxy's stuck rollout finishes at once", async () => {
    const cure = await published('argo-cd-ha.yaml', ['argocd-redis-ha-haproxy'], 3);
    await rolloutIsCured('deployment/argocd-redis-ha-haproxy', cure, /anti-affinity rules/);
  });

  test.runIf(hasPublishedManifests)("Knative Serving: the activator's node can be drained", async () => {
    await drainIsCured(
      await published('knative-serving-core.yaml', ['activator', 'activator-pdb'], 1, ['--unsafe']),
      1,
    );
  });
});
