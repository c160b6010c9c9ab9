import type { View } from '../control/view.ts';
import { withValueAt } from '../kube/json.ts';
import type { ClaimTemplate, Container, KubeObject, PodTemplate, StatefulSet, Volume } from '../kube/types/index.ts';
import { controlledPods, REPLICAS, withReplicasAt } from './common.ts';
import type { CustomResource } from './custom-resource.ts';
import {
  below,
  CONTAINER_PATCHES,
  labelled,
  MAIN_RESOURCES,
  mergedContainers,
  PLACEMENT,
  POD_METADATA,
  passedOn,
  podFieldIn,
  RESOURCES,
  templateFrom,
} from './pod-fields.ts';
import type { WorkloadKind } from './workload-kind.ts';

interface Monitor extends KubeObject {
  spec: {
    replicas?: number;
    shards?: number;
    paused?: boolean;
    image?: string;
    minReadySeconds?: number;
    podManagementPolicy?: string;
    updateStrategy?: StatefulSet['spec']['updateStrategy'];
    containers?: Container[];
    initContainers?: Container[];
    storage?: { emptyDir?: object; ephemeral?: Volume['ephemeral']; volumeClaimTemplate?: Partial<ClaimTemplate> };
  };
}

/** How the operator's kinds differ. */
interface Flavour {
  readonly kind: string;
  /** Of the program, its container, a label, and the start of the StatefulSet's name. */
  readonly name: string;
  readonly volume: 'db' | 'data';
  readonly graceSeconds: number;
  readonly defaultMemory?: string;
  readonly isSharded?: boolean;
}

const POD_FIELDS = {
  metadata: 'spec.podMetadata',
  [MAIN_RESOURCES]: 'spec.resources',
  ...passedOn([...Object.keys(PLACEMENT), 'hostNetwork', 'serviceAccountName', 'volumes']),
};
const CLAIM = ['spec', 'storage', 'volumeClaimTemplate'];
/** The operator's defaults, which its flags can change. */
const RELOADER_SIZE = { cpu: '10m', memory: '50Mi' };
const RELOADER: Container = {
  name: 'config-reloader',
  image: 'prometheus-config-reloader',
  resources: { requests: RELOADER_SIZE, limits: RELOADER_SIZE },
};

const FIELDS = {
  spec: {
    ...PLACEMENT,
    replicas: 'int32',
    shards: 'int32',
    paused: 'boolean',
    image: 'string',
    version: 'string',
    minReadySeconds: 'int32',
    podManagementPolicy: 'string',
    updateStrategy: 'apps.v1.StatefulSetUpdateStrategy',
    podMetadata: POD_METADATA,
    resources: RESOURCES,
    hostNetwork: 'boolean',
    serviceAccountName: 'string',
    volumes: '[]core.v1.Volume',
    containers: CONTAINER_PATCHES,
    initContainers: CONTAINER_PATCHES,
    storage: {
      emptyDir: 'core.v1.EmptyDirVolumeSource',
      ephemeral: 'core.v1.EphemeralVolumeSource',
      volumeClaimTemplate: {
        metadata: { name: 'string', labels: '{}string' },
        spec: 'core.v1.PersistentVolumeClaimSpec',
      },
    },
  },
};

function selectorLabels({ name, isSharded }: Flavour, { metadata }: Monitor): Record<string, string> {
  return {
    'app.kubernetes.io/name': name,
    'app.kubernetes.io/managed-by': 'prometheus-operator',
    'app.kubernetes.io/instance': metadata.name,
    [name]: metadata.name,
    ...(isSharded && { 'operator.prometheus.io/name': metadata.name }),
  };
}

function templateOf(flavour: Flavour, monitor: Monitor): PodTemplate {
  const { name, defaultMemory, graceSeconds } = flavour;
  const { image = name, containers, initContainers } = monitor.spec;
  let template = templateFrom(monitor, POD_FIELDS, { name, image });
  const { requests } = template.spec.containers[0]?.resources ?? {};
  if (defaultMemory && requests?.memory === undefined)
    template = withValueAt(template, ['spec', 'containers', 0, 'resources', 'requests', 'memory'], defaultMemory);
  const spec = {
    terminationGracePeriodSeconds: graceSeconds,
    ...template.spec,
    containers: mergedContainers([...template.spec.containers, RELOADER], containers),
    initContainers,
  };
  return labelled({ ...template, spec }, selectorLabels(flavour, monitor));
}

/** An `emptyDir` or an ephemeral volume wins over the claim template. */
function claimOf({ name, volume }: Flavour, { metadata, spec: { storage } }: Monitor): ClaimTemplate | undefined {
  if (!storage?.volumeClaimTemplate || storage.emptyDir || storage.ephemeral) return undefined;
  const claim = storage.volumeClaimTemplate;
  return {
    metadata: { name: `${name}-${metadata.name}-${volume}`, ...claim.metadata },
    spec: { accessModes: ['ReadWriteOnce'], ...claim.spec },
  };
}

function statefulSetsOf(flavour: Flavour, monitor: Monitor): StatefulSet[] {
  const { replicas = 1, shards = 1, podManagementPolicy = 'Parallel', storage } = monitor.spec;
  const { minReadySeconds, updateStrategy } = monitor.spec;
  const name = `${flavour.name}-${monitor.metadata.name}`;
  const claim = claimOf(flavour, monitor);
  const template = templateOf(flavour, monitor);
  const source =
    storage?.ephemeral && !storage.emptyDir ? { ephemeral: storage.ephemeral } : { emptyDir: storage?.emptyDir ?? {} };
  const volumes = [
    ...(claim ? [] : [{ name: `${name}-${flavour.volume}`, ...source }]),
    ...(template.spec.volumes ?? []),
  ];
  return Array.from({ length: flavour.isSharded ? Math.max(1, shards) : 1 }, (_, shard) => {
    const own: Record<string, string> = flavour.isSharded ? { 'operator.prometheus.io/shard': String(shard) } : {};
    return {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name: shard === 0 ? name : `${name}-shard-${shard}` },
      spec: {
        replicas,
        podManagementPolicy,
        minReadySeconds,
        updateStrategy,
        selector: { matchLabels: { ...selectorLabels(flavour, monitor), ...own } },
        template: labelled({ ...template, spec: { ...template.spec, volumes } }, own),
        volumeClaimTemplates: claim && [claim],
      },
    };
  });
}

function kindFor(flavour: Flavour): WorkloadKind<Monitor> & CustomResource<Monitor> {
  const parts = (view: View, monitor: Monitor): KubeObject[] => view.controlledBy('StatefulSet', monitor);
  return {
    ...withReplicasAt(REPLICAS),
    kind: flavour.kind,
    role: 'replicated',
    isStateful: true,
    immutable: [],
    template: (monitor) => templateOf(flavour, monitor),
    podField: podFieldIn(POD_FIELDS),
    selector: (monitor) => ({ matchLabels: selectorLabels(flavour, monitor) }),
    claimTemplates: (monitor) => [claimOf(flavour, monitor) ?? []].flat().map((claim) => ({ path: CLAIM, claim })),
    pods: (view, monitor) => parts(view, monitor).flatMap((set) => controlledPods(view, set)),
    parts,
    namesPart: (name, part) => part.replace(/-shard-\d+$/, '') === `statefulset/${flavour.name}-${name}`,
    fields: FIELDS,
    objections: (monitor) => below(0, monitor, 'spec.replicas', 'spec.shards'),
    makes: (_, monitor) => statefulSetsOf(flavour, monitor),
    gap: (_, { spec }) => (spec.paused ? 'it is paused, and is judged as it will be once it is resumed' : undefined),
  };
}

export const PROMETHEUS_OPERATOR_KINDS = [
  kindFor({ kind: 'Prometheus', name: 'prometheus', volume: 'db', graceSeconds: 600, isSharded: true }),
  kindFor({ kind: 'Alertmanager', name: 'alertmanager', volume: 'db', graceSeconds: 120, defaultMemory: '200Mi' }),
  kindFor({ kind: 'ThanosRuler', name: 'thanos-ruler', volume: 'data', graceSeconds: 120, defaultMemory: '200Mi' }),
];
