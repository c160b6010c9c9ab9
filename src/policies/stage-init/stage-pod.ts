import { ZONE_LABEL } from '../../kube/nodes.ts';
import { controllerReference } from '../../kube/objects.ts';
import { claimNameOf } from '../../kube/pods.ts';
import { labelValue } from '../../kube/selectors.ts';
import type { Container, Labels, Pod, PodSpec, Volume } from '../../kube/types/index.ts';
import { requiring } from '../affinity.ts';
import { hashOf, SPEC_HASH_ANNOTATION, STAGE_LABEL } from '../marks.ts';
import { leadingRun, type StageSettings, uses } from './contract.ts';
import { stageName } from './stages.ts';

/** The image was built for these, on whichever pool it runs. */
const PLATFORM_LABELS = ['kubernetes.io/os', 'kubernetes.io/arch'];
const APPARMOR_PREFIX = 'container.apparmor.security.beta.kubernetes.io/';

function only(map: Labels | undefined, keep: (key: string) => boolean): Labels {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => keep(key)));
}

/** A restore often works out what to fetch from its pod's name or labels, which must be the main pod's. */
function seeingMainPod(container: Container, { metadata }: Pod): Container {
  const env = container.env?.map((variable) => {
    const path = (variable.valueFrom?.fieldRef as { fieldPath?: string } | undefined)?.fieldPath ?? '';
    const label = /^metadata\.labels\['(.*)'\]$/.exec(path)?.[1];
    if (path !== 'metadata.name' && label === undefined) return variable;
    return { name: variable.name, value: label === undefined ? metadata.name : labelValue(metadata.labels, label) };
  });
  return { ...container, env };
}

/** A copy of an ephemeral volume would get a claim of its own, and the main pod an empty disk. */
function shared(volume: Volume, main: Pod): Volume {
  const claimName = volume.ephemeral && claimNameOf(main, volume);
  return claimName ? { name: volume.name, persistentVolumeClaim: { claimName } } : volume;
}

/** The main pod's identity and rights, with the stage's containers and placement, and none of its labels. */
export function stagePod(main: Pod, template: PodSpec, stage: StageSettings, attempt: number): Pod {
  const run = leadingRun(template, stage).map((container) => seeingMainPod(container, main));
  const isRunning = (key: string): boolean => run.some(({ name }) => key === APPARMOR_PREFIX + name);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: stageName(main, attempt),
      namespace: main.metadata.namespace,
      labels: { ...stage.labels, [STAGE_LABEL]: main.metadata.uid ?? '' },
      annotations: {
        ...only(main.metadata.annotations, (key) =>
          key.startsWith(APPARMOR_PREFIX) ? isRunning(key) : !key.startsWith('stowage.dev/'),
        ),
        [SPEC_HASH_ANNOTATION]: hashOf(stage),
      },
      ownerReferences: [{ ...controllerReference(main), blockOwnerDeletion: undefined }],
    },
    spec: {
      ...main.spec,
      initContainers: run.length > 1 ? run.slice(0, -1) : undefined,
      containers: run.slice(-1),
      restartPolicy: 'Never',
      volumes: main.spec.volumes
        ?.filter((volume) => run.some((container) => uses(container, volume)))
        .map((volume) => shared(volume, main)),
      nodeSelector: { ...only(main.spec.nodeSelector, (key) => PLATFORM_LABELS.includes(key)), ...stage.nodeSelector },
      tolerations: stage.tolerations,
      resourceClaims: run.some(({ resources }) => resources?.claims) ? main.spec.resourceClaims : undefined,
      affinity: undefined,
      topologySpreadConstraints: undefined,
      schedulingGates: undefined,
      readinessGates: undefined,
      ephemeralContainers: undefined,
      resources: undefined,
      subdomain: undefined,
    },
  };
}

export function inZones(pod: Pod, zones: string[]): Pod {
  return requiring(pod, [{ matchExpressions: [{ key: ZONE_LABEL, operator: 'In', values: zones }] }]);
}
