import { describe, expect, test } from 'vitest';
import { STAGE_GATE, STAGE_LABEL } from '../../src/policies/marks.ts';
import { apart, deployment, node, patched, pod, ZONE } from '../support/builders.ts';
import { cluster, DATA, DISK, database, marksIn, play, policy, RESTORE, STAGE, stagingCluster } from './support.ts';

const staging = (more = {}) => policy('p', { stageInit: { ...STAGE, ...more } }, 'db');
const staged = (objects: object[], spec = {}) => play([...stagingCluster(), ...objects], spec);
const stagesIn = (run: ReturnType<typeof play>) =>
  run.all('Pod').filter(({ metadata }) => metadata.labels?.[STAGE_LABEL]);
const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: DISK };
const asDeployment = (volume: object, type: string) =>
  deployment(
    'db',
    1,
    { ...database().spec.template.spec, volumes: [{ name: 'data', ...volume }] },
    { spec: { strategy: { type } } },
  );
const FAILING = { pods: [{ image: 'restore:1', runFor: '5s', failsOn: {} }] };

describe('stageInit', () => {
  test('runs the init container on the big pool, in a zone where the main pod can follow', () => {
    expect(staged([database()]).workload('db').pending).toBe(1);
    const run = staged([staging(), database()]);
    expect(run.workload('db').nodes).toEqual({ small: 1 });
    expect(stagesIn(run)).toMatchObject([{ spec: { nodeName: 'big-b' }, status: { phase: 'Succeeded' } }]);
    expect(Object.keys(stagesIn(run)[0].metadata.labels)).toEqual([STAGE_LABEL]);
    expect(run.status('p')).toMatchObject({
      declined: 0,
      capabilities: [{ summary: '1 pod staged, 0 waiting for a stage.' }],
    });
  });

  test('with no node for the main pod it waits for a list of zones', () => {
    const objects = [...stagingCluster().slice(1), database()];
    expect(play([...objects, staging()]).notes('p')).toEqual(['NoZone default/statefulset/db']);
    expect(stagesIn(play([...objects, staging({ zones: ['b'] })]))[0].spec.nodeName).toBe('big-b');
  });

  test('a Recreate Deployment is staged again at each rollout', () => {
    const db = asDeployment({ persistentVolumeClaim: { claimName: 'data' } }, 'Recreate');
    const run = staged([staging(), claim, db], { steps: [{ at: '2m', restart: 'deployment/db' }] });
    expect([run.workload('db').ready, run.events('Staged').length, stagesIn(run).length]).toEqual([1, 2, 1]);
  });

  test("an ephemeral volume is the main pod's, not a copy", () => {
    const run = staged([
      staging(),
      asDeployment({ ephemeral: { volumeClaimTemplate: { spec: DISK } } }, 'RollingUpdate'),
    ]);
    expect(run.workload('db').ready).toBe(1);
    expect(run.all('PersistentVolumeClaim')).toHaveLength(1);
  });

  test("a sidecar that comes first runs in both pods, and the stage sees the main pod's name", () => {
    const env = [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }];
    const initContainers = [
      { name: 'proxy', image: 'proxy', restartPolicy: 'Always' },
      { ...RESTORE, env },
      { name: 'after', image: 'after' },
    ];
    const run = staged([staging(), database({ initContainers })]);
    expect(stagesIn(run)[0].spec).toMatchObject({
      initContainers: [{ name: 'proxy' }],
      containers: [{ env: [{ value: 'db-0' }] }],
    });
    expect(run.pods('db')[0].spec.initContainers).toMatchObject([{ name: 'proxy' }, { name: 'after' }]);
  });

  test("the namespace's placement policy reaches the main pod's nodes, and only the stage's sandbox", () => {
    const gvisor = cluster('RuntimeClass', 'node.k8s.io/v1', 'gvisor', { handler: 'gvisor' });
    const place = { nodeSelector: { 'kubernetes.io/hostname': 'small' }, runtimeClassName: 'gvisor' };
    const run = staged([staging(), gvisor, policy('all', { namespaceSelector: {}, place }, null), database()]);
    expect(stagesIn(run)[0].spec).toMatchObject({ nodeName: 'big-b', runtimeClassName: 'gvisor' });
    expect(run.workload('db').ready).toBe(1);
  });

  test('a failed stage is tried again with growing pauses, and never opens the gate', () => {
    const run = staged([staging(), database()], FAILING);
    expect(run.events('Staging').map(({ at }) => at)).toEqual([0, 25, 60, 115, 210]);
    expect(run.pods('db')[0].spec.schedulingGates).toEqual([{ name: STAGE_GATE }]);
    expect(run.notes('p')).toEqual(['StageFailed default/statefulset/db']);
    expect(stagesIn(run)).toHaveLength(1);
  });

  test('mending the template frees a StatefulSet whose stage fails', () => {
    const mended = database({ initContainers: [{ ...RESTORE, image: 'restore:2' }] });
    expect(
      staged([staging(), database()], { ...FAILING, steps: [{ at: '1m', apply: mended }] }).workload('db').ready,
    ).toBe(1);
  });

  test('a stage that is stopped and exits with 0 has not succeeded', () => {
    const run = staged([staging(), database()], { until: '30s' });
    const [stage] = stagesIn(run);
    const stopping = (run.world.write({ verb: 'delete', object: stage }) as any).object;
    run.world.write({ verb: 'updateStatus', object: { ...stopping, status: { phase: 'Succeeded' } } });
    run.world.reconcile();
    expect(run.world.view.get('Pod', 'default/db-0')?.spec.schedulingGates).toEqual([{ name: STAGE_GATE }]);
  });

  test('two stages never run on one disk', () => {
    const pods = [{ image: 'restore:1', shutdown: '25s' }];
    const run = staged([staging(), database()], { pods, steps: [{ at: '30s', delete: 'pod/db-0' }] });
    expect(run.events('Staging').map(({ at }) => at)).toEqual([0, 55]);
    expect(run.workload('db').ready).toBe(1);
  });

  test('a quota that refuses the stage is reported', () => {
    const quota = {
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'q' },
      spec: { hard: { 'requests.cpu': 16 } },
    };
    expect(staged([staging(), quota, database()]).status('p').notes).toMatchObject([
      { reason: 'StageNotCreated', message: expect.stringContaining('exceeded quota') },
    ]);
  });

  test('a pod that was made without its stage, and is Pending, is made again', () => {
    const run = staged([database()], { steps: [{ at: '1m', apply: staging() }] });
    expect(run.workload('db')).toMatchObject({ nodes: { small: 1 }, created: 2 });
  });

  test('a pod that fits whole runs whole, where the quota would not hold its stage beside it', () => {
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'q' }, spec: { hard: { pods: 1 } } };
    const run = staged([node('roomy', { cpu: '32', zone: 'b' }), staging(), quota, database()]);
    expect([run.workload('db').nodes, run.notes('p')]).toEqual([{ roomy: 1 }, ['Quota default/statefulset/db']]);
  });

  test('replicas that keep apart by zone, and are staged at the same time, get their disks in different zones', () => {
    const db = database(apart('db', ZONE), { replicas: 2, podManagementPolicy: 'Parallel' });
    const run = staged([node('small-a', { zone: 'a' }), staging(), db]);
    expect(run.workload('db').nodes).toEqual({ small: 1, 'small-a': 1 });
  });

  test('a Pending stage follows a corrected selector', () => {
    const objects = [staging({ nodeSelector: { pool: 'bgi' } }), database()];
    expect(staged(objects).status('p').strandedPods).toEqual(['default/db-0']);
    expect(staged(objects, { steps: [{ at: '1m', apply: staging() }] }).workload('db').ready).toBe(1);
  });

  test('deleting the policy has a waiting pod made again whole, and leaves a running one alone', () => {
    const deletedAt = (at: string) => staged([staging(), database()], { steps: [{ at, delete: 'placementpolicy/p' }] });
    const [early, late] = [deletedAt('30s'), deletedAt('3m')];
    expect(early.pods('db')[0].spec.initContainers).toMatchObject([{ name: 'restore' }]);
    expect(late.workload('db')).toMatchObject({ ready: 1, downtimeSeconds: 0 });
    expect(marksIn([...early.objects, ...late.objects])).toEqual([]);
  });
});

describe('declines', () => {
  const scratch = { name: 'scratch', mountPath: '/scratch' };
  const sharingScratch = {
    volumes: [{ name: 'scratch', emptyDir: {} }],
    initContainers: [{ ...RESTORE, volumeMounts: [...DATA, scratch] }],
    containers: [{ name: 'main', image: 'db', volumeMounts: [scratch] }],
  };
  const local = patched(stagingCluster()[3], { metadata: { name: 'local' }, provisioner: 'rancher.io/local-path' });
  const onLocal = {
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...DISK, storageClassName: 'local' } }],
  };

  test.each([
    ['LocalOutput', [staging(), database(sharingScratch)]],
    ['LocalVolume', [staging(), local, database({}, onLocal)]],
    ['NotLeading', [staging(), database({ initContainers: [{ name: 'first', image: 'first' }, RESTORE] })]],
    ['NoSuchContainer', [staging({ containers: ['restor'] }), database()]],
    ['Sidecar', [staging(), database({ initContainers: [{ ...RESTORE, restartPolicy: 'Always' }] })]],
    [
      'RollingUpdate',
      [staging(), claim, asDeployment({ persistentVolumeClaim: { claimName: 'data' } }, 'RollingUpdate')],
    ],
    ['SelectedLabels', [staging({ labels: { app: 'db' } }), database()]],
    ['UnsupportedOwner', [staging(), pod('db', { initContainers: [{ ...RESTORE, volumeMounts: [] }] })]],
  ])('%s', (reason, objects) => {
    const run = staged(objects);
    expect(run.status('p').notes).toMatchObject([{ capability: 'stageInit', reason }]);
    expect(marksIn(run.objects)).toEqual([]);
  });
});

describe('a tenant who forges our marks', () => {
  const waiting = () => staged([staging(), database()], { until: '5s' });

  test.each([
    ['for no pod', { metadata: { ownerReferences: null } }],
    ['on other nodes', { spec: { nodeSelector: { pool: 'secret' } } }],
    ['on a node of its choice', { spec: { nodeName: 'small' } }],
  ])('gets no stage pod %s', (_, patch) => {
    const run = waiting();
    const [{ metadata, ...stage }] = stagesIn(run);
    const copy = patched(stage, {
      metadata: { ...metadata, name: metadata.name.replace(/1$/, '7') },
      spec: { nodeName: null },
    });
    expect(run.world.write({ verb: 'create', object: patched(copy, patch) })).toMatchObject({ code: 403 });
    expect(run.world.write({ verb: 'create', object: copy }).ok).toBe(true);
  });

  test('gets nothing run by a gate of its own', () => {
    const schedulingGates = [{ name: STAGE_GATE }];
    const run = staged([
      node('n1'),
      staging(),
      pod('db', { schedulingGates }),
      deployment('web', 1, { schedulingGates }),
    ]);
    expect(stagesIn(run)).toEqual([]);
    expect(run.workload('web')).toMatchObject({ ready: 1, created: 1 });
  });
});
