import { joiner } from '../../collections/joiner.ts';
import { mergeLabelKeys } from '../../control/admission/label-keys.ts';
import { findController } from '../../control/workloads.ts';
import { isEqual } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import { isEmptySelector, labelValue, requirementsOf, selectsNode } from '../../kube/selectors.ts';
import { repellingTaint } from '../../kube/taints.ts';
import type { LabelSelector, Labels, SpreadConstraint } from '../../kube/types/index.ts';
import type { Column } from '../cache/columns.ts';
import { memoizeRuns } from '../cache/memo.ts';
import type { CountBySlot } from '../cache/pod-counts.ts';
import { podSelector } from '../cache/terms.ts';
import type { Cycle } from '../framework.ts';
import { nodeSelectionKey } from './node-affinity.ts';
import { keyOfPart } from './shared.ts';

const SYSTEM_DEFAULTS: readonly SpreadConstraint[] = [
  { topologyKey: HOSTNAME_LABEL, maxSkew: 3, whenUnsatisfiable: 'ScheduleAnyway' },
  { topologyKey: ZONE_LABEL, maxSkew: 5, whenUnsatisfiable: 'ScheduleAnyway' },
];
const NO_PODS: CountBySlot = new Map();
const withPart = joiner(' ');
const withSelection = joiner(' selecting ');
const withTolerations = joiner(' tolerating ');

const sharedSelectors = memoizeRuns(
  ({ labelSelector }: { labelSelector: LabelSelector; namespace: string }) => labelSelector,
  (a, b) => a.namespace === b.namespace && isEqual(a.labelSelector, b.labelSelector),
  ({ labelSelector, namespace }) =>
    isEmptySelector(labelSelector) ? undefined : [podSelector({ labelSelector }, namespace)],
);

const withSelector = memoizeRuns(
  ({ labelSelector }: { all: readonly SpreadConstraint[]; labelSelector: LabelSelector }) => labelSelector,
  (a, b) => a.all === b.all && isEqual(a.labelSelector, b.labelSelector),
  ({ all, labelSelector }): SpreadConstraint[] =>
    isEmptySelector(labelSelector) ? [] : all.map((constraint) => Object.assign({ labelSelector }, constraint)),
);

interface Kin {
  readonly owned: LabelSelector | undefined;
  /** The selectors of its Services, and of its ReplicationController. */
  readonly plain: readonly (Labels | undefined)[];
}

/** The same kin give the very same selector, which the caches above then know. */
const selectorOfKin = memoizeRuns(
  ({ owned, plain }: Kin) => owned ?? plain[0] ?? plain,
  (a, b) => a.owned === b.owned && isEqual(a.plain, b.plain),
  ({ owned, plain }): LabelSelector => ({
    matchLabels: Object.assign({}, ...plain),
    matchExpressions: requirementsOf(owned),
  }),
);

/** Selects the pod's siblings: those of the same Services and the same controller. */
function siblingSelector({ pod, view }: Cycle): LabelSelector | undefined {
  const controller = findController(view, pod);
  const services = view.selecting('Service', pod);
  const isSet = controller && (isKind(controller, 'ReplicaSet') || isKind(controller, 'StatefulSet'));
  const owned = isSet ? controller.spec.selector : undefined;
  const legacy = controller && isKind(controller, 'ReplicationController') ? controller.spec.selector : undefined;
  if (services.length === 0 && !legacy) return owned;
  return selectorOfKin({ owned, plain: [...services.map(({ spec }) => spec?.selector), legacy] });
}

export function usesSystemDefaults({ pod, args }: Cycle): boolean {
  return !pod.spec.topologySpreadConstraints?.length && args.PodTopologySpread?.defaultingType !== 'List';
}

/** The pod's constraints of one kind or, if it has none of either kind, the profile's. */
export function constraintsOf(cycle: Cycle, action: 'DoNotSchedule' | 'ScheduleAnyway'): SpreadConstraint[] {
  const { spec, metadata } = cycle.pod;
  const applies = ({ whenUnsatisfiable }: SpreadConstraint): boolean => whenUnsatisfiable === action;
  if (spec.topologySpreadConstraints?.length) {
    return spec.topologySpreadConstraints.filter(applies).map((own) => mergeLabelKeys(own, metadata.labels));
  }
  const all = usesSystemDefaults(cycle) ? SYSTEM_DEFAULTS : (cycle.args.PodTopologySpread?.defaultConstraints ?? []);
  const labelSelector = all.some(applies) && siblingSelector(cycle);
  return labelSelector ? withSelector({ all, labelSelector }).filter(applies) : [];
}

/** An empty selector counts no pods, and terminating pods never count. */
export function podsCounted({ info, snapshot, view, table }: Cycle, { labelSelector }: SpreadConstraint): CountBySlot {
  const selectors = labelSelector && sharedSelectors({ labelSelector, namespace: info.namespace });
  return selectors ? snapshot.podCounts.matching(selectors, false, view, table) : NO_PODS;
}

/** Marks the nodes whose pods a constraint counts: those that have all of `keys` and pass its node policies. */
export function nodesCounted(
  { pod: { spec }, snapshot }: Cycle,
  { topologyKey, nodeAffinityPolicy, nodeTaintsPolicy }: Partial<SpreadConstraint>,
  keys: readonly string[],
): Column {
  const bySelection = nodeAffinityPolicy !== 'Ignore';
  const byTaints = nodeTaintsPolicy === 'Honor';
  let key = withPart('spread', topologyKey ?? '');
  for (const label of keys) key = withPart(key, label);
  if (bySelection) key = withSelection(key, nodeSelectionKey(spec));
  if (byTaints) key = withTolerations(key, keyOfPart(spec.tolerations));
  return snapshot.nodeColumns.read(key, (stale, marks) =>
    stale.forEach((slot) => {
      const { node } = snapshot.info(slot);
      if (keys.some((label) => labelValue(node.metadata.labels, label) === undefined)) return;
      if ((bySelection && !selectsNode(spec, node)) || (byTaints && repellingTaint(node, spec.tolerations))) return;
      marks[slot] = 0;
    }),
  );
}
