import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { keyFor } from '../../kube/objects.ts';
import type { Deployment, Labels, PodSpec, PriorityClass } from '../../kube/types/index.ts';
import type { Scope } from '../context.ts';
import { HEADROOM_LABEL } from '../marks.ts';
import { ifOurs, ownedBy } from '../owned.ts';
import type { Headroom } from '../schema.ts';
import { tolerationsOf } from './size.ts';

const PAUSE_IMAGE = 'registry.k8s.io/pause:3.10';
/** The lowest at which the cluster autoscaler still adds a node for a pod. */
const PRIORITY = -10;

function nameFor(headroomName: string): string {
  return `stowage-headroom-${headroomName}`;
}

export function wantedBy({ spec }: Headroom): number {
  return spec.nodes ?? spec.slots?.count ?? 0;
}

export function objectsOf(
  name: string,
  { view, operatorNamespace }: Scope,
): { deployment?: Deployment; priorityClass?: PriorityClass } {
  return {
    deployment: ifOurs(view.get('Deployment', keyFor(operatorNamespace, nameFor(name))), HEADROOM_LABEL),
    priorityClass: ifOurs(view.get('PriorityClass', nameFor(name)), HEADROOM_LABEL),
  };
}

export function priorityClassFor(headroom: Headroom): PriorityClass {
  const metadata = ownedBy(headroom, HEADROOM_LABEL, nameFor(headroom.metadata.name));
  return {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata,
    value: PRIORITY,
    preemptionPolicy: 'Never',
  };
}

function placeholder(headroom: Headroom, requests: Labels, scope: Scope): PodSpec {
  const { name } = headroom.metadata;
  const { nodeSelector, nodes, image = PAUSE_IMAGE } = headroom.spec;
  // This only keeps two placeholders off one large node. It is the requests that hold the room.
  const apart = { labelSelector: { matchLabels: { [HEADROOM_LABEL]: name } }, topologyKey: HOSTNAME_LABEL };
  return {
    nodeSelector,
    tolerations: tolerationsOf(headroom, scope.view),
    affinity:
      nodes === undefined
        ? undefined
        : { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } },
    priorityClassName: nameFor(name),
    terminationGracePeriodSeconds: 0,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: { runAsNonRoot: true, runAsUser: 65535, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      {
        name: 'placeholder',
        image,
        resources: { requests, limits: requests },
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
      },
    ],
  };
}

export function deploymentFor(headroom: Headroom, requests: Labels, scope: Scope): Deployment {
  const metadata = ownedBy(headroom, HEADROOM_LABEL, nameFor(headroom.metadata.name), scope.operatorNamespace);
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: {
      replicas: wantedBy(headroom),
      // A surge would buy a node for each resize.
      strategy: { type: 'Recreate' },
      revisionHistoryLimit: 0,
      selector: { matchLabels: metadata.labels },
      template: { metadata: { labels: metadata.labels }, spec: placeholder(headroom, requests, scope) },
    },
  };
}
