import { expect, test } from 'vitest';
import { node, nodes, patched } from '../../../test/support/builders.ts';
import { inputsOf } from '../../../test/support/inputs.ts';
import { played } from '../../../test/support/played.ts';
import { deploy } from '../deploy.ts';

function service(scaling: Record<string, string> = {}, podSpec = {}) {
  const annotations = Object.fromEntries(
    Object.entries(scaling).map(([key, value]) => [`autoscaling.knative.dev/${key}`, value]),
  );
  const spec = { containers: [{ image: 'hello:1', resources: { requests: { cpu: '1' } } }], ...podSpec };
  const metadata = { name: 'hello', namespace: 'default' };
  return {
    apiVersion: 'serving.knative.dev/v1',
    kind: 'Service',
    metadata,
    spec: { template: { metadata: { annotations }, spec } },
  };
}
const features = (data: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'config-features', namespace: 'knative-serving' },
  data,
});
const load = (at: string, cpu: string) => ({ at, load: { target: 'ksvc/hello', cpu } });
const FIRST = 'hello-00001-deployment';
const NEW_IMAGE = { spec: { template: { spec: { containers: [{ image: 'hello:2' }] } } } };

test("a Service's pods carry Knative's labels and the queue proxy's request", () => {
  const { world } = deploy(inputsOf([node('n1'), service({ 'min-scale': '4' })]));
  const pods = world.view.list('Pod');
  expect(pods.filter(({ spec }) => spec.nodeName)).toHaveLength(3);
  expect(pods[0]?.metadata.labels).toMatchObject({
    'serving.knative.dev/service': 'hello',
    'serving.knative.dev/revision': 'hello-00001',
  });
});

test.each([
  [{}, 0, 1],
  [{ minScale: '2' }, 2, 2],
  [{ 'initial-scale': '3', 'min-scale': '1' }, 1, 3],
  [{ class: 'hpa.autoscaling.knative.dev' }, 1, 1],
])('with %j an idle Service keeps %i of its %i pods', (scaling, ready, created) => {
  expect(played([...nodes(2), service(scaling)]).workload(FIRST)).toMatchObject({ ready, created });
});

test('config-defaults gives its requests to a container that states none', () => {
  const defaults = patched(features({ 'revision-cpu-request': '3' }), { metadata: { name: 'config-defaults' } });
  const ready = (podSpec) => played([node('n1'), defaults, service({ minScale: '2' }, podSpec)]).workload(FIRST).ready;
  expect([ready({}), ready({ containers: [{ image: 'hello:1' }] })]).toEqual([2, 1]);
});

test('it keeps a pod when scale to zero is off', () => {
  expect(played([node('n1'), service()], { cluster: { scaleToZeroEnabled: false } }).workload(FIRST).ready).toBe(1);
});

test('load wakes it from zero, within its maximum', () => {
  const run = played([...nodes(2), service({ maxScale: '3' })], { steps: [load('5m', '10')] });
  expect(run.timeline.flatMap(({ at, reason }) => (/^(KnativeScaled|ColdStart)/.test(reason) ? at : []))).toEqual([
    100, 300,
  ]);
  expect(run.workload(FIRST)).toMatchObject({ ready: 3, downtimeSeconds: 10 });
});

test('a new template is a new revision, and the old one goes once that is Ready', () => {
  const steps = [{ at: '1m', patch: { target: 'ksvc/hello', merge: NEW_IMAGE } }];
  const objects = [...nodes(2), service({ 'min-scale': '2' })];
  const readiness = (pods: object[]) => played(objects, { steps, pods }).workloads.map(({ ready }) => ready);
  expect(readiness([])).toEqual([0, 2]);
  expect(readiness([{ image: 'hello:2', startup: 'never' }])).toEqual([2, 0]);
});

test('a node selector needs its feature flag, and the output says so', () => {
  const objects = [
    node('n1'),
    node('n2', { labels: { pool: 'a' } }),
    service({ minScale: '2' }, { nodeSelector: { pool: 'a' } }),
  ];
  const [unknown, off, on] = [[], [features({})], [features({ 'kubernetes.podspec-nodeselector': 'enabled' })]].map(
    (config) => played([...config, ...objects]),
  );
  expect([unknown, off, on].map((run) => run?.workload(FIRST)?.nodes)).toEqual([{ n2: 2 }, undefined, { n2: 2 }]);
  expect(unknown?.notModelled[0]?.message).toMatch(/kubernetes.podspec-nodeselector.*assumed/);
  expect(off?.notModelled[0]?.message).toMatch(/no new pods: Knative refuses nodeSelector/);
  expect(on?.notModelled).toEqual([]);
});

test("a snapshot's revisions stay as they are until the template changes", () => {
  const ownerReferences = [
    { apiVersion: 'serving.knative.dev/v1', kind: 'Revision', name: 'hello-00001', controller: true },
  ];
  const snapshot = played([node('n1'), service({ 'initial-scale': '2' })], { until: '30s' }).objects.map((object) =>
    object.kind === 'Deployment' ? patched(object, { metadata: { ownerReferences } }) : object,
  );
  expect(played([], { until: '10m' }, snapshot).workloads).toMatchObject([{ ready: 2, created: 2 }]);
  const changed = played([patched(service({ minScale: '1' }), NEW_IMAGE)], {}, snapshot);
  expect(changed.workloads).toMatchObject([{ ready: 0 }, { workload: 'deployment/hello-00002-deployment', ready: 1 }]);
});

test('applying a manifest over what the webhook made of it starts no revision', () => {
  const container = { name: 'user-container', readinessProbe: { successThreshold: 1, tcpSocket: { port: 0 } } };
  const stored = service({}, { containerConcurrency: 0, timeoutSeconds: 300, enableServiceLinks: false });
  Object.assign(stored.spec.template.spec.containers[0] ?? {}, container);
  const { objects } = played([node('n1'), stored], { until: '30s' });
  expect(played([service()], { until: '30s' }, [...objects]).workloads).toMatchObject([{ created: 1 }]);
});
