import { unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { InputError } from '../../kube/errors.ts';
import { controllerOf } from '../../kube/objects.ts';
import { formatSelector, selects } from '../../kube/selectors.ts';
import type { LabelSelector, Pod } from '../../kube/types/index.ts';
import { settleLimit } from '../../simulator/deploy.ts';
import { drainsInTurnOf } from '../../simulator/operations/drain-in-turn.ts';
import { isOperationFinished } from '../../simulator/scenario/steps.ts';
import { findNodes } from '../../simulator/scenario/targets.ts';
import type { World } from '../../simulator/world.ts';
import { losses, returns, tenantsOf } from '../drain.ts';
import type { Fault, Observation, SharedCause } from '../drill.ts';
import { blockersOf } from '../observing/blockers.ts';
import { subjectOf } from '../observing/subjects.ts';
import type { Action, Trial } from '../staging/stage.ts';
import type { Maintenance } from './maintenance.ts';

export interface DrainRequest {
  readonly nodes: readonly string[];
  readonly selector?: LabelSelector;
  /** As kubectl's flags. */
  readonly force?: boolean;
  readonly deleteEmptydirData?: boolean;
}

const NEEDS_FORCE: SharedCause = {
  headline: 'have no controller, so kubectl refuses to start',
  singular: 'has no controller, so kubectl refuses to start',
  explanation: 'With --force it deletes such a pod, and nothing makes it again.',
};
const NEEDS_DELETION: SharedCause = {
  headline: 'have an emptyDir, so kubectl refuses to start',
  singular: 'has an emptyDir, so kubectl refuses to start',
  explanation: 'With --delete-emptydir-data it goes on, and what is in the emptyDir is lost.',
};

/** Whether the observation is one of kubectl's own refusals, which a flag ends and no fix. */
export function isRefusalOfKubectl({ cause }: Fault): boolean {
  return cause === NEEDS_FORCE || cause === NEEDS_DELETION;
}

function refusalOf(pod: Pod, { force, deleteEmptydirData }: DrainRequest): SharedCause | undefined {
  if (!force && !controllerOf(pod)) return NEEDS_FORCE;
  return !deleteEmptydirData && pod.spec.volumes?.some(({ emptyDir }) => emptyDir) ? NEEDS_DELETION : undefined;
}

/** The first drain that hangs hides the others, so the nodes that were still waiting are tried without it. */
function* hangs(trial: Trial, play: (action: Action) => Trial): Iterable<Observation> {
  const { drain = '', waiting = [] } = drainsInTurnOf(trial.world, trial.operations[0]?.id ?? '') ?? {};
  for (const blocker of blockersOf(trial, drain))
    yield { ...blocker, rule: 'drain-blocked', severity: 'error', trial, headline: 'blocks the drain for good' };
  if (waiting.length > 0) yield* hangs(play({ drainInTurn: [...waiting] }), play);
}

function nodesOf({ view }: World, { nodes, selector }: DrainRequest): string[] {
  const named = nodes.flatMap((name) => findNodes(view, name.replace(/^(nodes?|no)\//, '')));
  const selected = view.list('Node').filter(({ metadata }) => selects(selector, metadata.labels));
  if (selector && selected.length === 0) throw new InputError(`no node matches ${formatSelector(selector)}`);
  return unique([...named, ...selected].map(({ metadata }) => metadata.name));
}

/** As `kubectl drain --ignore-daemonsets`. It is played past kubectl's refusals, to show what would come after them. */
export function drainMaintenance(start: World, request: DrainRequest): Maintenance {
  const nodes = nodesOf(start, request);
  const refusals = ({ before }: Trial): { pod: Pod; cause: SharedCause }[] =>
    nodes
      .flatMap((node) => tenantsOf(before, node))
      .flatMap((pod) => {
        const cause = refusalOf(pod, request);
        return cause ? { pod, cause } : [];
      });
  return {
    title: `the drain of ${listed(nodes)}`,
    nodes,
    action: { drainInTurn: nodes },
    limit: settleLimit(start) * nodes.length,
    outage: { rule: 'drain-outage', occasion: 'during the drain' },
    isFinished: (trial) =>
      refusals(trial).length === 0 &&
      trial.operations.every((operation) => isOperationFinished(trial.world, operation)),
    *observe(trial, play): Iterable<Observation> {
      const { before } = trial;
      const blocked = { rule: 'drain-blocked', severity: 'error', trial } as const;
      yield* hangs(trial, play);
      for (const { pod, cause } of refusals(trial))
        yield {
          ...blocked,
          subject: subjectOf(before.view, pod),
          cause,
          headline: cause.singular ?? '',
          explain: () => cause.explanation,
        };
      for (const node of nodes) {
        const tenants = tenantsOf(before, node);
        yield* losses(
          trial,
          node,
          tenants.filter((pod) => !refusalOf(pod, request)),
        );
        yield* returns(trial, node, tenants);
      }
    },
  };
}
