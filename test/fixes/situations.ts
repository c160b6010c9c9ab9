import { expect } from 'vitest';
import { check } from '../../src/answers/check.ts';
import type { Rule } from '../../src/drills/rules.ts';
import { job, node, nodes, ours } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';

export const object = (apiVersion: string, kind: string, name: string, rest: object, namespace = 'default') => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});
export const zoned = (count: number) =>
  Array.from({ length: count }, (_, i) => node(`n${i + 1}`, { zone: 'abc'[i % 3] }));
export const gpuNodes = (taints?: object[]) =>
  ['g1', 'g2', 'g3'].map((name) => node(name, { labels: { pool: 'gpu' }, taints }));
export const withPool = [...nodes(2), ...gpuNodes([{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }])];
export const fastNodes = nodes(3, { labels: { disk: 'nvme' } });
export const unequal = [node('big', { cpu: '64' }), ...nodes(2)];
export const group = (spec = {}, name = 'pool') =>
  ours('NodeGroup', name, { size: 2, autoscale: { min: 1, max: 4 }, allocatable: { cpu: 4 }, ...spec });
export const quota = (hard: object) => object('v1', 'ResourceQuota', 'q', { spec: { hard } });
export const features = (data: object) => object('v1', 'ConfigMap', 'config-features', { data }, 'knative-serving');
export const storageClass = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'fast-ssd' },
  provisioner: 'disk.test',
  volumeBindingMode: 'WaitForFirstConsumer',
};
export const MISTYPED = { nodeSelector: { disk: 'nvmee' } };
export const EVERY_TAINT = { tolerations: [{ operator: 'Exists' }] };

export function spread(app: string, topologyKey: string, more = {}) {
  const labelSelector = { matchLabels: { app } };
  return {
    topologySpreadConstraints: [
      { maxSkew: 1, topologyKey, whenUnsatisfiable: 'DoNotSchedule', labelSelector, ...more },
    ],
  };
}

export function knative(podSpec = {}, minimum = '2') {
  const metadata = { annotations: { 'autoscaling.knative.dev/min-scale': minimum } };
  const spec = { template: { metadata, spec: { containers: [{ image: 'hello:1' }], ...podSpec } } };
  return object('serving.knative.dev/v1', 'Service', 'hello', { spec });
}

export function cronJob(podSpec: object) {
  const template = { spec: job('nightly', {}, podSpec).spec.template.spec };
  return object('batch/v1', 'CronJob', 'nightly', {
    spec: { schedule: '@daily', jobTemplate: { spec: { backoffLimit: 2, template } } },
  });
}

export function withDisk(storageClassName: string) {
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage: '1Gi' } } };
  return { spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] } };
}

export function fixesFor(rule: Rule, objects: object[]) {
  const inputs = inputsOf(objects);
  const [finding] = check(inputs, { rules: [rule], runs: 2, fixes: 'notes' }).findings;
  expect(finding?.rule).toBe(rule);
  return { inputs, fixes: finding?.fixes ?? [] };
}
