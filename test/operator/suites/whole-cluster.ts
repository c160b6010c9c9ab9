import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { eventually } from '../../control-plane/processes.ts';
import { apart, daemonSet, deployment, pod } from '../../support/builders.ts';
import { conditionOf, HOME, inNamespace, policyFor } from '../installation.ts';
import { Replica } from '../replica.ts';
import { database } from '../workloads.ts';
import { cluster } from './shared.ts';

/** Cases of doing no harm that need every node of the cluster, or the operator gone. */
export function wholeCluster() {
  let operator: Replica;

  beforeAll(async () => {
    operator = await Replica.start(cluster.plane, cluster.kubeconfig);
  });
  afterEach(() => cluster.clear());
  afterAll(() => operator?.stop());

  test('guardNode leaves a node open, lets in what fits nowhere else, and costs a DaemonSet no pod', async () => {
    await cluster.createSite('three', {}, {}, {});
    const logs = inNamespace('three', daemonSet('logs'));
    await cluster.apply(logs, inNamespace('three', deployment('critical', 3, apart('critical'))));
    await cluster.serving('three', 'critical', 3);
    const older = await cluster.serving('three', 'logs', 3);
    await cluster.enforce(policyFor('three', { podSelector: { matchLabels: { app: 'critical' } }, guardNode: {} }));
    await cluster.noted('three', 'LastOpenNode', 'node/three-3');
    const taintCounts = async () =>
      (await Promise.all([1, 2, 3].map((i) => cluster.ourTaints(`three-${i}`)))).map(({ length }) => length);
    await eventually('two taints', async () => (await taintCounts()).join() === '1,1,0');

    await cluster.apply(inNamespace('kube-system', deployment('coredns', 2, apart('coredns'))));
    await cluster.serving('kube-system', 'coredns', 2);

    await cluster.api.patch(logs, {
      spec: { template: { spec: { containers: [{ name: 'main', image: 'logs:2' }] } } },
    });
    await Promise.all(older.map((old) => cluster.gone(old)));
    const newer = await cluster.serving('three', 'logs', 3);
    expect(newer.map(({ spec }) => `${spec.nodeName} ${spec.containers[0].image}`).sort()).toEqual(
      [1, 2, 3].map((i) => `three-${i} logs:2`),
    );
    expect(new Set(newer.map(({ metadata }) => metadata.labels['controller-revision-hash'])).size).toBe(1);
    expect(await taintCounts()).toEqual([1, 1, 0]);

    // The operator's own pods get past its taints without its help.
    await cluster.kubectl(['cordon', 'three-3']);
    const { spec } = (await cluster.api.get('Deployment', 'stowage', HOME)).spec.template;
    await operator.stop('SIGKILL');
    await cluster.api.create({ ...inNamespace(HOME, pod('successor')), spec });
    await cluster.serving(HOME, 'successor');
    await operator.restart();
  });

  test('while it is down its policies say so and sandboxes and strict pools refuse pods; afterwards it stages what it missed', async () => {
    const here = await cluster.createSite(
      'missed',
      { zone: 'a' },
      { zone: 'a', cpu: '32', labels: { site: 'missed-big' } },
    );
    await Promise.all(['sandbox', 'strict'].map((name) => cluster.createNamespace(name)));
    await cluster.apply(policyFor('sandbox', { place: { runtimeClassName: 'runsc' } }));
    await Promise.all([
      cluster.enforce(
        policyFor('strict', { dedicatedNodes: { nodeSelector: { pool: 'strict' }, failurePolicy: 'Fail' } }),
      ),
      cluster.enforce(
        policyFor('missed', { stageInit: { containers: ['restore'], nodeSelector: { site: 'missed-big' } } }),
      ),
    ]);
    const readiness = async (name: string) =>
      conditionOf(await cluster.api.get('PlacementPolicy', name), 'Ready').reason;
    expect(await readiness('sandbox')).toBe('MissingClass');
    await expect(cluster.admitted('sandbox')).rejects.toThrow(/RuntimeClass "runsc" not found/);
    await cluster.apply({
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      metadata: { name: 'runsc' },
      handler: 'runsc',
    });
    await eventually('the sandbox', async () => (await readiness('sandbox')) === 'Enforcing');
    expect((await cluster.admitted('sandbox')).spec.runtimeClassName).toBe('runsc');
    expect((await cluster.admitted('strict')).spec.nodeSelector).toEqual({ pool: 'strict' });
    await cluster.apply(inNamespace('strict', pod('waiting')), inNamespace('strict', deployment('web')));
    await eventually('the metric', async () => (await operator.metric('stowage_stranded_pods{policy="strict"}')) === 2);
    expect(await cluster.kubectl(['get', 'ppol', 'strict'])).toMatch(
      /STRANDED .* OPERATOR SEEN +AGE\nstrict +Enforce +True +2 +2 .* \d+s +\d+s\n/,
    );

    expect(await operator.stop()).toBe(0);
    expect(await readiness('missed')).toBe('NoOperator');
    for (const name of ['sandbox', 'strict'])
      await expect(cluster.admitted(name)).rejects.toThrow(/ValidatingAdmissionPolicy/);
    await cluster.apply(database('missed', here));
    await eventually('the whole pod to be refused', () =>
      cluster.pods('missed').some((made) => made.spec.initContainers && conditionOf(made, 'PodScheduled')),
    );
    await operator.restart();
    await cluster.serving('missed', 'db');
    expect(await readiness('missed')).toBe('Enforcing');
  });
}
