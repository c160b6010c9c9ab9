import { DEFAULT_VERSION, NEWEST_MINOR } from '../../kube/features.ts';

/** The minor versions of Kubernetes that accept something, both ends included. */
export interface Versions {
  readonly from: number;
  readonly to?: number;
}

const CONTAINER = { restartPolicyRules: { from: 34 } };

/**
 * The fields that only some of the modelled versions have, by their struct. Those up to 1.34 are from the OpenAPI
 * documents of real API servers, and the later ones from the source of k8s.io/api.
 */
const FIELDS: Readonly<Record<string, Readonly<Record<string, Versions>>>> = {
  'autoscaling.v2.HPAScalingRules': { tolerance: { from: 33 } },
  'batch.v1.JobSpec': { scheduling: { from: 37 } },
  'core.v1.Container': CONTAINER,
  'core.v1.EphemeralContainer': CONTAINER,
  'core.v1.EnvVarSource': { fileKeyRef: { from: 34 } },
  'core.v1.Lifecycle': { stopSignal: { from: 33 } },
  'core.v1.PodSecurityContext': { seLinuxChangePolicy: { from: 32 } },
  'core.v1.PodSpec': {
    resources: { from: 32 },
    hostnameOverride: { from: 34 },
    workloadRef: { from: 35, to: 35 },
    schedulingGroup: { from: 36 },
  },
  'core.v1.VolumeProjection': { podCertificate: { from: 34 } },
  'storage.v1.CSIDriverSpec': { nodeAllocatableUpdatePeriodSeconds: { from: 33 } },
};

const BY_STRUCT = new Map(Object.entries(FIELDS).map(([struct, fields]) => [struct, new Map(Object.entries(fields))]));

export function versionedFieldsOf(struct: string): ReadonlyMap<string, Versions> | undefined {
  return BY_STRUCT.get(struct);
}

export function includesMinor({ from, to = NEWEST_MINOR }: Versions, minor: number): boolean {
  return from <= minor && minor <= to;
}

export function versionAdvice({ from, to }: Versions): string {
  const which = from === to ? `Only 1.${from} has it` : `It came with 1.${from}`;
  const flag = `--kubernetes-version 1.${Math.max(from, Math.min(to ?? NEWEST_MINOR, DEFAULT_VERSION.minor))}`;
  return `${which}. Remove it, or if that is what your cluster runs, pass ${flag}.`;
}
