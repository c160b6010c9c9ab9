import { MAIN_RESOURCES, PLACEMENT, RESOURCES } from '../pod-fields.ts';

/** The type of each field that a definition's `podFields` may name. */
export const POD_FIELD_TYPES = {
  ...PLACEMENT,
  hostNetwork: 'boolean',
  runtimeClassName: 'string',
  serviceAccountName: 'string',
  volumes: '[]core.v1.Volume',
  labels: '{}string',
  annotations: '{}string',
  image: 'string',
  resources: RESOURCES,
} as const;

export type PodFieldName = keyof typeof POD_FIELD_TYPES;
export const POD_FIELD_NAMES = Object.keys(POD_FIELD_TYPES) as [PodFieldName, ...PodFieldName[]];

/** Where that field is in a pod template. */
export function placeInTemplate(name: string): string {
  if (name === 'labels' || name === 'annotations') return `metadata.${name}`;
  return name === 'resources' ? MAIN_RESOURCES : name === 'image' ? 'spec.containers.0.image' : `spec.${name}`;
}
