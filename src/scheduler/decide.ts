import type { Pod } from '../kube/types/index.ts';
import type { Attempt } from './attempt.ts';
import { summarise } from './message.ts';
import { DYNAMIC_RESOURCES } from './plugins/dynamic-resources.ts';
import { type Preemption, preempt } from './preemption.ts';
import { refusalsOf } from './refusals.ts';

export type Decision =
  /** `best` holds the nodes that tie for the top score, in an order that depends only on this cluster's history. */
  | { readonly fits: true; readonly best: readonly string[] }
  | {
      readonly fits: false;
      /** kube-scheduler's `PodScheduled` message. */
      readonly message: string;
      /** The plugins that were first to refuse some node. */
      readonly refusedBy: readonly string[];
      readonly preemption?: Preemption;
      /** The pod has preempted already, and its victims have not stopped yet. */
      readonly awaitsVictims?: true;
    };

export const GATED = 'Scheduling is blocked due to non-empty scheduling gates';

export function isGated({ profile, cycle }: Attempt): boolean {
  return profile.honoursGates && Boolean(cycle.pod.spec.schedulingGates?.length);
}

/** A pod that has preempted goes to its nominated node if it fits there, and no other is scored. */
function nominatedNode(attempt: Attempt, { status }: Pod): string | undefined {
  const name = status?.nominatedNodeName;
  const slot = name && attempt.vetoes.length === 0 ? attempt.cycle.table.slotOf(name) : undefined;
  return slot !== undefined && !attempt.refusal(slot) ? name : undefined;
}

function failure(attempt: Attempt): Decision {
  const { table } = attempt.cycle;
  const { preempts } = attempt.profile;
  const hasDynamicResources =
    attempt.profile.hasDynamicResources && attempt.cycle.view.platform.features.dynamicResources;
  const [veto] = attempt.vetoes;
  const refusals = refusalsOf(attempt);
  const refusedBy = attempt.profile.filters.map(({ name }) => name).filter((name) => refusals.plugins.has(name));
  const summary = veto ? `0/${table.size} nodes are available: ${veto.reason}.` : summarise(table.size, refusals.tally);
  // DynamicResources looks for state that it had no turn to write, and its error ends the cycle.
  if (veto && veto.plugin !== DYNAMIC_RESOURCES && hasDynamicResources)
    return { fits: false, message: `${summary} not found`, refusedBy };
  const outcome = preempts ? preempt(attempt, refusals.tally) : undefined;
  if (outcome && 'victims' in outcome) return { fits: false, message: summary, refusedBy, preemption: outcome };
  const hasClaims = attempt.filters.some(({ plugin }) => plugin === DYNAMIC_RESOURCES);
  const deallocation = hasClaims ? 'still not schedulable' : 'no new claims to deallocate';
  const notes = [hasDynamicResources && deallocation, outcome && `preemption: ${outcome.message}`];
  const message = `${summary} ${notes.filter(Boolean).join(', ')}`.trimEnd();
  return { fits: false, message, refusedBy, ...(outcome?.reason === 'awaits-victims' && { awaitsVictims: true }) };
}

export function decide(attempt: Attempt): Decision {
  const { pod, snapshot, table } = attempt.cycle;
  if (isGated(attempt)) return { fits: false, message: GATED, refusedBy: ['SchedulingGates'] };
  if (table.size === 0) return { fits: false, message: 'no nodes available to schedule pods', refusedBy: [] };
  const nominated = nominatedNode(attempt, pod);
  if (nominated) return { fits: true, best: [nominated] };
  const best = attempt.best().lookUp(snapshot.names);
  return best.length > 0 ? { fits: true, best } : failure(attempt);
}
