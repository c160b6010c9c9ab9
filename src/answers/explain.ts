import { compareText, unique } from '../collections/lists.ts';
import type { Inputs } from '../kube/inputs.ts';
import { isKind } from '../kube/kinds.ts';
import { keyOf, namespaceOf } from '../kube/objects.ts';
import type { NodeVerdict } from '../scheduler/cluster.ts';
import { type DeployOptions, deploy, standing } from '../simulator/deploy.ts';
import { breakTie } from '../simulator/scheduling.ts';
import { type Basis, basisOf } from './basis.ts';
import { type Diagnosis, diagnose } from './explain/diagnosis.ts';
import { findSubject, type Subject } from './explain/subject.ts';
import { byCause, isPending, type PendingGroup, pendingGroup, pendingShapes } from './pending.ts';
import { type RefusedPod, refusedPods } from './refusals.ts';
import { isInScope, type Scope } from './scope.ts';
import { parseTarget, type Target } from './target.ts';

/** A diagnosis tries changes against every node, so only the commonest causes get one. */
const MOST_DIAGNOSED = 10;

export type NodeExplanation =
  | { readonly name: string; readonly feasible: true; readonly total: number; readonly scores: NodeVerdict['scores'] }
  | {
      readonly name: string;
      readonly feasible: false;
      /** In kube-scheduler's words, its own first reason first. */
      readonly reasons: readonly string[];
      /** In plain words: which taint, which pod, how much is missing. */
      readonly details: readonly string[];
    };

export interface ExplainResult extends Diagnosis, Basis {
  readonly version: 1;
  readonly namespace: string;
  readonly pod: string;
  readonly workload: string | null;
  /** `refused`: the API server would not create the pod, and `message` is its own. */
  readonly outcome: 'fits' | 'unschedulable' | 'refused';
  readonly role: Subject['role'];
  readonly node: string | null;
  readonly message: string | null;
  readonly nodes: readonly NodeExplanation[];
  readonly preemption: { readonly node: string; readonly victims: readonly string[] } | null;
}

export interface ExplainPendingResult extends Basis {
  readonly version: 1;
  /** The diagnosis is of the group's first pod. */
  readonly pending: readonly (PendingGroup & { readonly diagnosis?: Diagnosis })[];
  readonly refused: readonly RefusedPod[];
}

function explainNode({ name, feasible, total, scores, obstacles }: NodeVerdict): NodeExplanation {
  if (feasible) return { name, feasible, total, scores };
  const details = obstacles.map(({ cause, detail }) => (detail ? `${cause} (${detail})` : cause));
  return { name, feasible, reasons: unique(obstacles.map(({ reason }) => reason)), details };
}

/** One pod's verdict on every node. For a workload, the pod is its first Pending one, or else one more replica. */
export function explain(inputs: Inputs, options: Target & DeployOptions): ExplainResult {
  const subject = findSubject(inputs, parseTarget(options), options);
  const { world, pod, role, workload = null, boundTo, refusal } = subject;
  const head = { version: 1, namespace: namespaceOf(pod), pod: pod.metadata.name, workload, role } as const;
  const basis = basisOf(subject);
  if (refusal !== undefined) {
    const nothing = { requests: [], causes: [], hints: [], changes: [], outlook: [] };
    return {
      ...head,
      outcome: 'refused',
      node: null,
      message: refusal,
      nodes: [],
      preemption: null,
      ...nothing,
      ...basis,
    };
  }
  const verdict = world.cluster.explain(pod);
  const { decision } = verdict;
  const preemption = decision.fits || boundTo ? undefined : decision.preemption;
  return {
    ...head,
    outcome: decision.fits ? 'fits' : 'unschedulable',
    node: boundTo ?? (decision.fits ? breakTie(world, pod, decision.best) : null),
    message: decision.fits ? null : decision.message,
    nodes: verdict.nodes.map(explainNode),
    preemption: preemption ? { node: preemption.node, victims: preemption.victims.map(keyOf).sort(compareText) } : null,
    ...diagnose(world, pod, verdict, inputs),
    ...basis,
  };
}

/** Every Pending pod, by cause. A cluster that has some is taken as it stands, unless something is applied to it. */
export function explainPending(
  inputs: Inputs,
  options: DeployOptions & { readonly scope?: Scope } = {},
): ExplainPendingResult {
  const { scope = {} } = options;
  const isAsItStands =
    inputs.applied.length === 0 && inputs.existing.some((object) => isKind(object, 'Pod') && isPending(object));
  const deployed = (isAsItStands ? standing : deploy)(inputs, options);
  const { world } = deployed;
  const pods = world.view.list('Pod').filter(({ metadata }) => isInScope(scope, metadata.namespace, metadata.labels));
  const pending = byCause(world, pendingShapes(world, pods)).map((waiting, rank) => {
    const [pod] = waiting.pods;
    const isDiagnosed = rank < MOST_DIAGNOSED && world.cluster.handles(pod);
    return {
      ...pendingGroup(world, waiting),
      diagnosis: isDiagnosed ? diagnose(world, pod, world.cluster.explain(pod), inputs) : undefined,
    };
  });
  return { version: 1, pending, refused: refusedPods(world, inputs, scope), ...basisOf(deployed) };
}
