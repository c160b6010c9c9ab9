import { groupBy } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { isKind, kindOf } from '../../kube/kinds.ts';
import { controllerOf, identityOf } from '../../kube/objects.ts';
import { selects } from '../../kube/selectors.ts';
import { SECOND } from '../../kube/time.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { withContainerNames } from '../knative/defaults.ts';
import { withNodeGroups } from '../node-groups/inference.ts';
import { type Assumption, BUILT_IN_NODES, builtInCluster } from './built-in.ts';
import { asExisting, latestTime } from './existing.ts';

const POD_MAKERS = new Set(['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob', 'KnativeService', 'Headroom']);
const NODE_SOURCES = new Set(['Node', 'NodeGroup', 'NodePool']);

/** The input, split at time 0. */
export interface Plan {
  readonly before: readonly KubeObject[];
  readonly atStart: readonly KubeObject[];
  /** What the Scenarios' steps will apply. */
  readonly later: readonly KubeObject[];
  readonly pruned: readonly KubeObject[];
  /** The size of the built-in cluster, if that is what it runs on. */
  readonly builtInNodes?: number;
  readonly assumptions: readonly Assumption[];
  readonly salt?: string;
  readonly start: number;
  /** Whether what exists is manifests alone, whose pods must be brought up before time 0. */
  readonly coldStart: boolean;
}

/** Of what is applied and new, workloads come at time 0. The rest, and what shows that it is running, is there before. */
function isAppliedAtStart(object: KubeObject, owners: ReadonlySet<string>): boolean {
  if (isKind(object, 'Pod')) return !object.spec.nodeName && !object.metadata.uid;
  return POD_MAKERS.has(kindOf(object)) && !owners.has(identityOf(object));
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

export function planOf(inputs: Inputs): Plan {
  const [existing = [], applied = []] = [inputs.existing, inputs.applied].map((objects) =>
    objects.filter((object) => !isKind(object, 'Scenario')).map(withContainerNames),
  );
  const all = [...existing, ...applied];
  const builtInNodes = all.some((object) => NODE_SOURCES.has(kindOf(object)))
    ? undefined
    : (inputs.builtInNodes ?? BUILT_IN_NODES);
  const builtIn = builtInNodes === undefined ? undefined : builtInCluster(all, builtInNodes);

  const known = new Set(applied.length > 0 ? existing.map(identityOf) : []);
  const owners = new Set<string>();
  for (const object of applied)
    for (const owner of object.metadata.ownerReferences ?? []) owners.add(ownerIdentity(object, owner));
  const byTime = groupBy(applied, (object) =>
    (known.size > 0 && known.has(identityOf(object))) || isAppliedAtStart(object, owners) ? 'at start' : 'before',
  );
  const before = withNodeGroups([...(builtIn?.objects ?? []), ...existing, ...(byTime.get('before') ?? [])]);
  const showsPods =
    inputs.takenAt !== undefined || existing.some((object) => object.kind === 'Pod' && controllerOf(object));
  return {
    before: asExisting(before),
    atStart: byTime.get('at start') ?? [],
    later: appliedBySteps(inputs),
    pruned: prunedBy(inputs),
    builtInNodes,
    assumptions: builtIn?.assumptions ?? [],
    salt: inputs.salt,
    start: Math.ceil((inputs.takenAt ?? latestTime(before)) / SECOND) * SECOND,
    coldStart: !showsPods && existing.some((object) => POD_MAKERS.has(kindOf(object))),
  };
}
