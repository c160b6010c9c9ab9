import { join } from 'node:path';
import { describe, it } from 'vitest';
import { ROOT, stowage } from '../support/run.ts';

interface Named {
  workload: string;
  rule?: string;
}

/** Runs a command in an example's folder, for its JSON. */
function inExample(name: string) {
  const json = async (command: string) => {
    const { stdout, stderr } = await stowage([...command.split(' '), '-o', 'json'], {
      cwd: join(ROOT, 'examples', name),
    });
    if (stderr !== '') throw new Error(stderr);
    return JSON.parse(stdout);
  };
  return {
    json,
    /** By `RULE KIND/NAME`. */
    async check(options: string) {
      const { findings } = await json(`check ${options}`);
      return Object.fromEntries(findings.map((finding: Named) => [`${finding.rule} ${finding.workload}`, finding]));
    },
    /** Each workload's nodes, one for each pod, with null for a Pending one. */
    async place(options: string) {
      const nodes: Record<string, (string | null)[]> = {};
      for (const { owner, node } of (await json(`place ${options}`)).pods)
        nodes[owner.split('/')[1]] = [...(nodes[owner.split('/')[1]] ?? []), node].sort();
      return nodes;
    },
    /** With `of`, the workloads by name. */
    async simulate(options: string) {
      const result = await json(`simulate ${options}`);
      const of = Object.fromEntries(result.workloads.map((each: Named) => [each.workload.split('/')[1], each]));
      return { ...result, of };
    },
  };
}

describe.concurrent('the example', () => {
  it('one-per-node hangs with required anti-affinity, and piles up with the preferred kind', async ({ expect }) => {
    const { check, simulate } = inExample('one-per-node');
    const stuck = (await check('-f web.yaml'))['rollout-stuck deployment/web'];
    expect(stuck).toMatchObject({ severity: 'error', runs: { failed: 8, of: 8 } });
    expect(stuck.fixes[0]).toMatchObject({ verified: true, cost: expect.stringContaining('1 of 2 serving') });
    expect(stuck.fixes.find(({ title }: { title: string }) => title.includes('matchLabelKeys'))).toMatchObject({
      verified: false,
      cost: expect.stringMatching(/all 2 serving.*over running pods it hangs/),
    });
    expect(await check('-f preferred.yaml --rule rollout-stuck')).toEqual({});
    expect((await simulate('-f preferred.yaml -f maintenance.yaml')).of.web.nodes).toEqual({ 'node-2': 2 });
  });

  it('spread-one-domain piles up until the key is the hostname', async ({ expect }) => {
    const { check, place } = inExample('spread-one-domain');
    expect(await place('-f .')).toEqual({ api: ['large', 'large', 'large'] });
    expect(await check('-f . --rule ineffective-constraint --fixes warnings')).toMatchObject({
      'ineffective-constraint deployment/api': {
        summary: expect.stringContaining('pool=general'),
        fixes: [{ verified: true }],
      },
    });
    expect(await place('-f cluster.yaml -f cure')).toEqual({ api: ['large', 'small-1', 'small-2'] });
    expect(await check('-f cluster.yaml -f cure')).toEqual({});
  });

  it('pods-together stays Pending until the label is on the templates', async ({ expect }) => {
    const { json, place } = inExample('pods-together');
    expect(await place('-f .')).toEqual({ web: [null], cache: [null] });
    expect((await json('explain deploy/web -f .')).hints).toEqual([
      expect.stringMatching(/No pod has the label group=shop.*deployment\/web.*pod template.*first pod/),
    ]);
    const { web, cache } = await place('-f cure');
    expect(web).toEqual([expect.any(String)]);
    expect(cache).toEqual(web);
  });

  it('where-will-they-land doubles up after a node dies, until a restart', async ({ expect }) => {
    const { json, place, simulate } = inExample('where-will-they-land');
    expect(await place('-f .')).toEqual({ api: ['large', 'medium', 'small'] });
    const { node, nodes } = await json('explain deploy/api -f .');
    expect(node).toBe('large');
    expect(nodes).toContainEqual(expect.objectContaining({ name: 'tiny', feasible: false }));
    expect((await simulate('-f .')).of.api).toMatchObject({ minReady: 2, nodes: { medium: 2, small: 1 } });
    expect((await simulate('-f . -f cure')).of.api.nodes).toEqual({ large: 1, medium: 1, small: 1 });
  });

  it("two-of-three-nodes gets the add-ons off the app's nodes, but not the DaemonSet", async ({ expect }) => {
    const { place } = inExample('two-of-three-nodes');
    expect((await place('-f .')).metrics).toEqual(['node-1']);
    expect(await place('-f . -f cure')).toEqual({
      shop: ['node-1', 'node-2'],
      ingress: ['node-3', 'node-3'],
      dashboard: ['node-3'],
      metrics: ['node-3'],
      logs: ['node-1', 'node-2', 'node-3'],
    });
  });

  it('dedicated-pool leaks both ways by hand, and neither way with the policy', async ({ expect }) => {
    const { check, simulate } = inExample('dedicated-pool');
    expect(Object.keys(await check('-f by-hand --rule placement-leak,unschedulable --fixes none'))).toEqual([
      'unschedulable deployment/reports',
      'placement-leak deployment/billing',
      'placement-leak deployment/toolbox',
    ]);
    expect((await simulate('-f .')).of.shop.nodes).toHaveProperty('acme-3');
    const { shop, billing, toolbox } = (await simulate('-f . -f cure -f by-hand/toolbox.yaml')).of;
    expect(Object.keys(billing.nodes)).toEqual(['acme-1', 'acme-2', 'acme-3']);
    expect(Object.keys({ ...shop.nodes, ...toolbox.nodes })).toEqual(['general-1', 'general-2']);
  });

  it('guard-critical-pod has no neighbours on the node that it moves to', async ({ expect }) => {
    const { simulate } = inExample('guard-critical-pod');
    expect((await simulate('-f .')).of).toMatchObject({
      matcher: { nodes: { 'node-3': 1 } },
      worker: { nodes: { 'node-3': 2 } },
    });
    const { matcher, worker } = (await simulate('-f . -f cure')).of;
    expect([matcher.nodes, worker.nodes]).toEqual([{ 'node-3': 1 }, { 'node-1': 3, 'node-2': 3 }]);
  });

  it('retry-elsewhere fails five times on one node, or once with the policy', async ({ expect }) => {
    const { check, simulate } = inExample('retry-elsewhere');
    expect(Object.keys(await check('-f .'))).toEqual(['job-retries-same-node job/train']);
    expect((await simulate('-f .')).of.train).toMatchObject({ condition: 'BackoffLimitExceeded', failed: 5 });
    expect(await check('-f . -f cure')).toEqual({});
    expect((await simulate('-f . -f cure')).of.train).toMatchObject({ condition: 'Complete', failed: 1 });
  });

  it('heavy-init restores on a large node, serves on a small one, and lets the large one go', async ({ expect }) => {
    const { json, place, simulate } = inExample('heavy-init');
    expect(await json('explain sts/search -f .')).toMatchObject({
      node: null,
      message: expect.stringContaining('2 Insufficient cpu'),
    });
    const byHand = await simulate('-f cluster.yaml -f day.yaml -f by-hand');
    expect(byHand.of.search.nodes).toEqual({ 'highcpu-1': 1 });
    const staged = await simulate('-f . -f cure');
    expect(staged.workloads).toMatchObject([
      { workload: 'statefulset/search', nodes: { 'serving-2': 1 } },
      { workload: expect.stringMatching(/^pod\/search-0-stage-/), succeeded: 1 },
    ]);
    expect(staged.objects.filter(({ kind }: { kind: string }) => kind === 'Node')).toHaveLength(2);
    expect(staged.cost).toBeLessThan(byHand.cost / 4);
    expect(await place('-f . -f cure')).toEqual({ search: ['serving-2'] });
  });

  it('knative-placement puts each Service on its kind of node, by flags or by policies', async ({ expect }) => {
    const { json, place, simulate } = inExample('knative-placement');
    expect(
      Object.values(await place('-f .'))
        .flat()
        .sort(),
    ).toEqual([null, ...Array(5).fill('on-demand-1')]);
    const flagged = '-f cluster.yaml -f flags/thumbnails.yaml -f flags';
    expect((await json(`explain ksvc/thumbnails ${flagged}/off.yaml`)).outcome).toBe('refused');
    expect(await place(`${flagged}/on.yaml`)).toEqual({ 'thumbnails-00001-deployment': ['spot-1'] });
    expect(await place('-f . -f cure')).toEqual({
      'thumbnails-00001-deployment': ['spot-1'],
      'checkout-00001-deployment': ['on-demand-1'],
      'classify-00001-deployment': [expect.stringMatching(/^t4-/)],
      'invoices-00001-deployment': ['windows-1'],
      'burst-00001-deployment': ['virtual-1'],
      'user-code-00001-deployment': ['sandbox-1'],
    });
    const { objects } = await simulate('-f . -f cure -f ../../test/examples/first-seconds.yaml');
    expect(objects).toContainEqual(
      expect.objectContaining({
        kind: 'Pod',
        metadata: expect.objectContaining({
          annotations: expect.objectContaining({ 'io.kubernetes.cri.untrusted-workload': 'true' }),
        }),
        spec: expect.objectContaining({ runtimeClassName: 'gvisor', nodeName: 'sandbox-1' }),
      }),
    );
  });

  it('namespace-default keeps pods on the pool, and refuses one that selects another', async ({ expect }) => {
    const { json, place } = inExample('namespace-default');
    expect((await place('-f .')).notebooks).toContain('general-1');
    expect(await place('-f . -f cure')).toEqual({
      notebooks: ['analytics-1', 'analytics-1', 'analytics-2', 'analytics-2'],
    });
    expect((await json('place -f . -f cure -f conflict')).refused).toMatchObject([{ workload: 'deployment/export' }]);
  });

  it('warm-gpu trades waiting for cost with each spare', async ({ expect }) => {
    const { simulate } = inExample('warm-gpu');
    const runs = [];
    for (const spares of ['', ' -f cure/one-spare.yaml', ' -f cure/two-spares.yaml']) {
      const { of, cost } = await simulate(`-f .${spares}`);
      runs.push([of.render.longestWaitSeconds, of.rush.longestWaitSeconds, Math.round(cost)]);
    }
    // Cluster Autoscaler lets a pod that wants a GPU wait for 30 s, acts at its next scan, and the node boots for 8 minutes.
    expect(runs).toEqual([
      [520, 520, 2],
      [0, 340, 5],
      [0, 0, 8],
    ]);
  });

  it('spot-spare covers one loss with a spare, and the loss of all only on demand', async ({ expect }) => {
    const { check, simulate } = inExample('spot-spare');
    const [alone, spare] = [
      await simulate('-f . --scenario one'),
      await simulate('-f . -f cure/spare.yaml --scenario one'),
    ];
    expect([alone.of.web.longestWaitSeconds, spare.of.web.longestWaitSeconds]).toEqual([190, 0]);
    expect(spare.cost / alone.cost).toBeCloseTo(4 / 3, 1);
    expect((await simulate('-f . -f cure/spare.yaml --scenario all')).of.web.downtimeSeconds).toBe(200);
    const onDemand = '-f . -f cure/web-base.yaml -f cure/ingress.yaml';
    expect(Object.keys(await check('-f . -f cure/web-base.yaml --rule spot-outage')).sort()).toEqual(
      ['ingress', 'web', 'web-base'].map((name) => `spot-outage deployment/${name}`),
    );
    expect(Object.keys(await check(`${onDemand} --rule spot-outage`))).toEqual(['spot-outage deployment/web']);
    expect((await simulate(`${onDemand} --scenario all`)).of).toMatchObject({
      ingress: { downtimeSeconds: 0 },
      'web-base': { downtimeSeconds: 0 },
    });
  });

  it('last-replica stays up with each cure, and keeps its node with three of them', async ({ expect }) => {
    const { check, simulate } = inExample('last-replica');
    expect(Object.keys(await check('-f . --rule scale-down-outage'))).toEqual(['scale-down-outage deployment/api']);
    expect(await check('-f . -f cure --rule scale-down-outage')).toEqual({});
    for (const [options, downtime, pods, nodeHours] of [
      ['-f .', 45, 1, 8],
      ['-f . -f cure', 0, 1, 8],
      ['-f . -f by-hand/nights.yaml --scenario two-replicas', 0, 2, 8],
      ['-f . -f by-hand/nights.yaml --scenario budget', 0, 1, 16],
      ['-f . -f by-hand/nights.yaml --scenario scale-down-disabled', 0, 1, 16],
      ['-f cluster.yaml -f night.yaml -f by-hand/safe-to-evict.yaml', 0, 1, 16],
    ] as const) {
      const { of, nodeHours: paid } = await simulate(options);
      expect([of.api.downtimeSeconds, of.api.ready, Math.round(paid)], options).toEqual([downtime, pods, nodeHours]);
    }
  });

  it('deployment-or-daemonset follows the load only as a Deployment', async ({ expect }) => {
    const { simulate } = inExample('deployment-or-daemonset');
    const [daemons, deployment] = [await simulate('-f . -f daemonset'), await simulate('-f . -f deployment')];
    expect(daemons).toMatchObject({ nodeHours: 6, of: { web: { created: 2, nodes: { 'node-1': 1, 'node-2': 1 } } } });
    expect(deployment.of.web).toMatchObject({ created: 15, ready: 2, nodes: { 'node-4': 2 } });
    expect(deployment.nodeHours).toBeCloseTo(8.5, 1);
  });

  it('faster-failover is down for six minutes, or for one and a half with the policy', async ({ expect }) => {
    const { simulate } = inExample('faster-failover');
    const downtime = async (options: string) => (await simulate(options)).of.api.downtimeSeconds;
    expect(await downtime('-f .')).toBe(54 + 300 + 10);
    expect(await downtime('-f . -f cure/control-plane.yaml')).toBe(24 + 30 + 10);
    expect(await downtime('-f . -f cure/policy.yaml')).toBe(54 + 30 + 10);
  });
});
