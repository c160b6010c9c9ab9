import type { Inputs } from '../kube/inputs.ts';
import { amountOf } from '../kube/quantity.ts';
import { podRequests } from '../kube/requests.ts';
import { selectsNode } from '../kube/selectors.ts';
import type { Pod } from '../kube/types/index.ts';
import { builtInNode } from '../simulator/loading/built-in.ts';
import { planOf } from '../simulator/loading/plan.ts';
import { DEFAULT_ALLOCATABLE } from '../simulator/node-groups/nodes.ts';
import type { Observation } from './drill.ts';
import type { Found } from './examine.ts';
import { Stage } from './stage.ts';

const ZONES = 3;
const MOST_NODES = 2000;
/** The count from one run may be a little short for another. */
const MOST_CORRECTIONS = 5;

function isTooLarge(pod: Pod): boolean {
  const offered = new Map(Object.entries(DEFAULT_ALLOCATABLE));
  return [...podRequests(pod.spec)].some(
    ([resource, amount]) => amount > amountOf(resource, offered.get(resource) ?? 0),
  );
}

/** Whether the finding comes only from the built-in cluster's made-up names, labels or node size. */
export function isArtefact({ trouble, trial }: Observation): boolean {
  if (trouble?.kind === 'no-such-node') return true;
  if (trouble?.kind !== 'no-room') return false;
  const { pod } = trouble;
  if (isTooLarge(pod) || !trial.before.view.list('Node').some((node) => selectsNode(pod.spec, node))) return true;
  const terms = pod.spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const spreads =
    pod.spec.topologySpreadConstraints?.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule') ?? [];
  if (
    [...terms, ...spreads].some(({ topologyKey }) => !Object.hasOwn(builtInNode(1).metadata.labels ?? {}, topologyKey))
  )
    return true;
  // A volume of the input's own that names its node or zone.
  const { nodes } = trial.before.cluster.explain(pod);
  return nodes.every(({ obstacles }) =>
    obstacles.some(({ plugin, everywhere }) => /^Volume(Binding|Zone)$/.test(plugin) && !everywhere),
  );
}

function anyNewNodeTakes({ trouble, trial }: Observation, size: number): boolean {
  if (trouble?.kind !== 'no-room') return false;
  const cluster = trial.world.cluster.fork();
  for (let i = 1; i <= ZONES; i++) cluster.put(builtInNode(size + i));
  return cluster.feasibleNodes(trouble.pod).length > 0;
}

/** Finds how large the built-in cluster must be for a finding to go away in every run. Larger clusters are shared between findings. */
export function nodeCounter(inputs: Inputs, stages: readonly Stage[]): (found: Found) => number | undefined {
  const larger = new Map<string, Stage>();
  const recurs = ({ drill, observation: { rule, subject } }: Found, like: Stage, nodes: number): boolean => {
    const id = `${stages.indexOf(like)} ${nodes}`;
    const { seed, ties } = like.arrival.spec;
    const stage = larger.get(id) ?? Stage.deploy(planOf({ ...inputs, builtInNodes: nodes }), { seed, ties });
    larger.set(id, stage);
    for (const other of drill.run(stage.focusedOn([subject])))
      if (other.rule === rule && other.subject === subject) return true;
    return false;
  };
  return (found) => {
    const size = found.stage.plan.builtInNodes;
    if (size === undefined || !anyNewNodeTakes(found.observation, size)) return undefined;
    let [tooFew, enough] = [size, size + 1];
    while (recurs(found, found.stage, enough)) {
      if (enough >= MOST_NODES) return undefined;
      [tooFew, enough] = [enough, Math.min(MOST_NODES, size + (enough - size) * 2)];
    }
    while (enough - tooFew > 1) {
      const middle = Math.floor((tooFew + enough) / 2);
      if (recurs(found, found.stage, middle)) tooFew = middle;
      else enough = middle;
    }
    for (let nodes = enough; nodes <= enough + MOST_CORRECTIONS; nodes++) {
      if (!stages.some((stage) => recurs(found, stage, nodes))) return nodes;
    }
    return undefined;
  };
}
