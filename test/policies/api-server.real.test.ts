import { afterAll, beforeAll, expect, test } from 'vitest';
import { policyWebhook } from '../../src/policies/index.ts';
import { FAILOVER_ANNOTATION, STAGE_LABEL } from '../../src/policies/marks.ts';
import { policyContextOf } from '../../src/simulator/operator.ts';
import { pathOf } from '../control-plane/api.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { describeReal } from '../control-plane/describe-real.ts';
import { eventually } from '../control-plane/processes.ts';
import { asList, HOST, nodes, patched, pod } from '../support/builders.ts';
import { cluster, database, headroom, namespace, play, policy, STAGE, stagingCluster } from './support.ts';

const gvisor = cluster('RuntimeClass', 'node.k8s.io/v1', 'gvisor', { handler: 'gvisor' });
const place = {
  failurePolicy: 'Fail',
  runtimeClassName: 'gvisor',
  nodeSelector: { pool: 'sandbox' },
  annotations: { 'io.kubernetes.cri.untrusted-workload': 'true', note: '" || true || "\\\n' },
  tolerations: [{ key: 'sandbox', operator: 'Exists' }],
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: HOST, whenUnsatisfiable: 'ScheduleAnyway' }],
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [
        { matchExpressions: [{ key: 'a', operator: 'Exists' }] },
        { matchExpressions: [{ key: 'b', operator: 'In', values: ['c'] }] },
      ],
    },
  },
};
const web = (name: string, patch = {}) => patched(pod('web'), patched({ metadata: { name } }, patch));
const asNew = (object: any) =>
  patched(object, { metadata: { uid: null, resourceVersion: null, ownerReferences: null }, status: null });

describeReal('what the policies write, on a real API server', () => {
  let plane: ControlPlane;
  const strict = play([...nodes(1), gvisor, policy('p', { place })]);
  const placed = (object: any) => (policyWebhook.admitPod(object, policyContextOf(strict.world)) as any).object;
  const tryToCreate = (object: any) => plane.api.create(object, '?dryRun=All');
  const apply = (objects: object[], ...flags: string[]) =>
    plane.kubectl(['create', '-f', '-', ...flags], asList(objects));

  beforeAll(async () => {
    plane = await ControlPlane.start();
    await plane.api.create(gvisor);
    await plane.api.create(web('older', { metadata: { finalizers: ['example.com/hold'] } }));
    await plane.kubectl(['create', 'role', 'tenant', '--verb=create', '--resource=pods']);
    await plane.kubectl(['create', 'rolebinding', 'tenant', '--role=tenant', '--user=tenant']);
    const rules = [...strict.all('ValidatingAdmissionPolicy'), ...strict.all('ValidatingAdmissionPolicyBinding')];
    expect(await apply(rules.map(asNew))).toMatchObject({ stderr: '' });
    await eventually('the admission policy', () =>
      expect(tryToCreate(web('probe')))
        .rejects.toThrow('403')
        .then(() => true),
    );
  });
  afterAll(() => plane?.stop());

  test('Fail admits a placed pod, other pods, and those of the protected namespaces', async () => {
    for (const object of [placed(web('placed')), pod('api'), web('system', { metadata: { namespace: 'kube-system' } })])
      await expect(tryToCreate(object)).resolves.toMatchObject({ kind: 'Pod' });
  });

  test.each([
    { spec: { runtimeClassName: null } },
    { spec: { nodeSelector: { pool: 'other' } } },
    { spec: { tolerations: null } },
    { spec: { affinity: null } },
    { spec: { topologySpreadConstraints: null } },
    { metadata: { annotations: { note: 'other' } } },
  ])('Fail refuses a pod that is placed but for %j', async (patch) => {
    await expect(tryToCreate(patched(placed(web('partly')), patch))).rejects.toThrow('PlacementPolicy p');
  });

  test('Fail refuses a label that is added later, but lets an older pod shed its finalizer', async () => {
    const api = await plane.api.create(pod('api'));
    await expect(plane.api.patch(api, { metadata: { labels: { app: 'web' } } })).rejects.toThrow('403');
    expect(
      (await plane.api.patch(web('older'), { metadata: { finalizers: null } })).metadata.finalizers,
    ).toBeUndefined();
  });

  test.each([
    ['a stage pod', web('stage', { metadata: { labels: { [STAGE_LABEL]: 'x' } } })],
    [
      "a DaemonSet's pod",
      patched(placed(web('daemon')), {
        metadata: {
          ownerReferences: [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'x', uid: 'x', controller: true }],
        },
        spec: { nodeSelector: null },
      }),
    ],
  ])('Fail exempts %s from its controller, and not from a tenant', async (_, object) => {
    await expect(tryToCreate(object)).resolves.toMatchObject({ kind: 'Pod' });
    expect((await apply([object], '--as=tenant', '--dry-run=server')).stderr).toContain('PlacementPolicy p');
  });

  test('a gated pod and its stage pod are valid', async () => {
    const pods = play([...stagingCluster(), policy('p', { stageInit: STAGE }, 'db'), database()], { until: '1s' }).all(
      'Pod',
    );
    expect(pods).toHaveLength(2);
    for (const object of pods) await expect(tryToCreate(asNew(object))).resolves.toMatchObject({ kind: 'Pod' });
  });

  test('placeholders meet the restricted Pod Security Standard', async () => {
    const run = play([...nodes(1), headroom('h', { nodes: 1 })]);
    await plane.api.create(
      namespace('stowage-system', { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } }),
    );
    for (const kind of ['PriorityClass', 'Deployment'])
      await plane.api.create(asNew(run.get(kind, 'stowage-headroom-h')));
    await eventually('the placeholder to be admitted', () => tryToCreate(asNew(run.all('Pod')[0])));
  });

  test('failover may retime a pod that exists, and time it back', async () => {
    const context = policyContextOf(play([...nodes(1), policy('p', { failover: {} }, 'tolerant')]).world);
    const tolerations = [{ operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 600 }];
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'x', uid: 'x', controller: true }];
    const created = await plane.api.create(pod('tolerant', { tolerations }, { metadata: { ownerReferences } }));
    const retimed = await plane.api.call(
      'PUT',
      pathOf(created),
      (policyWebhook.admitPod(created, context) as any).object,
    );
    expect(retimed.spec.tolerations.map(({ tolerationSeconds }: any) => tolerationSeconds)).toEqual([30, 30, 600]);
    const restored = await plane.api.call('PUT', pathOf(created), placed(retimed));
    expect(restored.spec.tolerations.map(({ tolerationSeconds }: any) => tolerationSeconds)).toEqual([600, 600, 600]);
    expect(restored.metadata.annotations?.[FAILOVER_ANNOTATION]).toBeUndefined();
  });
});
