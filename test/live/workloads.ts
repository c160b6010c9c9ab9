import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { apart, deployment, HOST, ZONE } from '../support/builders.ts';
import { hasPublishedManifests, PUBLISHED_MANIFESTS } from '../support/run.ts';

/** Text that must never reach a snapshot. Each private field of `chart` holds it. */
export const SECRET = 'hunter2';

/** A Deployment as charts write them: empty values, loose quantities, private text, and no `replicas`. */
export function chart(name: string) {
  const main = {
    name: 'main',
    image: 'web:1',
    command: ['serve', `--key=${SECRET}`],
    args: [SECRET],
    env: [
      { name: 'PASSWORD', value: SECRET },
      { name: 'EMPTY', value: '' },
      { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name: 'CPU', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
    ],
    ports: [{ containerPort: 80 }, { containerPort: 53, protocol: 'UDP' }],
    resources: { requests: { cpu: 0.5, memory: '1024Mi' }, limits: { cpu: '2000m', memory: '1.5Gi' } },
    readinessProbe: {
      httpGet: { port: 80, path: `/?key=${SECRET}`, httpHeaders: [{ name: 'Authorization', value: SECRET }] },
      initialDelaySeconds: 0,
    },
    livenessProbe: { exec: { command: ['check', SECRET] } },
    startupProbe: { grpc: { port: 9000 } },
    lifecycle: { preStop: { httpGet: { port: 80 } } },
    volumeMounts: [{ name: 'config', mountPath: '/etc/web', readOnly: false }],
  };
  const spread = { maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway', labelSelector: { matchLabels: { app: name } } };
  const podSpec = {
    containers: [main, { name: 'proxy', image: 'registry.example:5000/proxy' }],
    initContainers: [{ name: 'migrate', image: 'web:latest', env: [], resources: {} }],
    nodeSelector: { pool: 'web', 'kubernetes.io/os': 'linux' },
    tolerations: [{ key: 'web', operator: 'Exists', value: '' }],
    topologySpreadConstraints: [HOST, ZONE].map((topologyKey) => ({ ...spread, topologyKey })),
    hostNetwork: false,
    imagePullSecrets: [],
    serviceAccountName: 'default',
    volumes: [
      { name: 'config', configMap: { name: 'web' } },
      { name: 'scratch', emptyDir: { sizeLimit: '0.5Gi' } },
      { name: 'logs', hostPath: { path: '/var/log' } },
      { name: 'token', projected: { sources: [{ serviceAccountToken: { path: 'token' } }] } },
    ],
    ...apart(name),
  };
  return deployment(name, 1, podSpec, {
    metadata: { namespace: null, annotations: { webhook: SECRET } },
    spec: { replicas: null, template: { metadata: { annotations: { checksum: SECRET } } } },
  });
}

/** The Deployments, StatefulSets, DaemonSets and Jobs of the published manifests, where those are present. */
export function publishedWorkloads() {
  if (!hasPublishedManifests) return [];
  return readdirSync(PUBLISHED_MANIFESTS)
    .filter((file) => file.endsWith('.yaml'))
    .flatMap((file) => loadAll(readFileSync(join(PUBLISHED_MANIFESTS, file), 'utf8'), null, { json: true }) as any[])
    .filter((object) => ['Deployment', 'StatefulSet', 'DaemonSet', 'Job'].includes(object?.kind))
    .map((object, i) => ({
      ...object,
      metadata: { ...object.metadata, name: `published-${i}`, namespace: undefined },
    }));
}
