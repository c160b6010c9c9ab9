import { isEqual, type Path, valueAt, withValueAt } from '../kube/json.ts';
import type { Container, KubeObject, PodTemplate } from '../kube/types/index.ts';
import type { Objection, Shape } from './custom-resource.ts';
import type { WorkloadKind } from './workload-kind.ts';

/** For a kind with no whole pod template: each field of the template, and the field of the resource that sets it. */
export type PodFields = Readonly<Record<string, string>>;

export const MAIN_RESOURCES = 'spec.containers.0.resources';

/** The fields of a pod's spec that say where it goes, which most operators pass on under the same names. */
export const PLACEMENT = {
  nodeSelector: '{}string',
  affinity: 'core.v1.Affinity',
  tolerations: '[]core.v1.Toleration',
  topologySpreadConstraints: '[]core.v1.TopologySpreadConstraint',
  priorityClassName: 'string',
  schedulerName: 'string',
  terminationGracePeriodSeconds: 'int64',
} as const;
export const POD_METADATA: Shape = { labels: '{}string', annotations: '{}string' };
export const RESOURCES = 'core.v1.ResourceRequirements';
/** Containers that an operator merges into its own, so that a name may be all that they have. */
export const CONTAINER_PATCHES: Shape = [
  { name: 'string', image: 'string', resources: RESOURCES, restartPolicy: 'string' },
];

/** `spec.containers.0.name` as a path. */
export function pathOf(text: string): Path {
  return text.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
}

/** These fields of a pod's spec, each kept under its own name in `holder`. */
export function passedOn(names: readonly string[], holder = 'spec'): PodFields {
  return Object.fromEntries(names.map((name) => [`spec.${name}`, `${holder}.${name}`]));
}

/** A template of one container, with the fields that the resource sets. */
export function templateFrom(source: object, fields: PodFields, main: Container): PodTemplate {
  return Object.entries(fields).reduce<PodTemplate>(
    (template, [to, from]) => {
      const value = valueAt(source, pathOf(from));
      return value === undefined ? template : withValueAt(template, pathOf(to), value);
    },
    { spec: { containers: [main] } },
  );
}

export function podFieldIn(fields: PodFields): WorkloadKind['podField'] {
  const pairs = Object.entries(fields).map(([to, from]) => [pathOf(to), pathOf(from)] as const);
  return (_, field) => {
    const pair = pairs.find(([to]) => isEqual(to, field.slice(0, to.length)));
    return pair && [...pair[1], ...field.slice(pair[0].length)];
  };
}

/** The template with the labels that its operator adds, which win over the user's. */
export function labelled(template: PodTemplate, labels: Record<string, string>): PodTemplate {
  return { ...template, metadata: { ...template.metadata, labels: { ...template.metadata?.labels, ...labels } } };
}

/** A patch changes the container of its name, or else is one more. */
export function mergedContainers(own: readonly Container[], patches: readonly Container[] = []): Container[] {
  return [
    ...own.map((container) => ({ ...container, ...patches.find(({ name }) => name === container.name) })),
    ...patches.filter(({ name }) => !own.some((container) => container.name === name)),
  ];
}

export function missing(object: KubeObject, ...fields: string[]): Objection[] {
  return fields
    .map(pathOf)
    .filter((path) => valueAt(object, path) === undefined)
    .map((path) => ({ path, message: 'is required', suggestion: 'Add it. If it is there, check its indentation.' }));
}

export function below(least: number, object: KubeObject, ...fields: string[]): Objection[] {
  return fields
    .map(pathOf)
    .filter((path) => Number(valueAt(object, path)) < least)
    .map((path) => ({ path, message: `must be at least ${least}`, suggestion: 'Raise it.' }));
}
