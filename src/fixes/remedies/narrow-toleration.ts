import { unique } from '../../collections/lists.ts';
import { poolTaintsOf } from '../../drills/leak.ts';
import { selectsNode } from '../../kube/selectors.ts';
import { formatTaint, tolerates, UNREACHABLE_TAINT, UNSCHEDULABLE_TAINT } from '../../kube/taints.ts';
import type { Taint, Toleration } from '../../kube/types/index.ts';
import { itemsAt, without } from '../pod-rules.ts';
import { addAdmissionPolicy } from '../policy.ts';
import { lastingTaints, tolerationOf } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const CORDON: Taint = { key: UNSCHEDULABLE_TAINT, effect: 'NoSchedule' };
const DEAD: Taint = { key: UNREACHABLE_TAINT, effect: 'NoExecute' };
/** What the API server gives a pod that says nothing. */
const USUAL_PATIENCE = 300;

/** To name a pool's taint is to claim the pool, so that is only for a DaemonSet, or a pod with nowhere else to go. */
function taintsToKeep({ nodes, spec, kind }: Symptom): Taint[] {
  const selected = nodes.filter((node) => selectsNode(spec, node));
  const common = selected.filter((node) => poolTaintsOf(node).length === 0);
  return (kind?.role === 'daemon' || common.length === 0 ? selected : common).flatMap(lastingTaints);
}

/** Replaces the tolerations that cover a state of a node with ones for the lasting taints that they also covered. */
function* byName(symptom: Symptom, state: Taint): Iterable<Proposal> {
  const { tolerations = [] } = symptom.spec;
  const broad = tolerations.filter(
    (toleration) => tolerates(toleration, state) && toleration.tolerationSeconds === undefined,
  );
  if (broad.length === 0) return;
  const covered = taintsToKeep(symptom).filter((taint) => broad.some((toleration) => tolerates(toleration, taint)));
  const named = [...new Map(covered.map((taint) => [formatTaint(taint), tolerationOf(taint)])).values()];
  const kept = unique([...tolerations.filter((toleration) => !broad.includes(toleration)), ...named]);
  const isBlanket = broad.some(({ key }) => !key);
  yield {
    title: isBlanket ? 'tolerate taints by name, and not all of them' : `stop tolerating ${state.key}`,
    price: PRICE.addition,
    edits: symptom.setSpec(
      kept.length > 0 ? { ...symptom.spec, tolerations: kept } : without(symptom.spec, ['tolerations']),
    ),
    tradeOff: isBlanket ? 'A taint that comes later keeps it out.' : undefined,
    isFallback: true,
    setting: 'tolerations',
  };
}

function* leaveDeadNodes(symptom: Symptom): Iterable<Proposal> {
  for (const { rule, path } of itemsAt<Toleration>(symptom.spec, ['tolerations'])) {
    if (rule.key !== UNREACHABLE_TAINT || rule.effect !== 'NoExecute' || rule.tolerationSeconds !== undefined) continue;
    yield {
      title: `leave a dead node after ${USUAL_PATIENCE} seconds`,
      price: PRICE.tuning,
      edits: symptom.setOnPods(['spec', ...path, 'tolerationSeconds'], USUAL_PATIENCE),
      setting: 'tolerations',
    };
  }
  yield* byName(symptom, DEAD);
  if (!symptom.spec.tolerations?.some((toleration) => tolerates(toleration, DEAD))) return;
  const policy = addAdmissionPolicy(symptom, 'failover', {});
  yield {
    title: 'leave a dead node, with a failover policy',
    price: PRICE.outlay,
    ...policy,
    setting: 'tolerations',
    isFallback: true,
  };
}

/** For a pod that tolerates so much that it stays on a node that is cordoned, or dead. */
export function* narrowToleration(symptom: Symptom): Iterable<Proposal> {
  if (symptom.is('drain-returns')) yield* byName(symptom, CORDON);
  if (symptom.is('node-loss-stuck') && !symptom.kind?.isStateful) yield* leaveDeadNodes(symptom);
}
