import { listed } from '../../collections/words.ts';
import { withValueAt } from '../../kube/json.ts';
import { namespaceOf } from '../../kube/objects.ts';
import { amountOf } from '../../kube/quantity.ts';
import type { Container, PodSpec, Quantity } from '../../kube/types/index.ts';
import { itemsAt } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

type Side = 'requests' | 'limits';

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

function* stateResources(symptom: Symptom, unstated: readonly { side: Side; resource: string }[]): Iterable<Proposal> {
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

function* stayInRange(symptom: Symptom): Iterable<Proposal> {
  const bounds = symptom.view
    .list('LimitRange', symptom.workload && namespaceOf(symptom.workload))
    .flatMap(({ spec }) => spec.limits ?? [])
    .filter(({ type }) => type === 'Container')
    .flatMap(({ min = {}, max = {} }) => [
      ...Object.entries(min).map(([resource, bound]) => ({ resource, bound, sign: -1 })),
      ...Object.entries(max).map(([resource, bound]) => ({ resource, bound, sign: 1 })),
    ]);
  let { spec } = symptom;
  let lowers = false;
  for (const { resource, bound, sign } of bounds) {
    for (const side of SIDES) {
      const before = spec;
      spec = withAmounts(spec, side, resource, ({ resources }) => {
        const excess = amountOf(resource, resources?.[side]?.[resource] ?? bound) - amountOf(resource, bound);
        return excess * sign > 0 ? bound : undefined;
      });
      lowers ||= sign > 0 && spec !== before;
    }
  }
  yield {
    title: "bring its resources within the namespace's LimitRange",
    price: lowers ? PRICE.drastic : PRICE.tuning,
    edits: symptom.setSpec(spec),
    tradeOff: lowers ? 'No drill can tell whether that is enough.' : undefined,
  };
}

/** Meets what a namespace demands of each container's resources. */
export function* admissibleResources(symptom: Symptom): Iterable<Proposal> {
  const cause = symptom.trouble?.kind === 'not-created' ? symptom.trouble.refusal.cause : undefined;
  if (cause?.kind === 'unstated-resources') yield* stateResources(symptom, cause.unstated);
  if (cause?.kind === 'outside-limit-range') yield* stayInRange(symptom);
}
