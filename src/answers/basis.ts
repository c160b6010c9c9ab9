import type { NotModelled } from '../kube/inputs.ts';
import { describeCluster } from '../simulator/built-in/describe.ts';
import type { Deployed } from '../simulator/deploy.ts';
import type { Plan } from '../simulator/loading/plan.ts';

/** What an answer rests on, beside the input. */
export interface Basis {
  /** The size of the built-in cluster, when that was used. */
  readonly builtInNodes?: number;
  /** What that cluster is like, where it was fitted to the input. It is a sentence or two. */
  readonly assumed?: string;
  /** The nodes that an autoscaler added while the input was deployed. */
  readonly addedNodes?: readonly string[];
  readonly notModelled: readonly NotModelled[];
}

export function basisOf({ world, plan, notModelled }: Deployed): Basis {
  const given = new Set(
    [...plan.before, ...plan.atStart].flatMap(({ kind, metadata }) => (kind === 'Node' ? metadata.name : [])),
  );
  const addedNodes = world.view.list('Node').flatMap(({ metadata: { name } }) => (given.has(name) ? [] : name));
  return { builtInNodes: plan.builtIn?.nodeCount, addedNodes, notModelled };
}

/** The same for `check` and `fix`, which fit the built-in cluster to the input. */
export function fittedBasisOf({ builtIn }: Plan, notModelled: readonly NotModelled[]): Basis {
  const assumed =
    builtIn &&
    (builtIn.isInferred
      ? `The input has pods but no Nodes. Assumed, with those that the pods name: ${describeCluster(builtIn.cluster)}.`
      : `Assumed a built-in cluster: ${describeCluster(builtIn.cluster)}. For your own, add --live or --snapshot.`);
  return { builtInNodes: builtIn?.nodeCount, assumed, notModelled };
}
