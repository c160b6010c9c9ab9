import { listed } from '../../collections/words.ts';
import { selectorKeys } from '../../drills/leak.ts';
import { selectsNode } from '../../kube/selectors.ts';
import { formatTaint, isTolerated } from '../../kube/taints.ts';
import type { Node, Taint } from '../../kube/types/index.ts';
import { appended } from '../pod-rules.ts';
import { addAdmissionPolicy, suitsPolicy } from '../policy.ts';
import { lastingTaints, possibleNodes, tolerationOf } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const MOST_POOLS = 3;

export function* tolerating(
  symptom: Symptom,
  taints: readonly Taint[],
  price: number,
  safety?: 'slip',
): Iterable<Proposal> {
  const [names, tolerations] = [listed(taints.map(formatTaint)), taints.map(tolerationOf)];
  const spec = tolerations.reduce((edited, toleration) => appended(edited, ['tolerations'], toleration), symptom.spec);
  const tradeOff = price >= PRICE.drastic ? 'Those nodes were set aside for something else.' : undefined;
  const common = { tradeOff, setting: `tolerate ${names}` };
  yield { title: `tolerate ${names}`, price, safety, edits: symptom.setSpec(spec), ...common };
  if (!suitsPolicy(symptom)) return;
  const policy = addAdmissionPolicy(symptom, 'place', { tolerations });
  yield { title: `tolerate ${names}, through a PlacementPolicy`, price: price + PRICE.addition, ...policy, ...common };
}

/** A toleration is missing where all the nodes that could hold the pod are tainted. Elsewhere it is trespass. */
export function* missingToleration(symptom: Symptom): Iterable<Proposal> {
  if (symptom.trouble?.kind !== 'no-room') return;
  const { spec } = symptom.trouble.pod;
  const barriers = (node: Node): Taint[] =>
    lastingTaints(node).filter((taint) => !isTolerated(taint, spec.tolerations));
  const devices = spec.containers
    .flatMap(({ resources }) => Object.keys({ ...resources?.limits }))
    .filter((name) => name.includes('/'));
  const wanted = possibleNodes(symptom).filter(
    (node) => selectsNode(spec, node) && devices.every((name) => node.status?.allocatable?.[name] !== undefined),
  );
  const isMeant = wanted.every((node) => barriers(node).length > 0);
  const pools = new Map(
    wanted
      .map(barriers)
      .filter(({ length }) => length > 0)
      .map((taints) => [taints.map(formatTaint).join(), taints]),
  );
  for (const taints of [...pools.values()].slice(0, MOST_POOLS)) {
    const isControlPlane = taints.some(({ key }) => /^node-role\.kubernetes\.io\/(control-plane|master)$/.test(key));
    const price = !isMeant || (isControlPlane && pools.size > 1) ? PRICE.drastic : PRICE.tuning;
    // A pod that selects a pool, or needs its devices, was plainly meant to run there. Any other was not invited.
    const isAskedFor =
      isMeant && pools.size === 1 && (selectorKeys(symptom.trouble.pod).length > 0 || devices.length > 0);
    yield* tolerating(symptom, taints, price, isAskedFor ? 'slip' : undefined);
  }
}
