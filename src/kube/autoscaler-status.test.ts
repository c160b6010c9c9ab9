import { expect, test } from 'vitest';
import { AUTOSCALER_GROUPS_ANNOTATION, autoscalerGroups } from './autoscaler-status.ts';

const GROUPS = [
  { name: 'general', min: 1, max: 10, target: 3 },
  { name: 'https://example.com/groups/gpu', min: 0, max: 4, target: 0 },
];

const YAML = `autoscalerStatus: Running
clusterWide:
  health:
    status: Healthy
nodeGroups:
- name: general
  health:
    cloudProviderTarget: 3
    minSize: 1
    maxSize: 10
- health:
    maxSize: 4
  name: https://example.com/groups/gpu
`;

const BEFORE_1_30 = `Cluster-wide:
  Health:      Healthy (ready=3 registered=3)

NodeGroups:
  Name:        general
  Health:      Healthy (ready=3 cloudProviderTarget=3 (minSize=1, maxSize=10))
  ScaleUp:     NoActivity (ready=3 cloudProviderTarget=3)

  Name:        https://example.com/groups/gpu
  Health:      Healthy (ready=0 cloudProviderTarget=0 (minSize=0, maxSize=4))
`;

function configMap(data?: Record<string, string>, groups?: string) {
  const annotations = groups === undefined ? undefined : { [AUTOSCALER_GROUPS_ANNOTATION]: groups };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'status', annotations }, data };
}

test('both layouts of the status text, and a snapshot of either, give the same groups', () => {
  expect(autoscalerGroups(configMap({ status: YAML }))).toEqual(GROUPS);
  expect(autoscalerGroups(configMap({ status: BEFORE_1_30 }))).toEqual(GROUPS);
  expect(autoscalerGroups(configMap(undefined, JSON.stringify(GROUPS)))).toEqual(GROUPS);
});

test.each(['', '{', '{}', '[null, {"name": 1}]'])('an annotation of %j gives no groups', (text) => {
  expect(autoscalerGroups(configMap(undefined, text))).toEqual([]);
});
