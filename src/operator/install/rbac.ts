import { compareText, groupBy, unique } from '../../collections/lists.ts';
import type { Write } from '../../control/writes.ts';
import type { JsonObject } from '../../kube/json.ts';
import { groupOf } from '../../kube/kinds.ts';
import { POLICY_WRITES } from '../../policies/index.ts';
import { NAME } from '../names.ts';
import { CLUSTER_ROLE, RESOURCES, type Resource } from '../resources.ts';
import { LABELS } from './workload.ts';

const RBAC = 'rbac.authorization.k8s.io';

interface Right {
  readonly scope: 'cluster' | 'namespace';
  readonly group: string;
  readonly resource: string;
  readonly verb: string;
  readonly name?: string;
}

const NEEDED_FOR: Readonly<Record<Exclude<Write['verb'], 'event'>, { verb: string; subresource?: string }>> = {
  create: { verb: 'create' },
  update: { verb: 'patch' },
  updateStatus: { verb: 'patch', subresource: '/status' },
  delete: { verb: 'delete' },
  evict: { verb: 'create', subresource: '/eviction' },
};

/** The only Deployments that the operator writes are its placeholders. */
const WRITTEN_AT_HOME = ['Deployment'];

const FURTHER_RIGHTS: readonly Right[] = [
  { scope: 'cluster', group: '', resource: 'events', verb: 'create' },
  // By this right a fail-closed policy's admission rule knows the operator, and lets its stage pods through.
  { scope: 'cluster', group: 'stowage.dev', resource: 'placementpolicies/status', verb: 'update' },
];

function writesTo({ kind, only }: Resource): readonly Write['verb'][] {
  if (only) return kind === CLUSTER_ROLE ? [] : ['create', 'update', 'delete'];
  return (POLICY_WRITES as Readonly<Record<string, readonly Write['verb'][]>>)[kind] ?? [];
}

function rightsOver(resource: Resource): Right[] {
  const { kind, plural, only, namespaced } = resource;
  const scope = only && namespaced ? 'namespace' : 'cluster';
  const read = { scope, group: groupOf(resource.apiVersion), resource: plural, name: only } as const;
  const writes = writesTo(resource).flatMap((write): Right[] => {
    if (write === 'event') return [];
    const { verb, subresource = '' } = NEEDED_FOR[write];
    // RBAC cannot limit `create` to a name.
    const name = verb === 'create' ? undefined : only;
    const where = WRITTEN_AT_HOME.includes(kind) ? 'namespace' : scope;
    return [{ ...read, scope: where, resource: plural + subresource, verb, name }];
  });
  return [{ ...read, verb: 'list' }, { ...read, verb: 'watch' }, ...writes];
}

/** One rule for the resources that share a group, a name and their verbs. */
function rulesFor(rights: readonly Right[]): JsonObject[] {
  const byResource = [...groupBy(rights, ({ group, resource, name }) => `${group} ${resource} ${name}`).values()];
  const entries = byResource.map((same) => ({ ...(same[0] as Right), verbs: unique(same.map(({ verb }) => verb)) }));
  const rules = groupBy(entries, ({ group, verbs, name = '' }) => `${group} ${name} ${verbs}`);
  return [...rules]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, same]) => {
      const { group, name, verbs } = same[0] as (typeof entries)[number];
      const resources = same.map(({ resource }) => resource).sort();
      return { apiGroups: [group], resources, ...(name && { resourceNames: [name] }), verbs };
    });
}

/** The ServiceAccount, with the rights that follow from what the operator caches and what the policies write. */
export function accessRights(namespace: string): JsonObject[] {
  const rights = [...RESOURCES.flatMap(rightsOver), ...FURTHER_RIGHTS];
  const subjects = [{ kind: 'ServiceAccount', name: NAME, namespace }];
  const roleAndBinding = (kind: string, scope: Right['scope']): JsonObject[] => {
    const metadata = { name: NAME, ...(scope === 'namespace' && { namespace }), labels: LABELS };
    const roleRef = { apiGroup: RBAC, kind, name: NAME };
    return [
      { apiVersion: `${RBAC}/v1`, kind, metadata, rules: rulesFor(rights.filter((right) => right.scope === scope)) },
      { apiVersion: `${RBAC}/v1`, kind: `${kind}Binding`, metadata, roleRef, subjects },
    ];
  };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: NAME, namespace, labels: LABELS } },
    ...roleAndBinding('ClusterRole', 'cluster'),
    ...roleAndBinding('Role', 'namespace'),
  ];
}
