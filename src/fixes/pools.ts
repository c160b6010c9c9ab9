import { minBy } from '../collections/lists.ts';
import type { Edit } from '../kube/edits.ts';
import { HOSTNAME_LABEL } from '../kube/nodes.ts';
import { labelValue } from '../kube/selectors.ts';
import { taintsOf } from '../kube/taints.ts';
import type { Node, PodSpec, Requirement, Taint } from '../kube/types/index.ts';
import type { Settings } from '../policies/schema.ts';
import { groupNode, MADE_UP_LABELS } from '../simulator/node-groups/nodes.ts';
import { appended, itemsAt, REQUIRED } from './pod-rules.ts';
import type { Symptom } from './symptom.ts';

const PASSING_TAINT =
  /^(node\.(cloudprovider\.)?kubernetes\.io\/|karpenter\.sh\/|ToBeDeletedByClusterAutoscaler$|DeletionCandidate)/;

/** Whether the taint says that a node is unwell or on its way out, which is nothing to tolerate. */
export function isPassing({ key }: Taint): boolean {
  return PASSING_TAINT.test(key);
}

/** The taints that keep pods off a node for as long as it lives. */
export function lastingTaints(node: Node): Taint[] {
  return taintsOf(node).filter((taint) => taint.effect !== 'PreferNoSchedule' && !isPassing(taint));
}

/** Fit for a pod, and for a policy. */
type StrictToleration = NonNullable<Settings<'place'>['tolerations']>[number];

export function tolerationOf({ key, value, ...rest }: Taint): StrictToleration {
  const effect = rest.effect as StrictToleration['effect'];
  return value ? { key, value, effect } : { key, operator: 'Exists', effect };
}

/** The nodes there are, and one of each group that can grow. */
export function possibleNodes({ nodes, view }: Symptom): Node[] {
  return [...nodes, ...view.list('NodeGroup').flatMap((group) => (group.spec.autoscale ? groupNode(group, 1) : []))];
}

/** A label that all the pool's nodes have and no other does. One that echoes a taint is best, and our own come last. */
export function poolLabel(pool: readonly Node[], all: readonly Node[]): [string, string] | undefined {
  const [sample] = pool;
  if (!sample) return undefined;
  const members = new Set(pool);
  const labels = Object.entries(sample.metadata.labels ?? {}).filter(([key, value]) =>
    all.every((node) => (labelValue(node.metadata.labels, key) === value) === members.has(node)),
  );
  return minBy(labels, ([key, value]) => {
    if (MADE_UP_LABELS.includes(key)) return 3;
    if (key === HOSTNAME_LABEL) return 4;
    if (taintsOf(sample).some((taint) => taint.key === key || taint.value === value)) return 0;
    return key.includes('kubernetes.io/') ? 2 : 1;
  });
}

/** What a person must put right in edits that select nodes by a label of the simulation's own. */
export function madeUpLabelSteps(edits: readonly Edit[]): string[] {
  const text = JSON.stringify(edits);
  return MADE_UP_LABELS.filter((label) => text.includes(`"${label}"`)).map(
    (label) =>
      `In place of ${label}, which only simulated nodes have, write the label that marks those nodes in your cluster.`,
  );
}

/** The spec with one more thing required of a node. Terms are alternatives, so each gets it. */
export function requiring(spec: PodSpec, requirement: Requirement): PodSpec {
  const terms = ['affinity', 'nodeAffinity', REQUIRED, 'nodeSelectorTerms'];
  const paths = itemsAt(spec, terms).map(({ path }) => path);
  return (paths.length > 0 ? paths : [[...terms, 0]]).reduce(
    (edited, path) => appended(edited, [...path, 'matchExpressions'], requirement),
    spec,
  );
}
