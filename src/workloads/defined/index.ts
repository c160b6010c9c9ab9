import { sumOf } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import type { FieldChange } from '../../kube/edits.ts';
import { type Path, valueAt } from '../../kube/json.ts';
import { isKind, kindOf } from '../../kube/kinds.ts';
import type { ClaimTemplate, KubeObject } from '../../kube/types/index.ts';
import { controlledPods } from '../common.ts';
import type { CustomResource, Objection } from '../custom-resource.ts';
import { below, missing, pathOf, podFieldIn } from '../pod-fields.ts';
import type { WorkloadKind } from '../workload-kind.ts';
import { BUDGET_LIMITS, budgetFor, fieldsOf, type Group, groupsOf, podFieldsOf, workloadFor } from './groups.ts';
import type { Definition } from './schema.ts';

export type DefinedKind = WorkloadKind & CustomResource & { hasPods(object: KubeObject): boolean };

/** Reading copies a user's definition onto each resource that it describes, so that an object alone tells its kind. */
export const DEFINITION_ANNOTATION = 'stowage.dev/definition';

export function kindDefinedBy({ group, kind }: Definition): string {
  return kindOf({ apiVersion: `${group}/`, kind });
}

function within({ base }: Group, path: string | undefined): Path | undefined {
  return path === undefined ? undefined : [...base, ...pathOf(path)];
}

function objectionsTo(object: KubeObject, group: Group): Objection[] {
  const [template, replicas] = [group.definition.template, group.definition.replicas].map((path) =>
    within(group, path)?.join('.'),
  );
  return [...(template ? missing(object, template) : []), ...(replicas ? below(0, object, replicas) : [])];
}

/** A group's pods are kept by a built-in workload. If that is a ReplicaSet, findings name the resource itself. */
export function definedKind(definition: Definition): DefinedKind {
  const groups = (object: KubeObject): Group[] => groupsOf(definition, object);
  /** A fix cannot tell which of several groups it is for, so only a lone group can be edited. */
  const lone = (object: KubeObject): Group | undefined => (groups(object).length === 1 ? groups(object)[0] : undefined);
  const isDirect = definition.pods.some(({ actsLike }) => actsLike === 'ReplicaSet');
  const parts = (view: View, object: KubeObject): KubeObject[] =>
    (['Deployment', 'StatefulSet', 'DaemonSet', 'Job'] as const).flatMap((kind) => view.controlledBy(kind, object));
  return {
    kind: kindDefinedBy(definition),
    hasPods: (object) => groups(object).length > 0,
    role: 'replicated',
    immutable: [],
    template: (object) => groups(object)[0]?.template,
    podField(object, field): Path | undefined {
      const group = lone(object);
      if (!group) return undefined;
      const { template } = group.definition;
      const path = template
        ? [...pathOf(template), ...field]
        : podFieldIn(podFieldsOf(group.definition))(object, field);
      return path && [...group.base, ...path];
    },
    selector: (object) => lone(object) && { matchLabels: lone(object)?.labels },
    claimTemplates: (object) =>
      groups(object).flatMap((group) => {
        const path = within(group, group.definition.volumeClaimTemplates);
        const claims = (path && (valueAt(object, path) as ClaimTemplate[] | undefined)) ?? [];
        return claims.map((claim, i) => ({ path: [...(path ?? []), i], claim }));
      }),
    pods: (view, object) => (isDirect ? [object] : parts(view, object)).flatMap((part) => controlledPods(view, part)),
    replicas: (object) => sumOf(groups(object), ({ replicas }) => replicas),
    scale(object, value): FieldChange[] {
      const group = lone(object);
      const path = group && within(group, group.definition.replicas);
      return path ? [{ path, value }] : [];
    },
    ...(!isDirect && { parts }),
    fields: fieldsOf(definition),
    objections: (object) => groups(object).flatMap((group) => objectionsTo(object, group)),
    makes: (_, object) =>
      groups(object).flatMap((group) => [...workloadFor(object, group), ...budgetFor(object, group)]),
    fieldFor(object, made, [, limit = '']): Path | undefined {
      const group = groups(object).find(({ name }) => name === made.metadata.name);
      const path = group && isKind(made, 'PodDisruptionBudget') ? within(group, group.definition.budget) : undefined;
      return path && BUDGET_LIMITS.includes(String(limit)) ? [...path, limit] : undefined;
    },
  };
}
