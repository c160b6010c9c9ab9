import { groupBy } from '../../collections/lists.ts';
import { isLimitedBy } from '../../control/admission/object-quota.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import { UnansweredError } from '../../kube/errors.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { isKind, kindOf } from '../../kube/kinds.ts';
import { controllerOf, identityOf } from '../../kube/objects.ts';
import { type Platform, platformOf } from '../../kube/platform.ts';
import { selects } from '../../kube/selectors.ts';
import { SECOND } from '../../kube/time.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { asAdmitted, makesPods, podTemplateOf } from '../../workloads/index.ts';
import { BUILT_IN_NODES, nodesByPool } from '../built-in/nodes.ts';
import type { BuiltInCluster } from '../built-in/schema.ts';
import { isHookToRun, type Release, releaseOf } from '../hooks/release.ts';
import { withNodeGroups } from '../node-groups/inference.ts';
import { inFixedOrder } from '../races.ts';
import type { ScenarioSpec } from '../scenario/schema.ts';
import { type Assumption, assumeMissing } from './assumptions.ts';
import { asExisting, latestTime } from './existing.ts';

const NODE_SOURCES = new Set(['Node', 'NodeGroup', 'NodePool']);

export interface BuiltIn {
  readonly cluster: BuiltInCluster;
  /** In all its pools. */
  readonly nodeCount: number;
  /** Whether the user said how large it is, with `--nodes`. */
  readonly isSizeStated: boolean;
  /** Whether it stands for a real cluster, whose pods are in the input while its Nodes are not. */
  readonly isInferred: boolean;
}

/** The input, split at time 0. */
export interface Plan {
  readonly before: readonly KubeObject[];
  /** Those of `before` that are applied, and new: a budget, say, which must be there before its pods. */
  readonly added: readonly KubeObject[];
  readonly atStart: readonly KubeObject[];
  /** Set if some of what is applied are hooks, which are in no other list. */
  readonly release?: Release;
  /** What the Scenarios' steps will apply. */
  readonly later: readonly KubeObject[];
  readonly pruned: readonly KubeObject[];
  /** The made-up nodes that it runs on, if the input has none. */
  readonly builtIn?: BuiltIn;
  readonly assumptions: readonly Assumption[];
  readonly platform: Platform;
  /** Whether something that may make pods could not be read or rendered, such as a remote chart. */
  readonly isPartial: boolean;
  readonly salt?: string;
  readonly start: number;
  /** Whether what exists is manifests alone, whose pods must be brought up before time 0. */
  readonly coldStart: boolean;
}

function bringsPods(object: KubeObject): boolean {
  return makesPods(object) || isKind(object, 'Headroom');
}

/**
 * Of what is applied and new, workloads come at time 0, and so does what a quota may refuse. The rest, and what shows
 * that it is running, is there before.
 */
function isAppliedAtStart(object: KubeObject, owners: ReadonlySet<string>, quotas: readonly KubeObject[]): boolean {
  if (isKind(object, 'Pod')) return !object.spec.nodeName && !object.metadata.uid;
  if (bringsPods(object)) return !owners.has(identityOf(object));
  return !object.metadata.uid && quotas.some((quota) => isLimitedBy(object, quota));
}

/** If a quota has room for only some of the claims, the order decides which. Here those that pods need come last. */
function withUnusedClaimsFirst(objects: readonly KubeObject[]): KubeObject[] {
  const used = new Set(
    objects.flatMap(
      (object) => podTemplateOf(object)?.spec.volumes?.map((volume) => volume.persistentVolumeClaim?.claimName) ?? [],
    ),
  );
  const byUse = groupBy(
    objects,
    (object) => isKind(object, 'PersistentVolumeClaim') && !used.has(object.metadata.name),
  );
  return [...(byUse.get(true) ?? []), ...(byUse.get(false) ?? [])];
}

function prunedBy({ prune, existing, applied }: Inputs): KubeObject[] {
  if (!prune) return [];
  const kept = new Set(applied.map(identityOf));
  return existing.filter(
    (object) =>
      selects(prune, object.metadata.labels) &&
      !kept.has(identityOf(object)) &&
      !controllerOf(object) &&
      !NODE_SOURCES.has(object.kind),
  );
}

function appliedBySteps({ existing, applied }: Inputs): KubeObject[] {
  return [...existing, ...applied]
    .filter((object) => isKind(object, 'Scenario'))
    .flatMap(({ spec }) => spec.steps?.flatMap(({ apply }) => (apply as KubeObject | undefined) ?? []) ?? []);
}

export function describesNodes({ existing, applied }: Inputs): boolean {
  return [existing, applied].some((objects) => objects.some((object) => NODE_SOURCES.has(kindOf(object))));
}

/**
 * Whether the cluster may have objects of this kind although the input shows none. So it is with a kind that RBAC
 * forbade, and with one that is absent from the output of `kubectl get nodes,pods`. Nodes that someone wrote by hand
 * describe a cluster in full.
 */
function unseenKinds({ existing, takenAt, notModelled = [] }: Inputs): (kind: string) => boolean {
  if (takenAt !== undefined) return (kind) => notModelled.some(({ unreadKind }) => unreadKind === kind);
  const isDump = existing.some(({ kind, metadata }) => kind === 'Node' && metadata.uid);
  const seen = new Set(existing.map(({ kind }) => kind));
  return (kind) => isDump && !seen.has(kind);
}

export function planOf(inputs: Inputs, setup: Pick<ScenarioSpec, 'builtInCluster' | 'races'> = {}): Plan {
  const [existing = [], applied = []] = [inputs.existing, inputs.applied]
    .map((objects) => objects.filter((object) => !isKind(object, 'Scenario')).map(asAdmitted))
    .map((objects) => (setup.races ? inFixedOrder(objects) : objects));
  const cluster = describesNodes(inputs)
    ? undefined
    : (setup.builtInCluster ?? { nodes: inputs.builtInNodes ?? BUILT_IN_NODES });
  if (cluster && !setup.builtInCluster && inputs.notModelled?.some(({ unreadKind }) => unreadKind === 'Node'))
    throw new UnansweredError('RBAC forbids reading nodes, and only check and fix can answer without them');
  const nodes = cluster ? nodesByPool(cluster).flat() : [];
  const assumed = assumeMissing([...existing, ...applied], cluster ? () => true : unseenKinds(inputs));

  const known = new Set(applied.length > 0 ? existing.map(identityOf) : []);
  const owners = new Set<string>();
  for (const object of applied)
    for (const owner of object.metadata.ownerReferences ?? []) owners.add(ownerIdentity(object, owner));
  const quotas = [...existing, ...applied].filter(({ kind }) => kind === 'ResourceQuota');
  const byTime = groupBy(
    applied.filter((object) => !isHookToRun(object)),
    (object) =>
      (known.size > 0 && known.has(identityOf(object))) || isAppliedAtStart(object, owners, quotas)
        ? 'at start'
        : 'before',
  );
  const before = withNodeGroups([...nodes, ...assumed.objects, ...existing, ...(byTime.get('before') ?? [])]);
  const showsPods =
    inputs.takenAt !== undefined || existing.some((object) => object.kind === 'Pod' && controllerOf(object));
  return {
    before: asExisting(before),
    added: byTime.get('before') ?? [],
    atStart: quotas.length > 0 ? withUnusedClaimsFirst(byTime.get('at start') ?? []) : (byTime.get('at start') ?? []),
    release: releaseOf(existing, applied),
    later: appliedBySteps(inputs),
    pruned: prunedBy(inputs),
    builtIn: cluster && {
      cluster,
      nodeCount: nodes.length,
      isSizeStated: inputs.builtInNodes !== undefined,
      isInferred: existing.some((object) => isKind(object, 'Pod') && object.spec.nodeName),
    },
    assumptions: assumed.assumptions,
    platform: platformOf(inputs),
    isPartial: inputs.notModelled?.some(({ mayMakePods }) => mayMakePods) ?? false,
    salt: inputs.salt,
    start: Math.ceil((inputs.takenAt ?? latestTime(before)) / SECOND) * SECOND,
    coldStart: !showsPods && existing.some(bringsPods),
  };
}
