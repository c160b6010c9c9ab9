import { isSpot, SPOT_LABELS } from '../../kube/nodes.ts';
import { labelValue } from '../../kube/selectors.ts';
import { MADE_UP_LABELS } from '../../simulator/node-groups/nodes.ts';
import { poolLabel, possibleNodes, requiring } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { selecting } from './own-pool.ts';

const tradeOff = 'It no longer runs at spot prices.';

export function* offSpot(symptom: Symptom): Iterable<Proposal> {
  if (!symptom.is('spot-outage')) return;
  const nodes = possibleNodes(symptom);
  const [spot, steady] = [nodes.filter(isSpot), nodes.filter((node) => !isSpot(node))];
  const label = poolLabel(steady, nodes);
  if (label && !MADE_UP_LABELS.includes(label[0]) && steady.length > 1) {
    yield* selecting(symptom, label, `keep to the nodes with ${label.join('=')}`, PRICE.loosening, tradeOff);
    return;
  }
  const [key, value] =
    poolLabel(spot, nodes) ??
    Object.entries(SPOT_LABELS).find(([mark, is]) =>
      spot.some(({ metadata }) => labelValue(metadata.labels, mark) === is),
    ) ??
    [];
  if (steady.length === 0 || key === undefined || value === undefined) return;
  const edits = symptom.setSpec(requiring(symptom.spec, { key, operator: 'NotIn', values: [value] }));
  yield { title: 'keep off spot nodes', price: PRICE.loosening, edits, tradeOff };
}
