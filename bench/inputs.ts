import { chance } from '../src/collections/random.ts';
import type { KubeObject } from '../src/kube/types/index.ts';
import { deploy } from '../src/simulator/deploy.ts';
import { apart, budget, deployment, HOST, node, ours, patched, pod, scenario, ZONE } from '../test/support/builders.ts';
import { typicalPod } from './operator/population.ts';
import { workload } from './workload.mjs';

const NAMESPACES = 200;

function variedSpec(i: number, app: string): object {
  const roll = (what: string, sides: number): number => Math.floor(chance(i, what) * sides);
  const requests = { cpu: `${50 + roll('cpu', 900)}m`, memory: `${64 + roll('memory', 2000)}Mi` };
  const labelSelector = { matchLabels: { app } };
  const rules = [
    apart(app),
    {
      topologySpreadConstraints: [
        { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'ScheduleAnyway', labelSelector },
      ],
    },
    { nodeSelector: { rack: `r${roll('rack', 10)}` } },
    {
      affinity: {
        podAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [
            {
              weight: 1 + roll('weight', 100),
              podAffinityTerm: { labelSelector: { matchLabels: { tier: 't0' } }, topologyKey: HOST },
            },
          ],
        },
      },
    },
    { tolerations: [{ key: `own-${i}`, operator: 'Exists' }] },
  ];
  return { containers: [{ name: 'main', image: `${app}:${i}`, resources: { requests } }], ...rules[roll('rule', 8)] };
}

/** The opposite of the reference workload: no two nodes and hardly two pods are alike, in 200 namespaces. */
export function* varied(form: 'pods' | 'deployments', nodes: number, pods: number): Iterable<KubeObject> {
  for (let i = 0; i < nodes; i++) {
    const status = { allocatable: { memory: `${60_000 + i * 13}Mi` } };
    yield node(`n${i}`, { cpu: `${24_000 + i * 7}m`, zone: `z${i % 3}`, labels: { rack: `r${i % 10}` } }, { status });
  }
  for (let i = 0; i < pods; i += form === 'pods' ? 1 : 2) {
    const pair = Math.floor(i / 2);
    const [app, namespace] = [`app${pair}`, `team-${pair % NAMESPACES}`];
    const labels = { app, tier: `t${Math.floor(pair / NAMESPACES) % 3}`, serial: `s${i}` };
    if (form === 'pods') yield pod(`${app}-${i}`, variedSpec(i, app), { metadata: { namespace, labels } });
    else
      yield deployment(app, 2, variedSpec(i, app), {
        metadata: { namespace },
        spec: { template: { metadata: { labels } } },
      });
    if (form === 'deployments' && pair % 3 === 0)
      yield patched(budget(app, { maxUnavailable: 1 }), { metadata: { namespace } });
  }
}

/** The reference workload as a cluster holds it once it runs. */
export function runningCluster(nodes: number, pods: number): KubeObject[] {
  return deploy({ existing: [], applied: [...workload('deployments', nodes, pods)] }).world.view.all();
}

/** A new image for one of the reference workload's Deployments: 30 replicas. */
export function oneChange(): KubeObject {
  const original = [...workload('deployments', 1, 100)].find(
    ({ kind, metadata }) => kind === 'Deployment' && metadata.name === 'app6',
  );
  return JSON.parse(JSON.stringify(original).replace('app6:1', 'app6:2'));
}

/** 100 nodes and 3,000 pods. Every ten minutes the load on each of the 100 Deployments rises or falls by half. */
export function* busyHour(): Iterable<KubeObject> {
  yield ours('NodeGroup', 'general', { size: 100, autoscale: { min: 50, max: 200 }, zones: ['a', 'b', 'c'] });
  const steps: object[] = [];
  for (let i = 0; i < 100; i++) {
    const name = `app${i}`;
    yield deployment(name, 30, { cpu: '250m' });
    const spec = {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
      minReplicas: 10,
      maxReplicas: 60,
      targetCPUUtilizationPercentage: 50,
    };
    yield patched({ apiVersion: 'autoscaling/v1', kind: 'HorizontalPodAutoscaler', metadata: { name }, spec });
    for (const [turn, share] of [1, 1.5, 1, 0.5, 1].entries()) {
      steps.push({ at: `${60 + turn * 600 + i}s`, load: { target: `deployment/${name}`, cpu: `${3750 * share}m` } });
    }
  }
  yield scenario({ steps, until: '1h' });
}

function ownedFields(value: unknown): object {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return Object.fromEntries(entries.map(([field, inner]) => [`f:${field}`, ownedFields(inner)]));
}

/** Running pods as `kubectl get -o json --show-managed-fields` prints them, about 12 KB each. */
export function* fullSizePods(count: number): Iterable<KubeObject> {
  const nodes = Math.ceil(count / 30);
  for (let i = 0; i < nodes; i++) yield node(`n${i}`, { cpu: '32' });
  for (let i = 0; i < count; i++) {
    const app = `app${Math.floor(i / 10)}`;
    const made = typicalPod(`team-${Math.floor(i / 10) % NAMESPACES}`, app);
    const metadata = {
      name: `${app}-${i}`,
      uid: `pod-${i}`,
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${app}-abc`, uid: app, controller: true }],
      managedFields: [
        { manager: 'kube-controller-manager', operation: 'Update', fieldsV1: ownedFields(made.spec.containers[0]) },
      ],
    };
    yield patched(made, {
      metadata,
      spec: { nodeName: `n${i % nodes}` },
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    });
  }
}
