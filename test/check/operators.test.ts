import { describe, expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { budget, deployment, node, nodes, pod, ZONE } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { brief } from './support.ts';
import { judged, object } from './surroundings.ts';

describe("an operator's workload", () => {
  const web = deployment('web', 2);
  const rollout = (spec) => object('argoproj.io/v1alpha1', 'Rollout', 'web', { spec: { ...web.spec, ...spec } });
  const editsOf = ({ finding }) => finding.fixes[0].edits.map(({ object, path }) => `${object} ${path.join('.')}`);

  test('is fixed in the resource that the user wrote', () => {
    const postgres = object('postgresql.cnpg.io/v1', 'Cluster', 'db', {
      spec: { instances: 1, storage: { size: '1Gi' } },
    });
    expect(editsOf(judged('drain-blocked', [postgres]))).toEqual([expect.stringMatching(/db spec.instances$/)]);
    const scaled = object('keda.sh/v1alpha1', 'ScaledObject', 'web', {
      spec: { scaleTargetRef: { name: 'web' }, maxReplicaCount: 4, triggers: [{ type: 'cron' }] },
    });
    expect(editsOf(judged('drain-blocked', [web, scaled, budget('web', { minAvailable: 1 })]))).toEqual([
      expect.stringMatching(/web spec.minReplicaCount$/),
    ]);
    const tainted = nodes(2, { taints: [{ key: 'pool', effect: 'NoSchedule' }] });
    const prometheus = object('monitoring.coreos.com/v1', 'Prometheus', 'main', { spec: {} });
    expect(editsOf(judged('unschedulable', [...tainted, prometheus]))).toEqual([
      expect.stringMatching(/main spec.tolerations$/),
    ]);
    const referring = rollout({
      template: undefined,
      workloadRef: { kind: 'Deployment', name: 'base' },
      selector: undefined,
    });
    expect(editsOf(judged('unschedulable', [...tainted, referring, deployment('base', 0)]))).toEqual([
      expect.stringMatching(/base spec.template.spec.tolerations$/),
    ]);
  });

  test('that routes traffic needs room for a second set of pods', () => {
    const canary = { trafficRouting: {}, steps: [{ setWeight: 50 }] };
    expect(
      judged('rollout-stuck', [
        ...nodes(3),
        rollout({ template: deployment('web', 2, { cpu: '3' }).spec.template, strategy: { canary } }),
      ]),
    ).toMatchObject({
      found: ['error rollout-stuck rollout/web'],
      fix: 'let the stable pods shrink with their share of the traffic',
    });
  });

  test('is drilled even if its controller is unknown, and the output says what was assumed', () => {
    const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Ring', name: 'ring', controller: true }];
    const members = ['a', 'b'].map((name) =>
      pod(name, { nodeName: 'n1', nodeSelector: { [ZONE]: 'a' } }, { metadata: { ownerReferences } }),
    );
    const result = check(inputsOf([], [node('n1', { zone: 'a' }), node('n2', { zone: 'b' }), ...members]), {
      runs: 1,
      fixes: 'none',
    });
    expect(brief(result.findings, 'zone-loss-outage')).toEqual(['warning zone-loss-outage ring/ring']);
    expect(result.notModelled).toMatchObject([{ object: 'ring/ring', message: expect.stringContaining('made again') }]);
    expect(result.notJudged).toEqual([]);
  });
});
