import { groupBy } from '../../collections/lists.ts';
import { allPodsOf } from '../../drills/observing/trouble.ts';
import { withValueAt } from '../../kube/json.ts';
import { identityOf } from '../../kube/objects.ts';
import { hasLabels, matchesNodeTerm, selectsNode } from '../../kube/selectors.ts';
import { formatTaint, isTolerated, tolerates } from '../../kube/taints.ts';
import type { KubeObject, Node, PodSpec } from '../../kube/types/index.ts';
import { isReplicated, podTemplateOf, workloadKind, workloadsIn } from '../../workloads/index.ts';
import { addAdmissionPolicy, operatorStep, policyFor, suitsPolicy } from '../policy.ts';
import { lastingTaints, poolLabel, possibleNodes, requiring } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { tolerating } from './missing-toleration.ts';

const setting = 'pool';

export function* selecting(
  symptom: Symptom,
  [key, value]: [string, string],
  title: string,
  price: number,
  tradeOff: string,
): Iterable<Proposal> {
  const edits = symptom.setSpec(withValueAt(symptom.spec, ['nodeSelector', key], value));
  yield { title, price, edits, tradeOff, setting };
  if (!suitsPolicy(symptom)) return;
  const policy = addAdmissionPolicy(symptom, 'place', { nodeSelector: { [key]: value } });
  yield { title: `${title}, through a PlacementPolicy`, price: price + PRICE.addition, ...policy, tradeOff, setting };
}

/** The missing half of a dedicated pool: the selector to go with a toleration, or the toleration with a preference. */
function* stayInside(symptom: Symptom, spec: PodSpec): Iterable<Proposal> {
  const nodes = possibleNodes(symptom);
  const invitation = (node: Node): string =>
    lastingTaints(node)
      .filter((taint) => spec.tolerations?.some((toleration) => toleration.key && tolerates(toleration, taint)))
      .map(formatTaint)
      .join();
  for (const [taints, pool] of groupBy(nodes, invitation)) {
    const label = taints === '' ? undefined : poolLabel(pool, nodes);
    if (label)
      yield* selecting(
        symptom,
        label,
        `select the pool, with ${label.join('=')}`,
        PRICE.tuning,
        'When the pool is full, a pod stays Pending.',
      );
  }
  const preferences = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  const preferred = nodes.find((node) => preferences.some(({ preference }) => matchesNodeTerm(preference, node)));
  const barriers = preferred ? lastingTaints(preferred).filter((taint) => !isTolerated(taint, spec.tolerations)) : [];
  if (barriers.length > 0) yield* tolerating(symptom, barriers, PRICE.tuning);
}

function keepOut(symptom: Symptom, [key, value]: [string, string]): Proposal {
  const edits = symptom.setSpec(requiring(symptom.spec, { key, operator: 'NotIn', values: [value] }));
  return { title: `keep off the nodes with ${key}=${value}`, price: PRICE.addition, edits };
}

/** Taints the pool that `owner` selects, which shuts out every stranger without an edit to any of them. */
function dedicate(symptom: Symptom, owner: KubeObject, label: [string, string]): Proposal {
  const policy = policyFor(owner, workloadKind(owner)?.selector(owner) ?? {}, 'dedicatedNodes', {
    nodeSelector: { [label[0]]: label[1] },
    evictOthers: true,
  });
  return {
    title: `dedicate the nodes with ${label.join('=')} to ${owner.metadata.name}, with a PlacementPolicy`,
    price: PRICE.outlay,
    edits: symptom.add(policy),
    manual: operatorStep(symptom),
    tradeOff: "Every other workload's pods are moved out of the pool.",
  };
}

function* stayOutside(symptom: Symptom): Iterable<Proposal> {
  const { view, world, observation, nodes } = symptom;
  const hosts = allPodsOf(world, observation.subject).flatMap(
    ({ spec }) => view.get('Node', spec.nodeName ?? '') ?? [],
  );
  const tainted = groupBy(nodes, (node) => lastingTaints(node).map(formatTaint).join());
  for (const [taints, pool] of tainted) {
    const label = taints === '' ? undefined : poolLabel(pool, nodes);
    if (
      label &&
      pool.some(
        (node) =>
          selectsNode(symptom.spec, node) &&
          lastingTaints(node).every((taint) => isTolerated(taint, symptom.spec.tolerations)),
      )
    )
      yield keepOut(symptom, label);
  }
  for (const owner of workloadsIn(view).filter(isReplicated)) {
    const { nodeSelector = {}, tolerations } = podTemplateOf(owner)?.spec ?? {};
    const label = Object.entries(nodeSelector).find(([key]) => !key.includes('kubernetes.io/'));
    const isTrespassed = hosts.some(({ metadata }) => hasLabels(metadata.labels, nodeSelector));
    if (!label || !tolerations || !isTrespassed || identityOf(owner) === observation.subject) continue;
    yield keepOut(symptom, label);
    yield dedicate(symptom, owner, label);
  }
}

export function* ownPool(symptom: Symptom): Iterable<Proposal> {
  const { pod, observation } = symptom;
  if (!symptom.is('placement-leak') || observation.leak === 'system' || !pod) return;
  yield* observation.leak === 'outward' ? stayInside(symptom, pod.spec) : stayOutside(symptom);
}
