import { listed } from '../../collections/words.ts';
import { podsOfWorkload } from '../../control/workloads.ts';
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

/** Read from a pod and not from the template, since admission merges `matchLabelKeys` into the selector. */
function spreadsOf({ view }: World, subject: string): Spread[] {
  const pod = podsOfWorkload(view, subject).findLast(isActive);
  if (!pod) return [];
  return (pod.spec.topologySpreadConstraints ?? []).map((constraint) => {
    const domains = new Map<string, string>();
    for (const node of view.list('Node')) {
      const domain = labelValue(node.metadata.labels, constraint.topologyKey);
      if (domain !== undefined && countsNode(constraint, pod.spec, node)) domains.set(node.metadata.name, domain);
    }
    const counts = new Map([...domains.values()].map((domain) => [domain, 0]));
    for (const { spec } of view.selectPods(namespaceOf(pod), constraint.labelSelector).filter(isActive)) {
      const domain = domains.get(spec.nodeName ?? '');
      if (domain !== undefined) counts.set(domain, (counts.get(domain) ?? 0) + 1);
    }
    return { constraint, counts, skew: Math.max(...counts.values()) - Math.min(...counts.values()) };
  });
}

/** The constraints that held before the rollout and do not after it. */
export function skewAfterRollout(trial: Trial, subject: string): Observation[] {
  const after = spreadsOf(trial.world, subject);
  if (after.every(({ skew, constraint }) => skew <= constraint.maxSkew)) return [];
  const [before, workload] = [spreadsOf(trial.before, subject), trial.world.view.find(subject)];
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
