import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { eventually } from '../control-plane/processes.ts';
import { ours } from '../support/builders.ts';
import { stowage } from '../support/run.ts';
import { HOME, Installation, policyFor, renderChart } from './installation.ts';
import { Replica } from './replica.ts';
import { database, marksOn, website, ZONAL_DISKS } from './workloads.ts';

const THEIRS = { key: 'theirs', effect: 'PreferNoSchedule' };

describeReal('uninstalling', () => {
  let cluster: Installation;
  let operator: Replica;

  const uninstall = (...flags: string[]) => stowage(['uninstall', '--kubeconfig', cluster.plane.kubeconfig, ...flags]);

  /** One of each thing that the operator can leave: both taints, a gate, a stage, a detached pod, placeholders, rules. */
  async function makeAMess(name: string) {
    operator = await Replica.start(cluster.plane, cluster.kubeconfig);
    const here = await cluster.createSite(name, { zone: 'a', taints: [THEIRS] }, { zone: 'a' });
    await cluster.addNode(`${name}-big`, 1, { cpu: '32', zone: 'a' });
    const big = { nodeSelector: { site: `${name}-big` } };
    const stageInit = { containers: ['restore'], ...big };
    const place = { ...here, failurePolicy: 'Fail' };
    await cluster.enforce(policyFor(name, { place, stageInit, guardNode: {}, startBeforeEvict: {}, failover: {} }));
    await cluster.enforce(policyFor('nobody', { dedicatedNodes: { nodeSelector: { site: `${name}-pool` } } }, 'pool'));
    await cluster.addNode(`${name}-pool`, 1);
    await cluster.enforce(ours('Headroom', 'warm', { ...here, slots: { count: 1, requests: { cpu: 1 } } }));
    cluster.behaviours.unshift(
      { image: 'restore:1', startup: 'never', shutdown: '0s' },
      { image: 'web:1', startup: '0s' },
    );
    await cluster.apply(database(name, here), ...website(name, here));
    const [web] = await cluster.serving(name, 'web');
    cluster.behaviours.unshift({ image: 'web:1', startup: 'never', shutdown: '0s' });
    await expect(cluster.evict(web)).rejects.toThrow(/^429/);
    await eventually('a stage pod and a replacement', () => cluster.pods(name).length === 4);
    await eventually('the taints', async () => {
      const guarded = cluster.pods(name).filter(({ metadata }) => metadata.labels.app === 'web');
      const nodes = [...guarded.map(({ spec }) => spec.nodeName), `${name}-pool-1`];
      return (await Promise.all(nodes.map((node) => cluster.ourTaints(node)))).every(({ length }) => length === 1);
    });
    return web;
  }

  async function traces() {
    const objects = await Promise.all(
      ['Node', 'Pod', 'Deployment', 'PriorityClass'].map((kind) => cluster.api.list(kind)),
    );
    const taints = objects.flat().flatMap(({ spec }) => spec?.taints?.map(({ key }) => key) ?? []);
    return [
      ...objects.flat().flatMap(marksOn),
      ...taints.filter((key) => key.includes('stowage')),
      ...(await cluster.webhookConfigurations()),
      ...(await cluster.namesOf('validatingadmissionpolicies')),
      ...(await cluster.namesOf('validatingadmissionpolicybindings')),
    ];
  }

  async function expectUndone(name: string, web: any) {
    await eventually('no trace', async () => expect(await traces()).toEqual([]) ?? true);
    await eventually('one pod of each', () => cluster.pods(name).length === 2);
    const [survivor] = await cluster.serving(name, 'web');
    expect(survivor.metadata).toMatchObject({ uid: web.metadata.uid, labels: web.metadata.labels });
    expect(survivor.metadata.ownerReferences).toMatchObject([{ uid: web.metadata.ownerReferences[0].uid }]);
    expect((await cluster.api.get('Pod', 'db-0', name)).spec.initContainers).toHaveLength(1);
    expect((await cluster.api.get('Node', `${name}-1`)).spec.taints).toEqual([THEIRS]);
  }

  beforeAll(async () => {
    cluster = await Installation.start();
    await cluster.apply(ZONAL_DISKS);
  });

  afterEach(async () => {
    await operator?.stop('SIGKILL');
    await cluster.kubectl(['delete', 'lease', '--all', '-n', HOME]);
    await cluster.applyChart();
    await cluster.kubectl(['delete', 'stowage', '--all']);
  });

  afterAll(() => cluster?.stop());

  test('`stowage uninstall` lists and then undoes everything, and the running operator stands down', async () => {
    const web = await makeAMess('running');
    const before = await traces();
    const dryRun = await uninstall('--dry-run');
    expect(dryRun.stdout).toMatch(
      /update +node\/running-pool-1\n +remove taint stowage.dev\/dedicated=pool:NoSchedule\n/,
    );
    expect(dryRun.stdout).toMatch(/Dry run: would make \d+ changes\.\nThe operator's Deployment is still there/);
    expect([dryRun.code, await traces()]).toEqual([0, expect.arrayContaining(before)]);

    const { code, stdout } = await uninstall('-o', 'json');
    expect(JSON.parse(stdout)).toMatchObject({ version: 1, dryRun: false, left: [] });
    expect(code).toBe(0);
    await expectUndone('running', web);
    expect(await cluster.api.list('PlacementPolicy')).toHaveLength(2);
    expect((await uninstall()).stdout).toMatch(/^Nothing to undo/);
    expect(await operator.stop()).toBe(0);
  });

  test('deleting the policies undoes all but the webhook configurations', async () => {
    await makeAMess('policies');
    await cluster.kubectl(['delete', 'stowage', '--all']);
    await eventually('only those', async () => expect(await traces()).toEqual(['stowage', 'stowage']) ?? true);
  });

  test('an operator whose Deployment is deleted undoes everything as it stops', async () => {
    const web = await makeAMess('pruned');
    await cluster.kubectl(['delete', 'deployment', 'stowage', '-n', HOME]);
    await eventually('the operator to see that', async () => {
      const cached = await operator.metric('stowage_cached_objects{kind="Deployment"}');
      return cached === (await cluster.api.list('Deployment')).length;
    });
    expect(await operator.stop()).toBe(0);
    await expectUndone('pruned', web);
  });

  test('with the operator killed and pruned first, its webhooks go with its role, and the command does the rest', async () => {
    const web = await makeAMess('gone');
    await operator.stop('SIGKILL');
    await cluster.kubectl(['delete', '-f', '-'], await renderChart());
    await eventually('the garbage collector', async () => (await cluster.webhookConfigurations()).length === 0);
    expect(await cluster.ourTaints('gone-pool-1')).toHaveLength(1);
    expect(await uninstall()).toMatchObject({ code: 0, stderr: '' });
    await expectUndone('gone', web);
  });
});
