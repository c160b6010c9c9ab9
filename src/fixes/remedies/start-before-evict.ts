import { STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import { isSpot } from '../../kube/nodes.ts';
import { formatAmount } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import { selectsNode } from '../../kube/selectors.ts';
import { repellingTaint } from '../../kube/taints.ts';
import type { Pod } from '../../kube/types/index.ts';
import { governing } from '../../policies/matching.ts';
import type { Headroom } from '../../policies/schema.ts';
import { policyContextOf } from '../../simulator/operator.ts';
import { addPolicy, nameFor } from '../policy.ts';
import { lastingTaints, poolLabel, possibleNodes, tolerationOf } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { mayBeSingleton } from './replicas.ts';

/** A replacement cannot start within a spot node's notice if its own node has yet to boot. */
function* warmRoom(symptom: Symptom, pod: Pod): Iterable<Proposal> {
  const nodes = possibleNodes(symptom);
  const steady = nodes.filter(
    (node) => !isSpot(node) && selectsNode(pod.spec, node) && !repellingTaint(node, pod.spec.tolerations),
  );
  const label = poolLabel(steady, nodes);
  const amounts = [...podRequests(pod.spec)].filter(([, amount]) => amount > 0);
  if (!label || amounts.length === 0) return;
  const requests = Object.fromEntries(amounts.map(([resource, amount]) => [resource, formatAmount(resource, amount)]));
  const tolerations = steady.slice(0, 1).flatMap(lastingTaints).map(tolerationOf);
  const headroom: Headroom = {
    apiVersion: STOWAGE_API_VERSION,
    kind: 'Headroom',
    metadata: { name: nameFor(symptom.written ?? symptom.workload ?? pod, 'spare') },
    spec: {
      nodeSelector: { [label[0]]: label[1] },
      tolerations: tolerations.length > 0 ? tolerations : undefined,
      slots: { count: 1, requests },
    },
  };
  yield {
    title: `keep room for one pod warm on the nodes with ${label.join('=')}, with a Headroom`,
    price: PRICE.addition,
    edits: symptom.add(headroom),
    tradeOff: 'A node may run for that room alone.',
  };
}

/** Spares a workload the second replica that it would need only while it is moved. */
export function* startBeforeEvict(symptom: Symptom): Iterable<Proposal> {
  const { pod, world } = symptom;
  if (
    !symptom.is('drain-outage', 'scale-down-outage', 'spot-outage') ||
    symptom.kind?.role !== 'replicated' ||
    symptom.kind.isStateful ||
    !pod
  )
    return;
  if (governing('startBeforeEvict', pod, policyContextOf(world))) {
    yield* warmRoom(symptom, pod);
    return;
  }
  yield {
    title: 'start a replacement before each eviction, with a startBeforeEvict policy',
    price: mayBeSingleton(symptom) ? PRICE.drastic : PRICE.outlay,
    ...addPolicy(symptom, 'startBeforeEvict', {}),
    tradeOff: 'It runs one more pod only meanwhile.',
  };
}
