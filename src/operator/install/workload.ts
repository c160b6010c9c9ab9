import type { JsonObject } from '../../kube/json.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { DEDICATED_TAINT, GUARD_TAINT } from '../../policies/marks.ts';
import { METRICS_PORT, NAME, WEBHOOK_PORT } from '../names.ts';

export const LABELS = { 'app.kubernetes.io/name': NAME, 'app.kubernetes.io/component': 'operator' } as const;

/** The highest that a class outside Kubernetes' own may have. Some providers keep those two to kube-system. */
const PRIORITY = 1_000_000_000;

function container(namespace: string, image: string): JsonObject {
  return {
    name: 'operator',
    image,
    imagePullPolicy: 'IfNotPresent',
    // The delay lets the Service drop the pod before it stops answering.
    args: ['operator', `--namespace=${namespace}`, '--log-level=info', '--shutdown-delay=5s'],
    ports: [
      { name: 'webhook', containerPort: WEBHOOK_PORT },
      { name: 'metrics', containerPort: METRICS_PORT },
    ],
    readinessProbe: { httpGet: { path: '/readyz', port: 'metrics' }, periodSeconds: 5, timeoutSeconds: 3 },
    livenessProbe: { httpGet: { path: '/healthz', port: 'metrics' }, timeoutSeconds: 5, failureThreshold: 6 },
    resources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '1Gi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  };
}

function podSpec(namespace: string, image: string): JsonObject {
  const labelSelector = { matchLabels: LABELS };
  return {
    serviceAccountName: NAME,
    priorityClassName: NAME,
    // Only the operator can take its taints away again, so they must never keep it from running.
    tolerations: [DEDICATED_TAINT, GUARD_TAINT].map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' })),
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    securityContext: {
      runAsNonRoot: true,
      runAsUser: 65532,
      runAsGroup: 65532,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    topologySpreadConstraints: [
      { maxSkew: 1, topologyKey: HOSTNAME_LABEL, whenUnsatisfiable: 'ScheduleAnyway', labelSelector },
    ],
    containers: [container(namespace, image)],
  };
}

/** The priority class, Service, Deployment and budget, as the chart renders them with its default values. */
export function workload(namespace: string, image: string): JsonObject[] {
  const metadata = { name: NAME, namespace, labels: LABELS };
  const selector = { matchLabels: LABELS };
  const ports = [
    { name: 'webhook', port: 443, targetPort: 'webhook' },
    { name: 'metrics', port: METRICS_PORT, targetPort: 'metrics' },
  ];
  const template = { metadata: { labels: LABELS }, spec: podSpec(namespace, image) };
  return [
    {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: NAME, labels: LABELS },
      value: PRIORITY,
    },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: LABELS, ports } },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { replicas: 2, selector, template } },
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata,
      spec: { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector },
    },
  ];
}
