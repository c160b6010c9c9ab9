import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasPublishedManifests, PUBLISHED_MANIFESTS, stowage } from '../support/run.ts';
import { brief, errorsOf } from './support.ts';

async function checked(file: string, ...args: string[]) {
  const { code, stdout, stderr } = await stowage([
    'check',
    '-o',
    'json',
    '--fixes',
    'none',
    '-f',
    join(PUBLISHED_MANIFESTS, file),
    ...args,
  ]);
  expect(stderr).toBe('');
  return { code, ...JSON.parse(stdout) };
}

describe.skipIf(!hasPublishedManifests)('manifests that other projects publish', () => {
  test("Argo CD's haproxy never finishes a rollout on three nodes, and does on four", async () => {
    const { code, findings } = await checked('argo-cd-ha.yaml', '--nodes', '3');
    expect([code, errorsOf(findings)]).toEqual([1, ['error rollout-stuck deployment/argocd-redis-ha-haproxy']]);
    expect(findings[0]).toMatchObject({
      nodesNeeded: 4,
      runs: { failed: 8, of: 8 },
      summary: expect.stringContaining('A fourth node ends it'),
    });
    expect(brief(findings)).toContain('warning drain-stranded statefulset/argocd-redis-ha-server');
    const roomier = await checked('argo-cd-ha.yaml', '--nodes', '4');
    expect([roomier.code, errorsOf(roomier.findings), brief(roomier.findings, 'drain-stranded')]).toEqual([0, [], []]);
  });

  test("Knative's budgets block drains, and their neighbours are not blamed", async () => {
    const { findings } = await checked('knative-serving-core.yaml');
    expect(errorsOf(findings)).toEqual([
      'error drain-blocked deployment/activator',
      'error drain-blocked deployment/webhook',
    ]);
  });

  test('ingress-nginx stops its only pod in a rollout', async () => {
    const { findings } = await checked('ingress-nginx.yaml');
    expect(brief(findings, 'rollout-outage')).toEqual(['warning rollout-outage deployment/ingress-nginx-controller']);
  });

  test("kube-prometheus' budgets for its operator's pods, and its DaemonSet, are no faults", async () => {
    const { findings, notModelled } = await checked('kube-prometheus.yaml');
    expect(brief(findings).filter((line) => /budget|daemonset/.test(line))).toEqual([]);
    expect(notModelled).toEqual([]);
  });

  test('twelve single replicas take one note', async () => {
    const { stdout } = await stowage(['check', '-f', join(PUBLISHED_MANIFESTS, 'online-boutique.yaml')]);
    expect(stdout.match(/^(warning|note).*/gm)).toEqual([
      expect.stringMatching(/^note +12 workloads run a single replica/),
    ]);
  });

  const others = hasPublishedManifests
    ? readdirSync(PUBLISHED_MANIFESTS).filter((file) => /^(?!argo|knative-serving).*\.yaml$/.test(file))
    : [];
  test.each(others)('%s is read, and gives no error', async (file) => {
    const { code, findings, checked: extent } = await checked(file);
    expect([code, errorsOf(findings)]).toEqual([0, []]);
    expect(extent.workloads.length).toBeGreaterThan(0);
  });
});
