import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { controllerReference, keyOf, withMetadata } from '../../src/kube/objects.ts';
import type { KubeObject, Pod } from '../../src/kube/types/index.ts';
import type { ControlPlane } from '../../test/control-plane/control-plane.ts';
import { deployment, node, ours, pod } from '../../test/support/builders.ts';

const PODS_PER_NODE = 50;
const PODS_PER_APP = 10;
const NAMESPACES = 20;
const MODEL = 'model';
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
export function typicalPod(namespace: string, app: string): Pod {
  return pod(app, SPEC, { metadata: { namespace, labels: { 'pod-template-hash': 'abc' } } });
}

/** Straight into etcd, from which the API server reads JSON as well. Its own write path would take many minutes. */
async function store(plane: ControlPlane, objects: readonly KubeObject[]): Promise<void> {
  const [, etcd] = /advertise client URLs = (\S+)/.exec(readFileSync(plane.logFile('etcd'), 'utf8')) ?? [];
  const success = objects.map((object) => {
    const key = `/registry/${object.kind.toLowerCase()}s/${keyOf(object)}`;
    return { requestPut: { key: btoa(key), value: btoa(JSON.stringify(object)) } };
  });
  const reply = await fetch(`${etcd}/v3/kv/txn`, { method: 'POST', body: JSON.stringify({ success }) });
  if (!reply.ok) throw new Error(await reply.text());
}

/** A copy of an object that the API server made, with its defaults and managedFields. */
function copyOf<T extends KubeObject>(model: T, name: string, namespace: string, owner?: KubeObject): T {
  const copy: T = JSON.parse(JSON.stringify(model).replaceAll(`"${MODEL}"`, `"${owner?.metadata.name ?? name}"`));
  const ownerReferences = owner && [controllerReference(owner)];
  return withMetadata(copy, { name, namespace, uid: randomUUID(), resourceVersion: undefined, ownerReferences });
}

/** Running pods with their nodes, Deployments and ReplicaSets, and a policy for each namespace. */
export async function populate(plane: ControlPlane, pods: number): Promise<void> {
  const { api } = plane;
  const nodes = Math.ceil(pods / PODS_PER_NODE);
  for (let i = 0; i < nodes; i++) {
    await api.create(node(`n${i}`, { cpu: '32', zone: `z${i % 3}`, labels: { pool: 'shop' } }));
  }
  for (let i = 0; i < NAMESPACES; i++) {
    const name = `team-${i}`;
    await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { team: name } } });
    const place = { nodeSelector: { pool: 'shop' }, tolerations: [{ key: 'shop', operator: 'Exists' }] };
    const namespaceSelector = { matchLabels: { team: name } };
    await api.create(ours('PlacementPolicy', name, { namespaceSelector, place, startBeforeEvict: {} }));
  }
  const workload = await api.create(deployment(MODEL, PODS_PER_APP, SPEC));
  const running: Pod = await api.patch(await api.create(typicalPod('default', MODEL)), { status: RUNNING }, 'status');
  await api.delete(running, 0);
  for (let i = 0; i < pods / PODS_PER_APP; i++) {
    const [app, namespace] = [`app-${i}`, `team-${i % NAMESPACES}`];
    const owner = copyOf(workload, app, namespace);
    const replicaSet = copyOf({ ...workload, kind: 'ReplicaSet' }, app, namespace, owner);
    const replicas = Array.from({ length: PODS_PER_APP }, (_, j) => {
      const replica = copyOf(running, `${app}-${j}`, namespace, replicaSet);
      return { ...replica, spec: { ...replica.spec, nodeName: `n${(i * PODS_PER_APP + j) % nodes}` } };
    });
    await store(plane, [owner, replicaSet, ...replicas]);
  }
}
