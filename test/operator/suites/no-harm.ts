import { expect, test } from 'vitest';
import { isActive, isReady } from '../../../src/kube/pods.ts';
import { eventually } from '../../control-plane/processes.ts';
import { apart, budget, deployment, job, pod } from '../../support/builders.ts';
import { inNamespace, policyFor } from '../installation.ts';
import { database, marksOn, website } from '../workloads.ts';
import { cluster } from './shared.ts';

const POOL_TAINT = 'stowage.dev/dedicated';
const uidsOf = (pods: any[]) => pods.map(({ metadata }) => metadata.uid).sort();
const nodesOf = (pods: any[]) => pods.map(({ spec }) => spec.nodeName).sort();

/** Cases in which a policy could leave a pod worse off. Each has a namespace and nodes of its own. */
export function doingNoHarm() {
  test.each([
    ['fits only on its own node', 'lone', 1, {}],
    ['has one pod on each node', 'spread', 2, apart('web')],
  ])('startBeforeEvict gives its pod back to a Deployment that %s', async (_, name, replicas, podSpec) => {
    const here = await cluster.createSite(name, ...Array(replicas).fill({}));
    await cluster.apply(inNamespace(name, deployment('web', replicas, { ...here, ...podSpec, cpu: '3' })));
    await cluster.enforce(policyFor(name, { startBeforeEvict: { timeout: '3s' } }));
    const before = await cluster.serving(name, 'web', replicas);
    await expect(cluster.evict(before[0])).rejects.toThrow(/^429/);
    await cluster.gone(before[0]);
    expect(nodesOf(await cluster.serving(name, 'web', replicas))).toEqual(nodesOf(before));
  });

  test('startBeforeEvict starts no second copy under maxSurge: 0, and moves no pod under maxUnavailable: 0', async () => {
    const here = await cluster.createSite('limits', {}, {});
    const strategy = { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } };
    const objects = [
      deployment('single', 1, here, { spec: { strategy } }),
      deployment('fixed', 1, here),
      budget('fixed', { maxUnavailable: 0 }),
    ];
    await cluster.apply(...objects.map((object) => inNamespace('limits', object)));
    const [[single], [fixed]] = await Promise.all(['single', 'fixed'].map((app) => cluster.serving('limits', app)));
    await cluster.enforce(policyFor('limits', { startBeforeEvict: {} }));
    await cluster.evict(single);
    await expect(cluster.evict(fixed)).rejects.toThrow(/^429: .*disruption budget/);
    await cluster.gone(single);
    await cluster.serving('limits', 'single');
    expect(cluster.pods('limits').map(marksOn)).toEqual([[], []]);
    expect(uidsOf(await cluster.serving('limits', 'fixed'))).toEqual(uidsOf([fixed]));
  });

  test('evictOthers keeps each workload serving, and leaves a Job and the pods that ask to stay', async () => {
    const here = await cluster.createSite('paced', { labels: { pool: 'paced' } });
    cluster.behaviours.unshift({ image: 'crunch:1', startup: '0s', runFor: '1h' });
    const keeping = (app: string, annotations: object) =>
      deployment(app, 2, here, { spec: { template: { metadata: { annotations } } } });
    const [web, service] = website('paced', here);
    const others = [
      deployment('four', 4, here),
      job('crunch', { backoffLimit: 0 }, here),
      keeping('unsafe', { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' }),
      keeping('undisturbed', { 'karpenter.sh/do-not-disrupt': 'true' }),
    ];
    await cluster.apply(web, service, ...others.map((object) => inNamespace('paced', object)));
    const staying = async () =>
      uidsOf([
        ...(await cluster.serving('paced', 'crunch')),
        ...(await cluster.serving('paced', 'unsafe', 2)),
        ...(await cluster.serving('paced', 'undisturbed', 2)),
      ]);
    const before = await staying();
    await cluster.serving('paced', 'four', 4);
    const endpoints = await cluster.watchEndpoints('paced');
    const [four, counts] = [new Set<string>(), [] as number[]];
    const stop = cluster.api.watch('/api/v1/namespaces/paced/pods', (type, changed) => {
      if (changed.metadata.labels.app !== 'four') return;
      if (type !== 'DELETED' && isReady(changed) && isActive(changed)) four.add(changed.metadata.uid);
      else four.delete(changed.metadata.uid);
      if (four.size === 4 || counts.length > 0) counts.push(four.size);
    });
    await cluster.addNode('paced', 2);
    const dedicatedNodes = { nodeSelector: { pool: 'paced' }, evictOthers: true };
    await cluster.enforce(policyFor('nobody', { dedicatedNodes }, 'paced'));
    await eventually(
      'the moves',
      async () => {
        const moved = [...(await cluster.serving('paced', 'four', 4)), ...(await cluster.serving('paced', 'web'))];
        return moved.every(({ spec }) => spec.nodeName === 'paced-2');
      },
      120_000,
    );
    stop();
    endpoints.stop();
    expect([Math.min(...counts), Math.min(...endpoints.counts)]).toEqual([3, 1]);
    expect(await staying()).toEqual(before);
    await cluster.noted('paced', 'RunsToCompletion', 'job/crunch');
  });

  test.each([
    ['whose disk is in a zone of one node', 'zonal', true],
    ['whose other nodes are full', 'full', false],
  ])('retryElsewhere lets a Job %s try again where it failed', async (_, name, hasDisk) => {
    const here = await cluster.createSite(name, { zone: 'a', labels: { flaky: name } });
    const behaviour = { image: `${name}:1`, startup: '0s', runFor: '3s' };
    cluster.behaviours.unshift({ ...behaviour, failsOn: { matchLabels: { flaky: name } } });
    await cluster.enforce(policyFor(name, { retryElsewhere: {} }));
    const { spec } = database(name, {}).spec.volumeClaimTemplates[0];
    const claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'data', namespace: name },
      spec,
    };
    const volumes = hasDisk ? [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] : undefined;
    await cluster.apply(claim, inNamespace(name, job(name, {}, { ...here, volumes, cpu: '2' })));
    await eventually('the first attempt', () => cluster.pods(name).some(({ status }) => status.phase === 'Running'));
    cluster.behaviours.unshift(behaviour);
    await cluster.addNode(name, 2, { zone: 'b' });
    if (!hasDisk) await cluster.apply(inNamespace(name, pod('filler', { nodeName: `${name}-2`, cpu: '3' })));
    await cluster.kubectl(['wait', '-n', name, `job/${name}`, '--for=condition=Complete', '--timeout=120s']);
    expect((await cluster.api.get('Job', name, name)).status).toMatchObject({ failed: 1, succeeded: 1 });
  });

  test('dedicatedNodes lets residents with nowhere else back in, and names the newcomer that it keeps out', async () => {
    const here = await cluster.createSite('home', { zone: 'h', cpu: '32', labels: { pool: 'home' } });
    await cluster.apply(
      database('home', here),
      inNamespace('kube-system', deployment('home-dns', 1, { nodeSelector: { pool: 'home' } })),
    );
    const residents = [...(await cluster.serving('home', 'db')), ...(await cluster.serving('kube-system', 'home-dns'))];
    await cluster.addNode('home', 2, { zone: 'i', cpu: '32' });
    await cluster.enforce(policyFor('nobody', { dedicatedNodes: { nodeSelector: { pool: 'home' } } }, 'home'));
    for (const workload of ['statefulset/db', 'deployment/home-dns'])
      await cluster.noted('home', 'NowhereToGo', workload);
    for (const resident of residents) expect(nodesOf(await cluster.replace(resident))).toEqual(['home-1']);
    await cluster.apply(inNamespace('home', pod('newcomer', { nodeSelector: { pool: 'home' } })));
    await eventually('the status', async () => {
      const status = await cluster.noted('home', 'Stranded', 'pod/newcomer');
      return expect(status).toMatchObject({ stranded: 1, strandedPods: ['home/newcomer'] }) ?? true;
    });
  });

  test("a second policy on a pool neither renames nor removes the administrator's taint", async () => {
    const taints = [{ key: POOL_TAINT, value: 'shared-b', effect: 'NoSchedule' }];
    const dedicatedNodes = await cluster.createSite('shared', { taints });
    for (const app of ['b', 'a']) {
      await cluster.enforce(
        policyFor('shared', { podSelector: { matchLabels: { app } }, dedicatedNodes }, `shared-${app}`),
      );
      await cluster.apply(inNamespace('shared', pod(app)));
      await cluster.serving('shared', app);
    }
    const node = await cluster.api.get('Node', 'shared-1');
    expect([node.spec.taints, marksOn(node)]).toEqual([taints, []]);
  });

  test('stageInit replaces a Pending stage once its selector is corrected', async () => {
    const here = await cluster.createSite(
      'typo',
      { zone: 't' },
      { zone: 't', cpu: '32', labels: { site: 'typo-big' } },
    );
    const staging = (site: string) =>
      policyFor('typo', { stageInit: { containers: ['restore'], nodeSelector: { site } } });
    await cluster.enforce(staging('typo-bgi'));
    await cluster.apply(database('typo', here));
    expect((await cluster.noted('typo', 'StagePending')).strandedPods).toEqual(['typo/db-0']);
    await cluster.enforce(staging('typo-big'));
    await cluster.serving('typo', 'db');
  });

  test('a pod that a mistaken placement left Pending is made again when the policy is deleted', async () => {
    const here = await cluster.createSite('mistake', {});
    await cluster.enforce(policyFor('mistake', { place: { nodeSelector: { disk: 'sdd' } } }));
    await cluster.apply(inNamespace('mistake', job('once', { backoffLimit: 0 }, here)));
    await cluster.noted('mistake', 'Stranded', 'job/once');
    await cluster.kubectl(['delete', 'placementpolicy', 'mistake']);
    await cluster.kubectl(['wait', '-n', 'mistake', 'job/once', '--for=condition=Complete', '--timeout=120s']);
  });
}
