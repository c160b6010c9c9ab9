import { describe, expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { place } from '../../src/answers/place.ts';
import { simulate } from '../../src/answers/simulate.ts';
import { object, withDisk } from '../fixes/situations.ts';
import {
  apart,
  budget,
  daemonSet,
  deployment,
  job,
  node,
  nodes,
  patched,
  pod,
  scenario,
  statefulSet,
  template,
} from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hpa } from '../support/played.ts';
import { brief, errorsOf, findingsOf } from './support.ts';

const checked = (applied: any[], existing: any[] = [], more = {}) =>
  check(inputsOf(applied, existing, more), { runs: 2, fixes: 'none' });
const custom = (kind: string, spec = {}, apiVersion = 'example.com/v1') =>
  ({ apiVersion, kind, metadata: { name: 'shop', namespace: 'default' }, spec }) as any;
const claim = (spec: object) =>
  object('v1', 'PersistentVolumeClaim', 'data', {
    spec: { ...withDisk('x').spec.volumeClaimTemplates[0].spec, ...spec },
  });
const MOUNTS = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };

test('a workload passes or fails the drills that concern it, and has no verdict on the others', () => {
  const { checked: extent, notJudged } = checked([
    ...nodes(3),
    deployment('web', 3, apart('web')),
    daemonSet('agent'),
    job('once'),
  ]);
  expect(Object.fromEntries(extent.workloads.map(({ workload, verdicts }) => [workload, verdicts]))).toEqual({
    'deployment/web': expect.objectContaining({
      deploy: 'passed',
      rollout: 'failed',
      drain: 'failed',
      'node-loss': 'passed',
    }),
    'daemonset/agent': { deploy: 'passed', rollout: 'passed' },
    'job/once': { deploy: 'passed', 'job-retries': expect.any(String) },
  });
  expect(Object.keys(extent.workloads[0].verdicts)).not.toEqual(expect.arrayContaining(['zone-loss']));
  expect(notJudged).toEqual([]);
});

test.each([
  ['gated', deployment('web', 2, { schedulingGates: [{ name: 'example.com/wait' }] }), 'scheduling gate'],
  ['for another scheduler', deployment('web', 2, { schedulerName: 'volcano' }), 'volcano'],
  ['scaled to zero', deployment('web', 0), 'scaled to zero'],
  ['suspended', job('web', { suspend: true }), 'none of its pods'],
  ['for no node', daemonSet('web', { nodeSelector: { gpu: 'yes' } }), 'selects no node'],
  ['of an unknown kind', custom('Storefront'), 'custom resource'],
  ['of a kind that only sounds harmless', custom('DeploymentConfig', {}, 'apps.openshift.io/v1'), 'custom resource'],
])('a workload that is %s has not passed', (_, workload, reason) => {
  const result = checked([...nodes(2), workload]);
  expect(result.notJudged).toMatchObject([
    { drills: expect.arrayContaining(['deploy']), reason: expect.stringContaining(reason) },
  ]);
  expect(result.checked.judgedNothing).toBe(true);
  expect(checked([...nodes(2), workload, deployment('other', 2)]).checked.judgedNothing).toBe(false);
});

test('pods that never start fail the deploy, and are not judged in the other drills', () => {
  const { checked: extent, notJudged } = checked([...nodes(2), deployment('web', 2, { cpu: '9' })]);
  expect(extent.workloads[0].verdicts).toEqual({
    deploy: 'failed',
    rollout: 'not-judged',
    drain: 'not-judged',
    'node-loss': 'not-judged',
  });
  expect(notJudged).toMatchObject([{ reason: 'its pods do not start' }]);
});

test('input that can make no pod leaves nothing unjudged', () => {
  const result = checked([
    custom('ServiceMonitor'),
    custom('Certificate'),
    custom('Gateway', {}, 'networking.istio.io/v1'),
  ]);
  expect([result.notJudged, result.checked.judgedNothing]).toEqual([[], false]);
});

test('a sound cluster does not vouch for a change that could not be judged', () => {
  expect(checked([custom('Storefront')], [...nodes(2), deployment('web', 2)]).checked.judgedNothing).toBe(true);
});

test('a namespace that the cluster lacks is an error, unless the manifests bring it', () => {
  const namespace = (name: string) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  const cluster = [...nodes(3), namespace('default'), namespace('kube-system')];
  const web = deployment('web', 2, {}, { metadata: { namespace: 'shop' } });
  expect(errorsOf(checked([web], cluster).findings)).toEqual(['error unschedulable deployment/web']);
  expect(errorsOf(checked([namespace('shop'), web], cluster).findings)).toEqual([]);
});

describe('no error rests on a guess', () => {
  const beside = (app: string) => ({ affinity: { podAffinity: apart(app).affinity.podAntiAffinity } });
  const owner = { apiVersion: 'db.test/v1', kind: 'Database', name: 'db', uid: '1', controller: true };
  const closed = budget('web', { minAvailable: 1 });

  test.each([
    [
      'a class that is assumed',
      'rollout-stuck',
      [claim({ storageClassName: 'nfs-client' }), deployment('web', 1, MOUNTS)],
    ],
    ['pods of another chart', 'unschedulable', [deployment('web', 2, beside('cache'))]],
    ['a mistyped label', 'unschedulable', [deployment('web', 2, { nodeSelector: { 'kubernetes.io/arh': 'amd64' } })]],
    [
      "an operator's budget",
      'drain-blocked',
      [deployment('web'), patched(closed, { metadata: { ownerReferences: [owner] } })],
    ],
    [
      'replicas that another controller sets',
      'drain-blocked',
      [deployment('web'), closed, custom('Canary', { targetRef: { kind: 'Deployment', name: 'web' } })],
    ],
  ])('%s', (_, rule, objects) => {
    const { findings, notJudged } = checked(objects);
    expect([errorsOf(findings), brief(findings, rule)]).toEqual([[], [`warning ${rule} deployment/web`]]);
    expect(notJudged).toContainEqual(
      expect.objectContaining({ workload: 'deployment/web', reason: expect.stringContaining('assumption') }),
    );
  });

  test('a rollout beside a claim of which nothing is known is not judged', () => {
    expect(checked([deployment('web', 1, MOUNTS)]).notJudged).toMatchObject([{ drills: ['rollout'] }]);
  });

  test('the output of kubectl get nodes says nothing of storage or priorities', () => {
    const dumped = nodes(3).map((each, i) => patched(each, { metadata: { uid: `uid-${i}` } }));
    const db = statefulSet('db', 2, { priorityClassName: 'gold' }, withDisk('gp3'));
    expect(errorsOf(checked([db], dumped).findings)).toEqual([]);
    expect(errorsOf(checked([db], dumped, { takenAt: 1e12 }).findings)).toEqual(['error unschedulable statefulset/db']);
  });
});

test('every command lists the same as not modelled', () => {
  const descheduler = deployment('evener', 1, {
    containers: [{ name: 'main', image: 'example.com/descheduler:v0.33' }],
  });
  const vpa = (updateMode: string) =>
    custom('VerticalPodAutoscaler', { updatePolicy: { updateMode } }, 'autoscaling.k8s.io/v1');
  const byMemory = patched(hpa('web', 2, 4), { spec: { metrics: [{ type: 'External' }] } });
  const objects = [descheduler, deployment('web', 2, { priorityClassName: 'gold' }), byMemory, custom('Storefront')];
  const inputs = inputsOf([...objects, vpa('Auto'), scenario({})]);
  const { notModelled } = check(inputs, { runs: 1, fixes: 'none' });
  expect(notModelled.map((gap) => gap.object)).toEqual([
    'deployment/evener',
    'storefront/shop',
    'verticalpodautoscaler/shop',
    'deployment/web',
  ]);
  expect([place(inputs).notModelled, simulate(inputs).notModelled]).toEqual([notModelled, notModelled]);
  expect(place(inputsOf([vpa('Off'), pod('lone')])).notModelled).toEqual([]);
});

test('on a large cluster the result says what was cut, and --effort full cuts nothing', () => {
  const inputs = inputsOf([
    node('n1', { cpu: '200' }, { status: { allocatable: { pods: '2000', memory: '1Ti' } } }),
    deployment('web', 1001),
  ]);
  const cuts = (options: object) => check(inputs, { rules: ['unschedulable'], ...options }).checked.cuts;
  expect([cuts({}), cuts({ effort: 'full', runs: 1 })]).toEqual([['1 run and none steered'], []]);
});

test('no error follows from pods that only the made-up nodes have kept from starting', () => {
  const worker = template('worker', { nodeSelector: { 'kubernetes.io/arc': 'amd64' } });
  const spec = {
    headGroupSpec: { template: template('head') },
    workerGroupSpecs: [{ groupName: 'small', replicas: 2, template: worker }],
  };
  const findings = findingsOf([object('ray.io/v1', 'RayCluster', 'ray', { spec })]);
  expect(brief(findings)).toEqual(
    expect.arrayContaining(['warning unschedulable raycluster/ray', 'warning drain-outage raycluster/ray']),
  );
  expect(errorsOf(findings)).toEqual([]);
});
