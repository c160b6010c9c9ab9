import { memoize, unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { podsOfWorkload } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import { namespaceOf } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import { labelValue, selectsNode } from '../../kube/selectors.ts';
import { repellingTaint } from '../../kube/taints.ts';
import type { Node, PodSpec, SpreadConstraint } from '../../kube/types/index.ts';
import type { World } from '../../simulator/world.ts';
import { workloadKind } from '../../workloads/index.ts';
import type { Observation, SharedCause } from '../drill.ts';
import type { Trial } from '../staging/stage.ts';

/** Whether the constraint counts the node, by its two node policies. */
export function countsNode(constraint: SpreadConstraint, spec: PodSpec, node: Node): boolean {
  return (
    (constraint.nodeAffinityPolicy === 'Ignore' || selectsNode(spec, node)) &&
    (constraint.nodeTaintsPolicy !== 'Honor' || !repellingTaint(node, spec.tolerations))
  );
}

const OLD_PODS_COUNT: SharedCause = {
  headline: 'end a rollout more uneven than their maxSkew',
  explanation:
    'The scheduler counts the old pods too as it places the new ones, and nothing evens them out afterwards.',
};

interface Spread {
  readonly constraint: SpreadConstraint;
  readonly counts: ReadonlyMap<string, number>;
  readonly skew: number;
}

interface Domains {
  readonly nodes: readonly Node[];
  /** By the name of each node that counts. */
  readonly domainOf: ReadonlyMap<string, string>;
  readonly all: readonly string[];
}

/** Most workloads of a cluster spread over the same nodes, and a rollout seldom changes those. */
const domainsOn = memoize((_: World) => new Map<string, Domains>());

function domainsOf(stage: World, nodes: readonly Node[], constraint: SpreadConstraint, spec: PodSpec): Domains {
  const { topologyKey, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const rules = [spec.nodeSelector, spec.affinity?.nodeAffinity, nodeTaintsPolicy && spec.tolerations];
  const key = JSON.stringify([topologyKey, nodeAffinityPolicy, nodeTaintsPolicy, rules]);
  const known = domainsOn(stage).get(key);
  if (known?.nodes.length === nodes.length && known.nodes.every((node, i) => node === nodes[i])) return known;
  const domainOf = new Map<string, string>();
  for (const node of nodes) {
    const domain = labelValue(node.metadata.labels, topologyKey);
    if (domain !== undefined && countsNode(constraint, spec, node)) domainOf.set(node.metadata.name, domain);
  }
  const domains = { nodes, domainOf, all: unique(domainOf.values()) };
  domainsOn(stage).set(key, domains);
  return domains;
}

/** Read from a pod and not from the template, since admission merges `matchLabelKeys` into the selector. */
function spreadsOf({ view }: World, subject: Identity, stage: World): Spread[] {
  const pod = podsOfWorkload(view, subject).findLast(isActive);
  if (!pod) return [];
  return (pod.spec.topologySpreadConstraints ?? []).map((constraint) => {
    const { domainOf, all } = domainsOf(stage, view.list('Node'), constraint, pod.spec);
    const counts = new Map(all.map((domain) => [domain, 0]));
    for (const { spec } of view.selectPods(namespaceOf(pod), constraint.labelSelector).filter(isActive)) {
      const domain = domainOf.get(spec.nodeName ?? '');
      if (domain !== undefined) counts.set(domain, (counts.get(domain) ?? 0) + 1);
    }
    return { constraint, counts, skew: Math.max(...counts.values()) - Math.min(...counts.values()) };
  });
}

/** The constraints that held before the rollout and do not after it. */
export function skewAfterRollout(trial: Trial, subject: Identity): Observation[] {
  const after = spreadsOf(trial.world, subject, trial.before);
  if (after.every(({ skew, constraint }) => skew <= constraint.maxSkew)) return [];
  const [before, workload] = [spreadsOf(trial.before, subject, trial.before), trial.world.view.find(subject)];
  return after.flatMap(
    ({ constraint: { maxSkew, topologyKey, matchLabelKeys }, counts, skew }, index): Observation[] => {
      if (skew <= maxSkew || (before[index]?.skew ?? 0) > maxSkew) return [];
      const tally = [...counts].sort(([, a], [, b]) => b - a).map(([domain, count]) => `${count} in ${domain}`);
      const shown = tally.length > 4 ? [...tally.slice(0, 2), ...tally.slice(-1)] : tally;
      const why = matchLabelKeys?.length
        ? 'The rule only steers each new pod'
        : 'The scheduler counts the old pods too as it places the new ones';
      return [
        {
          rule: 'rollout-skew',
          severity: 'warning',
          subject,
          trial,
          headline: 'ends a rollout more uneven than its maxSkew',
          cause: matchLabelKeys?.length ? undefined : OLD_PODS_COUNT,
          field: workload && workloadKind(workload)?.podField(workload, ['spec', 'topologySpreadConstraints', index]),
          explain: () =>
            `It ends with ${listed(shown, 4)}: a skew of ${skew} over ${topologyKey}, where it allows ${maxSkew}. ${why}, and nothing evens them out afterwards.`,
        },
      ];
    },
  );
}
