import type { Pod } from '../../src/kube/types/index.ts';
import type { Api } from '../../test/control-plane/api.ts';
import { deployment, node, ours, pod } from '../../test/support/builders.ts';

const PODS_PER_NODE = 50;
const PODS_PER_APP = 10;
const NAMESPACES = 20;
const AT_ONCE = 8;
const STARTED = '2025-01-01T00:00:00Z';

function container(name: string): object {
  const probe = { httpGet: { path: '/healthz', port: 8080 } };
  return {
    name,
    image: `example.com/shop/${name}:1.2.3`,
    args: ['--listen=:8080', '--config=/etc/app/config.yaml'],
    env: Array.from({ length: 12 }, (_, i) => ({ name: `SETTING_${i}`, value: `the value of setting number ${i}` })),
    ports: [{ name, containerPort: name === 'main' ? 8080 : 8081 }],
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
    readinessProbe: probe,
    livenessProbe: probe,
    volumeMounts: [{ name: 'config', mountPath: '/etc/app' }],
  };
}

const SPEC = {
  containers: [container('main'), container('proxy')],
  volumes: [{ name: 'config', configMap: { name: 'config' } }],
};

const RUNNING = {
  phase: 'Running',
  startTime: STARTED,
  conditions: ['PodScheduled', 'PodReadyToStartContainers', 'Initialized', 'ContainersReady', 'Ready'].map((type) => {
    return { type, status: 'True', lastTransitionTime: STARTED };
  }),
  containerStatuses: ['main', 'proxy'].map((name) => ({
    name,
    ready: true,
    restartCount: 0,
    image: `example.com/shop/${name}:1.2.3`,
    imageID: `example.com/shop/${name}@sha256:${'0'.repeat(64)}`,
    containerID: `containerd://${'0'.repeat(64)}`,
    state: { running: { startedAt: STARTED } },
  })),
};

/** Two containers, with the settings and probes of an ordinary service. */
export function typicalPod(name: string, namespace: string, app: string, nodeName?: string): Pod {
  return pod(name, { ...SPEC, nodeName }, { metadata: { namespace, labels: { app, 'pod-template-hash': 'abc' } } });
}

async function times(count: number, task: (i: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await task(next++);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

/** Running pods with their nodes, Deployments and ReplicaSets, and a policy for each namespace. */
export async function populate(api: Api, pods: number): Promise<void> {
  const nodes = Math.ceil(pods / PODS_PER_NODE);
  await times(nodes, (i) => api.create(node(`n${i}`, { cpu: '32', zone: `z${i % 3}`, labels: { pool: 'shop' } })));
  await times(NAMESPACES, async (i) => {
    const name = `team-${i}`;
    await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { team: name } } });
    const place = { nodeSelector: { pool: 'shop' }, tolerations: [{ key: 'shop', operator: 'Exists' }] };
    const namespaceSelector = { matchLabels: { team: name } };
    await api.create(ours('PlacementPolicy', name, { namespaceSelector, place, startBeforeEvict: {} }));
  });
  await times(pods / PODS_PER_APP, async (i) => {
    const [app, namespace] = [`app-${i}`, `team-${i % NAMESPACES}`];
    const ownedBy = ({ apiVersion, kind, metadata }: Pod): object => ({
      ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }],
    });
    const workload = deployment(app, PODS_PER_APP, SPEC, { metadata: { namespace } });
    const metadata = { ...workload.metadata, ...ownedBy(await api.create(workload)) };
    const owner = ownedBy(await api.create({ ...workload, kind: 'ReplicaSet', metadata }));
    for (let j = 0; j < PODS_PER_APP; j++) {
      const made = typicalPod(`${app}-${j}`, namespace, app, `n${(i * PODS_PER_APP + j) % nodes}`);
      await api.create({ ...made, metadata: { ...made.metadata, ...owner } });
      await api.patch(made, { status: RUNNING }, 'status');
    }
  });
}
