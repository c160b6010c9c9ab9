import { listed } from '../../collections/words.ts';
import { withValueAt } from '../../kube/json.ts';
import { amountOf } from '../../kube/quantity.ts';
import type { Container, PodSpec, Quantity } from '../../kube/types/index.ts';
import { itemsAt } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

type Side = 'requests' | 'limits';

const UNSTATED = /(?:(requests|limits)\.)?(cpu|memory) for: /g;
const OUT_OF_RANGE = /(minimum|maximum) (\S+) usage per Container is ([^,\s]+), but/g;
const SIDES: readonly Side[] = ['requests', 'limits'];
/** For a container that gives no figure to go by. */
const GUESSES: Readonly<Record<string, string>> = { cpu: '100m', memory: '128Mi' };

/** Gives each container the amount that `choose` returns for it, if it returns one. */
function withAmounts(
  spec: PodSpec,
  side: Side,
  resource: string,
  choose: (container: Container) => Quantity | undefined,
): PodSpec {
  return [...itemsAt<Container>(spec, ['initContainers']), ...itemsAt<Container>(spec, ['containers'])].reduce(
    (edited, { rule, path }) => {
      const amount = choose(rule);
      return amount === undefined ? edited : withValueAt(edited, [...path, 'resources', side, resource], amount);
    },
    spec,
  );
}

function* stateResources(symptom: Symptom, message: string): Iterable<Proposal> {
  const unstated = [...message.matchAll(UNSTATED)].map(([, side = 'requests', resource = '']) => ({
    side: side as Side,
    resource,
  }));
  const spec = unstated.reduce(
    (edited, { side, resource }) =>
      withAmounts(edited, side, resource, ({ resources }) =>
        (resources?.[side]?.[resource] ?? resources?.limits?.[resource]) === undefined
          ? (resources?.requests?.[resource] ?? GUESSES[resource])
          : undefined,
      ),
    symptom.spec,
  );
  yield {
    title: `state ${listed(unstated.map(({ side, resource }) => `${side}.${resource}`))}, as the quota demands`,
    price: PRICE.addition,
    edits: symptom.setSpec(spec),
    tradeOff: 'A limit is set to the request, and a request is guessed: check the figures.',
  };
}

function* stayInRange(symptom: Symptom, message: string): Iterable<Proposal> {
  let { spec } = symptom;
  for (const [, bound, resource = '', quantity = ''] of message.matchAll(OUT_OF_RANGE)) {
    const sign = bound === 'maximum' ? 1 : -1;
    for (const side of SIDES) {
      spec = withAmounts(spec, side, resource, ({ resources }) => {
        const excess = amountOf(resource, resources?.[side]?.[resource] ?? quantity) - amountOf(resource, quantity);
        return excess * sign > 0 ? quantity : undefined;
      });
    }
  }
  const lowers = message.includes('maximum');
  yield {
    title: "bring its resources within the namespace's LimitRange",
    price: lowers ? PRICE.drastic : PRICE.tuning,
    edits: symptom.setSpec(spec),
    tradeOff: lowers ? 'No drill can tell whether that is enough.' : undefined,
  };
}

/** Meets what a namespace demands of each container's resources. */
export function* admissibleResources(symptom: Symptom): Iterable<Proposal> {
  if (symptom.trouble?.kind !== 'not-created') return;
  yield* stateResources(symptom, symptom.trouble.message);
  yield* stayInRange(symptom, symptom.trouble.message);
}
