import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { parseSelector, selects } from '../../src/kube/selectors.ts';
import type { ControlPlane } from './control-plane.ts';
import { timestamp } from './mirror.ts';
import { eventually } from './processes.ts';

const [GROUP, VERSION] = ['metrics.k8s.io', 'v1beta1'];
const API_VERSION = `${GROUP}/${VERSION}`;
const ROOT = `/apis/${API_VERSION}`;
const POD_METRICS = new RegExp(`^${ROOT}/namespaces/([^/]+)/pods$`);

export interface Usage {
  pod: any;
  millicores: number;
}

/** An empty window: a pod's use counts from the moment that it is Ready. */
function podMetrics({ pod, millicores }: Usage) {
  const { name, namespace, labels } = pod.metadata;
  const cpu = `${Math.round(millicores / pod.spec.containers.length)}m`;
  const containers = pod.spec.containers.map(({ name }: any) => ({ name, usage: { cpu, memory: '0' } }));
  return { metadata: { name, namespace, labels }, timestamp: timestamp(), window: '0s', containers };
}

function answer({ pathname, searchParams }: URL, usage: Usage[]) {
  if (pathname === ROOT) {
    const resources = [{ name: 'pods', singularName: '', namespaced: true, kind: 'PodMetrics', verbs: ['list'] }];
    return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion: API_VERSION, resources };
  }
  const namespace = POD_METRICS.exec(pathname)?.[1];
  if (!namespace) return undefined;
  const selector = parseSelector(searchParams.get('labelSelector') ?? '');
  const asked = usage.filter(
    ({ pod }) => pod.metadata.namespace === namespace && selects(selector, pod.metadata.labels),
  );
  return { apiVersion: API_VERSION, kind: 'PodMetricsList', metadata: {}, items: asked.map(podMetrics) };
}

/** Serves pods' CPU use on loopback, behind the API server's aggregation layer, where the HPA looks for it. */
export async function startMetricsApi(plane: ControlPlane, usage: () => Usage[], signal: AbortSignal) {
  const keys = { cert: readFileSync(plane.caFile), key: readFileSync(join(plane.folder, 'apiserver.key')) };
  const server = createServer(keys, (request, response) => {
    const body = answer(new URL(request.url ?? '', 'https://127.0.0.1'), usage());
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(body ?? {}));
  }).listen(0, '127.0.0.1');
  signal.addEventListener('abort', () => server.close().closeAllConnections());
  await once(server, 'listening');
  const service = { namespace: 'kube-system', name: 'metrics-server' };
  const spec = { type: 'ExternalName', externalName: '127.0.0.1' };
  await plane.api.create({ apiVersion: 'v1', kind: 'Service', metadata: service, spec });
  await plane.api.call('POST', '/apis/apiregistration.k8s.io/v1/apiservices', {
    metadata: { name: `${VERSION}.${GROUP}` },
    spec: {
      group: GROUP,
      version: VERSION,
      groupPriorityMinimum: 100,
      versionPriority: 100,
      insecureSkipTLSVerify: true,
      service: { ...service, port: (server.address() as AddressInfo).port },
    },
  });
  await eventually('the metrics API', () => plane.api.call('GET', `${ROOT}/namespaces/default/pods`));
}
