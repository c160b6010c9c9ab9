import { type Path, valueAt, withValueAt } from '../../kube/json.ts';
import type { KubeObject, Labels, PodTemplate } from '../../kube/types/index.ts';
import type { Shape } from '../custom-resource.ts';
import { labelled, type PodFields, pathOf, templateFrom } from '../pod-fields.ts';
import { POD_FIELD_TYPES, type PodFieldName, placeInTemplate } from './pod-field-types.ts';
import type { Definition, PodGroup } from './schema.ts';

/** One group of pods of one resource. */
export interface Group {
  readonly definition: PodGroup;
  /** Where the paths of its definition start: at an item of the list `each`, or else at the resource. */
  readonly base: Path;
  readonly name: string;
  readonly labels: Labels;
  readonly replicas: number;
  readonly template: PodTemplate | undefined;
}

export const BUDGET_LIMITS = ['minAvailable', 'maxUnavailable'];
const PLACEHOLDER = /\{([\w.-]+)\}/g;
/** Tells a group's pods from the others', for a definition that gives them no labels. */
const GROUP_LABEL = 'stowage.dev/workload';

export function podFieldsOf({ podFields = {} }: PodGroup): PodFields {
  return Object.fromEntries(Object.entries(podFields).map(([name, path]) => [placeInTemplate(name), path]));
}

function groupAt(object: KubeObject, definition: PodGroup, base: Path): Group[] {
  const at = (path: string): unknown =>
    valueAt(object, [...(path.startsWith('metadata.') ? [] : base), ...pathOf(path)]);
  const filled = (text: string): string => text.replace(PLACEHOLDER, (_, path: string) => String(at(path) ?? ''));
  if (!Object.entries(definition.when ?? {}).every(([path, values]) => values.includes(String(at(path) ?? ''))))
    return [];
  const name = filled(definition.name ?? '{metadata.name}');
  const given = Object.entries(definition.labels ?? { [GROUP_LABEL]: name });
  const labels = Object.fromEntries(given.map(([key, value]) => [key, filled(value)]));
  const template = definition.template
    ? (at(definition.template) as PodTemplate | undefined)
    : templateFrom(valueAt(object, base) as object, podFieldsOf(definition), { name: 'main', image: name });
  const counts = [definition.replicas, definition.minReplicas].flatMap((path) => (path && at(path)) ?? []) as number[];
  const replicas = counts.length > 0 ? Math.max(...counts) : 1;
  return [{ definition, base, name, labels, replicas, template: template && labelled(template, labels) }];
}

export function groupsOf({ pods }: Definition, object: KubeObject): Group[] {
  return pods.flatMap((definition) => {
    if (!definition.each) return groupAt(object, definition, []);
    const list = pathOf(definition.each);
    const items = (valueAt(object, list) ?? []) as unknown[];
    return items.flatMap((_, i) => groupAt(object, definition, [...list, i]));
  });
}

/** The built-in workload that keeps a group's pods. */
export function workloadFor(
  object: KubeObject,
  { definition, base, name, labels, replicas, template }: Group,
): KubeObject[] {
  const { actsLike: kind, volumeClaimTemplates: claims } = definition;
  if (!template) return [];
  const selector = { matchLabels: labels };
  const volumeClaimTemplates = claims && valueAt(object, [...base, ...pathOf(claims)]);
  const finishing = { ...template, spec: { restartPolicy: 'Never', ...template.spec } };
  const spec = {
    Deployment: { replicas, selector, template },
    ReplicaSet: { replicas, selector, template },
    StatefulSet: { replicas, selector, template, volumeClaimTemplates },
    DaemonSet: { selector, template },
    Job: { parallelism: replicas, completions: replicas, template: finishing },
  }[kind];
  const workload = { apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, metadata: { name }, spec };
  return [workload];
}

export function budgetFor(object: KubeObject, { definition, base, name, labels }: Group): KubeObject[] {
  const limits = definition.budget && (valueAt(object, [...base, ...pathOf(definition.budget)]) as object | undefined);
  if (!limits) return [];
  const spec = { ...limits, selector: { matchLabels: labels } };
  const budget = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name }, spec };
  return [budget];
}

/** The fields that a definition reads, with the type that each must have. */
export function fieldsOf({ pods }: Definition): { spec: Shape } {
  const typed = pods.flatMap((group) => {
    const { each, template, replicas, volumeClaimTemplates, podFields = {}, when = {}, name = '', labels = {} } = group;
    const named = [...`${name} ${Object.values(labels).join(' ')}`.matchAll(PLACEHOLDER)].map(([, path]) => path);
    const fields: (readonly [string | undefined, string])[] = [
      ...[...named, ...Object.keys(when)].map((path) => [path, 'any'] as const),
      [template, 'core.v1.PodTemplateSpec'],
      [replicas, 'int32'],
      [group.minReplicas, 'int32'],
      ...BUDGET_LIMITS.map((limit) => [group.budget && `${group.budget}.${limit}`, 'intOrString'] as const),
      [volumeClaimTemplates, '[]core.v1.PersistentVolumeClaim'],
      ...Object.entries(podFields).map(([field, path]) => [path, POD_FIELD_TYPES[field as PodFieldName]] as const),
    ];
    const base = each ? [...pathOf(each), 0] : [];
    return fields.flatMap(([path, type]) =>
      path && !path.startsWith('metadata.')
        ? { path: [...base, ...pathOf(path).map((step) => (typeof step === 'number' ? 0 : step))], type }
        : [],
    );
  });
  // A field within a template, as a name may read, is checked with the template.
  const outermostLast = typed.toSorted((a, b) => b.path.length - a.path.length);
  return outermostLast.reduce((shape, { path, type }) => withValueAt(shape, path, type), { spec: {} });
}
