import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { eventually } from '../../control-plane/processes.ts';
import { deployment, ours } from '../../support/builders.ts';
import { ROOT, stowage } from '../../support/run.ts';
import { CHART, conditionOf, HOME, inNamespace, policyFor, renderChart, WITHOUT_PODS } from '../installation.ts';
import { Replica } from '../replica.ts';
import { database, marksOn, website } from '../workloads.ts';
import { cluster } from './shared.ts';

const FIRST_RELEASE = join(ROOT, 'test/fixtures/operator/stowage-0.1.0.tar.gz');
const THEIRS = { key: 'theirs', effect: 'PreferNoSchedule' };

export function uninstalling() {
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
    await Promise.all([
      cluster.enforce(policyFor(name, { place, stageInit, guardNode: {}, startBeforeEvict: {}, failover: {} })),
      cluster.enforce(policyFor('nobody', { dedicatedNodes: { nodeSelector: { site: `${name}-pool` } } }, 'pool')),
      cluster.addNode(`${name}-pool`, 1),
      cluster.enforce(ours('Headroom', 'warm', { ...here, slots: { count: 1, requests: { cpu: 1 } } })),
    ]);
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

  afterEach(async () => {
    await operator?.stop('SIGKILL');
    await cluster.applyChart();
    await cluster.clear();
  });

  test('`stowage uninstall` lists and then undoes everything, and the running operator stands down', async () => {
    const web = await makeAMess('running');
    expect([await operator.metric('stowage_held_evictions'), await operator.metric('stowage_gated_pods')]).toEqual([
      1, 1,
    ]);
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
    await cluster.kubectl(['delete', '-f', '-'], await renderChart(...WITHOUT_PODS, '--set', 'crds.install=false'));
    await eventually('the garbage collector', async () => (await cluster.webhookConfigurations()).length === 0);
    await eventually('the policy that fails closed to stop refusing pods', () => cluster.admitted('gone'));
    await cluster.kubectl(['delete', '-f', '-'], (await stowage(['manifests', '--crds'])).stdout);
    expect(await cluster.ourTaints('gone-pool-1')).toHaveLength(1);
    expect(await uninstall()).toMatchObject({ code: 0, stderr: '' });
    await expectUndone('gone', web);
  });

  /** Does what a kubelet would with the hook's pod: runs its command under its ServiceAccount, and reports the end. */
  async function runHook() {
    const hook = await eventually("the hook's pod", () =>
      cluster.pods(HOME).find(({ spec, status }) => spec.restartPolicy === 'Never' && status.phase === 'Running'),
    );
    expect(hook.spec.serviceAccountName).toBe('stowage');
    const result = await stowage([...hook.spec.containers[0].args, '--kubeconfig', cluster.kubeconfig]);
    expect(result).toMatchObject({ code: 0, stderr: '' });
    await cluster.api.patch({ ...hook, apiVersion: 'v1', kind: 'Pod' }, { status: { phase: 'Succeeded' } }, 'status');
  }

  test('helm upgrades the first release and uninstalls it, leaving the policies and nothing else', async () => {
    await cluster.kubectl(['delete', '-f', '-'], await renderChart(...WITHOUT_PODS));
    await cluster.helm('install', 'stowage', FIRST_RELEASE, '--set', 'replicas=0');
    await cluster.signIn();
    const stored = await cluster.api.create(policyFor('nobody', { failover: {} }, 'stored'));
    // The second of these is the one that drops the CRDs from the release.
    for (const _ of [1, 2])
      await cluster.helm('upgrade', 'stowage', CHART, '--reuse-values', '--set', 'crds.install=false');
    expect(await cluster.helm('get', 'manifest', 'stowage')).not.toContain('CustomResourceDefinition');
    await cluster.helm('upgrade', 'stowage', CHART, '--set', 'replicas=0,uninstallHook.evictAfter=1s');

    // A second held pod, whose ReplicaSet a rollout has emptied, cannot be given back.
    const web = await makeAMess('helm');
    cluster.behaviours.unshift(
      { image: 'api:2', startup: 'never', shutdown: '0s' },
      { image: 'stowage:0.1.0', startup: 'never' },
    );
    const api = inNamespace('helm', deployment('api'));
    await cluster.apply(api);
    const [outdated] = await cluster.serving('helm', 'api');
    cluster.behaviours.unshift({ image: 'api:1', startup: 'never', shutdown: '0s' });
    await expect(cluster.evict(outdated)).rejects.toThrow(/^429/);
    const containers = [{ name: 'main', image: 'api:2' }];
    await cluster.api.patch(api, {
      spec: { strategy: { rollingUpdate: { maxUnavailable: 1 } }, template: { spec: { containers } } },
    });
    await eventually('the ReplicaSet to be emptied', async () =>
      (await cluster.api.list('ReplicaSet', 'helm')).some(({ spec }) => spec.replicas === 0),
    );

    await Promise.all([cluster.helm('uninstall', 'stowage'), runHook()]);
    await cluster.gone(outdated);
    await cluster.kubectl(['delete', 'deployment', 'api', '-n', 'helm']);
    await expectUndone('helm', web);
    await eventually('pods to be admitted again', () => cluster.admitted('helm'));
    const policies = await cluster.api.list('PlacementPolicy');
    expect(policies.map((policy) => conditionOf(policy, 'Ready').reason)).toEqual(Array(3).fill('NoOperator'));
    expect(policies.at(-1)).toMatchObject({ metadata: { uid: stored.metadata.uid }, spec: stored.spec });
  });
}
