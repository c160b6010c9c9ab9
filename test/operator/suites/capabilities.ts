import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually } from '../../control-plane/processes.ts';
import { budget, deployment, job, ours, patched, pod, ZONE } from '../../support/builders.ts';
import { conditionOf, HOME, inNamespace, policyFor } from '../installation.ts';
import { Replica } from '../replica.ts';
import { database, marksOn, website } from '../workloads.ts';
import { doingNoHarm } from './no-harm.ts';
import { cluster } from './shared.ts';

const DRAIN = ['drain', '--ignore-daemonsets', '--timeout=120s'];

export function capabilities() {
  let operator: Replica;

  beforeAll(async () => {
    operator = await Replica.start(cluster.plane, cluster.kubeconfig);
  });

  afterAll(async () => {
    await operator?.stop();
    await cluster.clear();
  });

  // Each test has a namespace and nodes of its own.
  describe.concurrent('side by side', () => {
    test('failover moves a pod off a dead node within seconds of its being noticed, and spares a bare pod, one that tolerates it and its neighbour', async () => {
      const here = await cluster.createSite('failover', {});
      await cluster.apply(...['quick', 'plain'].map((app) => inNamespace('failover', deployment(app, 1, here))));
      const tolerations = [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute' }];
      await cluster.apply(
        inNamespace('failover', pod('bare', here)),
        inNamespace('failover', deployment('staying', 1, { ...here, tolerations })),
      );
      await Promise.all(['quick', 'plain', 'bare', 'staying'].map((app) => cluster.serving('failover', app)));
      const podSelector = { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['plain'] }] };
      await cluster.enforce(policyFor('failover', { podSelector, failover: { tolerationSeconds: 1 } }));
      await cluster.addNode('failover', 2);
      cluster.standIns.fail('failover-1');
      const [moved] = await cluster.serving('failover', 'quick');
      expect(moved.spec.nodeName).toBe('failover-2');
      const spared = cluster.pods('failover').filter(({ metadata }) => metadata.labels.app !== 'quick');
      expect(spared.map(({ metadata }) => metadata.deletionTimestamp)).toEqual(Array(3).fill(undefined));
      cluster.standIns.recover('failover-1');
      for (const app of ['bare', 'staying'])
        expect((await cluster.serving('failover', app))[0].spec.nodeName).toBe('failover-1');
    });

    doingNoHarm();

    test('place injects every field, and built-in admission accepts the result', async () => {
      await cluster.createSite('place', { zone: 'a' }, { zone: 'a', labels: { sandbox: 'yes' } });
      await cluster.apply(
        { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'urgent' }, value: 1000 },
        {
          apiVersion: 'node.k8s.io/v1',
          kind: 'RuntimeClass',
          metadata: { name: 'gvisor' },
          handler: 'runsc',
          overhead: { podFixed: { cpu: '50m' } },
        },
      );
      const matchExpressions = [{ key: 'sandbox', operator: 'Exists' }];
      const place = {
        nodeSelector: { site: 'place' },
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
        tolerations: [{ key: 'sandbox', operator: 'Exists' }],
        topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'ScheduleAnyway' }],
        runtimeClassName: 'gvisor',
        priorityClassName: 'urgent',
        annotations: { 'example.com/untrusted': 'true' },
      };
      await cluster.enforce(policyFor('place', { place }));
      await cluster.apply(inNamespace('place', deployment('function')));
      const [placed] = await cluster.serving('place', 'function');
      expect(placed.metadata.annotations).toMatchObject(place.annotations);
      expect(placed.spec).toMatchObject({ nodeName: 'place-2', priority: 1000, overhead: { cpu: '50m' } });
      expect(placed.spec.tolerations).toContainEqual(place.tolerations[0]);
      expect(placed.spec.topologySpreadConstraints).toMatchObject(place.topologySpreadConstraints);
      await eventually('the columns', async () =>
        /MODE +READY +MATCHED.*\nplace +Enforce +True +1 /.test(await cluster.kubectl(['get', 'ppol', 'place'])),
      );
    });

    test("a namespace's node-selector annotation is honoured, even by a pod made in the same breath", async () => {
      const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': 'team=blue' };
      await cluster.createNamespace('blue', {}, annotations);
      expect((await cluster.admitted('blue')).spec.nodeSelector).toEqual({ team: 'blue' });
    });

    test('dedicatedNodes taints the pool and later nodes, and moves others out as their budget allows', async () => {
      const here = await cluster.createSite('pool', { labels: { pool: 'big' } });
      const held = inNamespace('pool', budget('other', { minAvailable: 2 }));
      await cluster.apply(inNamespace('pool', deployment('other', 2, here)), held);
      const others = await cluster.serving('pool', 'other', 2);
      await cluster.addNode('pool', 2);
      const dedicatedNodes = { nodeSelector: { pool: 'big' }, evictOthers: true };
      await cluster.enforce(policyFor('pool', { podSelector: { matchLabels: { app: 'chosen' } }, dedicatedNodes }));
      await cluster.apply(inNamespace('pool', deployment('chosen')));
      expect((await cluster.serving('pool', 'chosen'))[0].spec.nodeName).toBe('pool-1');
      await cluster.addNode('pool', 3, { labels: { pool: 'big' } });
      await eventually('the later node to be tainted', async () => (await cluster.ourTaints('pool-3')).length === 1);

      await eventually('a refused eviction', () =>
        operator.metric('stowage_writes_total{verb="evict",kind="Pod",code="429"'),
      );
      expect(await cluster.serving('pool', 'other', 2)).toEqual(others);
      await cluster.api.delete(held);
      await eventually('the move', async () =>
        (await cluster.serving('pool', 'other', 2)).every(({ spec }) => spec.nodeName === 'pool-2'),
      );

      await cluster.kubectl(['taint', 'node', 'pool-1', 'theirs=yes:NoSchedule']);
      await cluster.kubectl(['delete', 'placementpolicy', 'pool']);
      await eventually('the taint to go', async () => (await cluster.ourTaints('pool-1')).length === 0);
      const node = await cluster.api.get('Node', 'pool-1');
      expect([node.spec.taints.map(({ key }) => key), marksOn(node)]).toEqual([['theirs'], []]);
    });

    test('guardNode closes the node that the pod is on, and follows it to the next', async () => {
      const here = await cluster.createSite('guard', {}, {});
      await cluster.enforce(policyFor('guard', { podSelector: { matchLabels: { app: 'critical' } }, guardNode: {} }));
      await cluster.apply(inNamespace('guard', deployment('critical', 1, here)));
      const first = (await cluster.serving('guard', 'critical'))[0].spec.nodeName;
      const second = first === 'guard-1' ? 'guard-2' : 'guard-1';
      await eventually('the taint', async () => (await cluster.ourTaints(first)).length === 1);
      await cluster.apply(inNamespace('guard', deployment('noisy', 4, here)));
      expect((await cluster.serving('guard', 'noisy', 4)).map(({ spec }) => spec.nodeName)).not.toContain(first);
      await cluster.kubectl([...DRAIN, first]);
      await eventually('the taint to follow', async () => (await cluster.ourTaints(second)).length === 1);
      await eventually('the first node to open', async () => (await cluster.ourTaints(first)).length === 0);
    });

    test("retryElsewhere keeps a Job's next attempt off the kind of hardware that it failed on", async () => {
      const old = { labels: { cpu: 'old' } };
      const here = await cluster.createSite('retry', old, old, { labels: { cpu: 'new' } });
      cluster.behaviours.unshift({
        image: 'solve:1',
        startup: '0s',
        runFor: '1s',
        failsOn: { matchLabels: old.labels },
      });
      const preference = { matchExpressions: [{ key: 'cpu', operator: 'In', values: ['old'] }] };
      const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
      await cluster.enforce(policyFor('retry', { retryElsewhere: { topologyKey: 'cpu' } }));
      await cluster.apply(
        inNamespace('retry', job('solve', { backoffLimit: 1 }, { ...here, affinity: { nodeAffinity } })),
      );
      await cluster.kubectl(['wait', '-n', 'retry', 'job/solve', '--for=condition=Complete', '--timeout=120s']);
      expect((await cluster.api.get('Job', 'solve', 'retry')).status).toMatchObject({ failed: 1, succeeded: 1 });
      expect(await cluster.eventReasons('retry')).toContain('RetryElsewhere');
    });

    test('stageInit runs the init container on the big pool, in the zone where the main pod can follow', async () => {
      const [small, big] = [{ labels: { size: 'small' } }, { cpu: '32', labels: { size: 'big' } }];
      await cluster.createSite(
        'stage',
        { ...small, zone: 'b' },
        { ...big, cpu: '64', zone: 'a' },
        { ...big, zone: 'b' },
      );
      await cluster.enforce(policyFor('stage', { stageInit: { containers: ['restore'], nodeSelector: big.labels } }));
      const db = database('stage', { nodeSelector: small.labels });
      await cluster.apply(db);
      const stage = await eventually('a stage pod', () =>
        cluster.pods('stage').find(({ metadata, spec }) => metadata.name !== 'db-0' && spec.nodeName),
      );
      expect(stage.spec.nodeName).toBe('stage-3');
      expect(stage.metadata.labels.app).toBeUndefined();
      const [{ command, env }] = db.spec.template.spec.initContainers;
      const run = [...(stage.spec.initContainers ?? []), ...stage.spec.containers];
      expect(run.find(({ name }) => name === 'restore')).toMatchObject({ command, env });
      const [main] = await cluster.serving('stage', 'db');
      expect([main.spec.nodeName, main.spec.initContainers]).toEqual(['stage-1', undefined]);
      expect(await cluster.api.list('PersistentVolumeClaim', 'stage')).toHaveLength(1);
    });

    async function drainWebsite(namespace: string, policy?: object) {
      const here = await cluster.createSite(namespace, {}, {});
      cluster.behaviours.unshift({ image: 'web:1', startup: '3s', shutdown: '0s' });
      await cluster.apply(...website(namespace, here));
      if (policy) await cluster.enforce(policyFor(namespace, policy));
      const [old] = await cluster.serving(namespace, 'web');
      const endpoints = await cluster.watchEndpoints(namespace);
      await cluster.kubectl([...DRAIN, old.spec.nodeName, '--dry-run=server']);
      expect(cluster.pods(namespace).map(marksOn)).toEqual([[]]);
      const { stderr } = await cluster.plane.kubectl([...DRAIN, old.spec.nodeName]);
      const [moved] = await cluster.serving(namespace, 'web');
      await eventually('the endpoints to settle', () => endpoints.counts.length > 1 && endpoints.counts.at(-1) === 1);
      endpoints.stop();
      expect(moved.spec.nodeName).not.toBe(old.spec.nodeName);
      return { fewestEndpoints: Math.min(...endpoints.counts), stderr };
    }

    test('a plain kubectl drain of a single replica leaves it without a ready endpoint', async () => {
      expect((await drainWebsite('plain')).fewestEndpoints).toBe(0);
    });

    test('with startBeforeEvict it has one at every moment, and the Deployment is not written to', async () => {
      const { fewestEndpoints, stderr } = await drainWebsite('held', { startBeforeEvict: {} });
      expect(fewestEndpoints).toBe(1);
      expect(stderr).toContain('will retry');
      const { metadata } = await cluster.api.get('Deployment', 'web', 'held');
      expect([metadata.generation, metadata.managedFields.some(({ manager }) => manager === 'stowage')]).toEqual([
        1,
        false,
      ]);
      expect(cluster.pods('held').map(marksOn)).toEqual([[]]);
    });

    test('startBeforeEvict says so when the replacement can run nowhere', async () => {
      await cluster.apply(...website('stuck', await cluster.createSite('stuck', {})));
      await cluster.enforce(policyFor('stuck', { startBeforeEvict: { onTimeout: 'Wait' } }));
      const [old] = await cluster.serving('stuck', 'web');
      await cluster.kubectl(['cordon', 'stuck-1']);
      await expect(cluster.evict(old)).rejects.toThrow(/^429: .*nodes are available/);
    });

    test('Headroom holds a node that a real pod takes at once, and then asks for the next', async () => {
      const here = await cluster.createSite('spare', {});
      await cluster.enforce(ours('Headroom', 'warm', { ...here, nodes: 1 }));
      expect(await cluster.kubectl(['get', 'headroom'])).toMatch(/WANTED +SPARE.*\nwarm +Enforce +True +1 +1 /);
      await cluster.apply(inNamespace('spare', pod('real', { ...here, cpu: '2' })));
      await cluster.serving('spare', 'real');
      await eventually('a Pending placeholder', () => cluster.pods(HOME).some(({ spec }) => !spec.nodeName));
      await cluster.addNode('spare', 2);
      await eventually('it to land', () => cluster.pods(HOME).some(({ spec }) => spec.nodeName === 'spare-2'));
      await cluster.kubectl(['delete', 'headroom', 'warm']);
      await eventually('the placeholders to go', () => cluster.pods(HOME).length === 0);
    });

    test('Audit reports and changes nothing', async () => {
      const here = await cluster.createSite('audit', {});
      await cluster.apply(inNamespace('audit', pod('watched', here)));
      await cluster.serving('audit', 'watched');
      await cluster.apply(policyFor('audit', { mode: 'Audit', dedicatedNodes: here, guardNode: {}, failover: {} }));
      const status = await eventually(
        'a status',
        async () => (await cluster.api.get('PlacementPolicy', 'audit')).status,
      );
      expect(JSON.stringify(status.capabilities)).toContain('Would taint');
      expect((await cluster.admitted('audit')).spec.nodeSelector).toBeUndefined();
      expect([await cluster.ourTaints('audit-1'), cluster.pods('audit').flatMap(marksOn)]).toEqual([[], []]);
    });

    test('of two policies that disagree the first by name wins, and the other shows the conflict', async () => {
      await cluster.createNamespace('overlap');
      const choose = (disk: string) => policyFor('overlap', { place: { nodeSelector: { disk } } }, `overlap-${disk}`);
      await cluster.enforce(choose('ssd'));
      await cluster.enforce(choose('hdd'));
      expect((await cluster.api.create(inNamespace('overlap', pod('torn')))).spec.nodeSelector).toEqual({
        disk: 'hdd',
      });
      await eventually('the conflict', async () => {
        const conflict = conditionOf(await cluster.api.get('PlacementPolicy', 'overlap-ssd'), 'Conflict');
        return conflict.status === 'True' && conflict.message.includes('overlap-hdd');
      });
    });

    test('kube-system is left alone until a policy names it', async () => {
      const place = { annotations: { touched: 'yes' } };
      const probe = patched(pod('probe'), { metadata: { labels: { everywhere: 'yes' } } });
      const podSelector = { matchLabels: { everywhere: 'yes' } };
      const isTouched = async (namespace: string) => (await cluster.admitted(namespace, probe)).metadata.annotations;
      await cluster.enforce(ours('PlacementPolicy', 'everywhere', { podSelector, place }));
      expect([await isTouched('default'), await isTouched('kube-system')]).toEqual([place.annotations, undefined]);
      await cluster.enforce(policyFor('kube-system', { podSelector, place }));
      await eventually('kube-system to count', () => isTouched('kube-system'));
    });

    test("a tenant's copy of the operator's marks gains it no taint, no pool and no pod", async () => {
      const here = await cluster.createSite('tenant', {}, { labels: { pool: 'vault' } });
      const podSelector = { matchLabels: { app: 'vault' } };
      const pool = { nodeSelector: { pool: 'vault' } };
      await cluster.createNamespace('vault');
      await cluster.enforce(policyFor('vault', { podSelector, dedicatedNodes: pool, guardNode: {} }));
      const privileged = { name: 'restore', image: 'shell:1', securityContext: { privileged: true } };
      const metadata = {
        namespace: 'tenant',
        labels: { app: 'vault', 'stowage.dev/policy': 'vault' },
        annotations: {
          'stowage.dev/guard': '',
          'stowage.dev/dedicated': 'vault',
          'stowage.dev/stage-init': JSON.stringify({ policy: 'stage', containers: [privileged], ...pool }),
        },
      };
      await cluster.apply(
        pod('marked', here, { metadata }),
        pod('tolerant', { ...pool, tolerations: [{ operator: 'Exists' }] }, { metadata }),
        pod('gated', { ...here, schedulingGates: [{ name: 'stowage.dev/stage-init' }] }, { metadata }),
      );
      await eventually('the tolerant pod to be turned away', async () => {
        return (
          conditionOf(await cluster.api.get('Pod', 'tolerant', 'tenant'), 'PodScheduled')?.reason === 'Unschedulable'
        );
      });
      const stage = patched(pod('stage', pool, { metadata }), {
        metadata: { labels: { 'stowage.dev/stage-of': 'gated' } },
      });
      await expect(cluster.apply(stage)).rejects.toThrow(/denied the request/);
      await eventually('the marked pod to run, and the gate to be dealt with', () => {
        const pods = cluster.pods('tenant');
        return pods.some(({ status }) => status.phase === 'Running') && pods.every(({ spec }) => !spec.schedulingGates);
      });
      expect(JSON.stringify(cluster.pods('tenant').map(({ spec }) => spec))).not.toMatch(/privileged|tenant-2/);
      expect(await cluster.ourTaints('tenant-1')).toEqual([]);
    });
  });

  test('all that took no right that the chart withholds, and met no fault', () => {
    expect(operator.logs().filter(({ level, code }) => level === 'error' || code >= 400)).toEqual([]);
  });
}
