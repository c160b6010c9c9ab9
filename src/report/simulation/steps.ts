import { listed } from '../../collections/words.ts';
import { isJsonObject } from '../../kube/json.ts';
import { formatSelector } from '../../kube/selectors.ts';
import { SECOND } from '../../kube/time.ts';
import type { NodeTarget, Step } from '../../simulator/scenario/schema.ts';
import { millis } from '../../simulator/scenario/settings.ts';
import type { Mark } from '../html/timeline/clock.tsx';

function nodesOf(target: NodeTarget | undefined): string {
  if (typeof target === 'string') return target;
  if (target && 'hosting' in target) return `the node of ${target.hosting}`;
  return formatSelector(target) ? `the nodes with ${formatSelector(target)}` : 'every node';
}

function actionOf(step: Step): string {
  const { at: _at, namespace: _namespace, every: _every, count: _count, notice: _notice, ...action } = step;
  const { scale, load, taint, apply, upgrade } = action;
  if (scale) return `scale ${scale.target} to ${scale.replicas}`;
  if (load) return `load ${load.target} with ${load.cpu} CPU`;
  if (taint) return `taint ${nodesOf(taint.node)} with ${taint.taint}`;
  if (apply) return `apply ${apply.kind.toLowerCase()}/${apply.metadata.name ?? apply.metadata.generateName}`;
  if (action.drainInTurn) return `drain ${listed(action.drainInTurn)}`;
  if (action.failZone) return `fail the zone ${action.failZone}`;
  if (action.recoverZone) return `recover the zone ${action.recoverZone}`;
  if (upgrade) return `upgrade ${nodesOf(upgrade.nodes)}`;
  const [verb, argument] = Object.entries(action)[0] ?? [];
  return `${verb} ${isJsonObject(argument) && 'target' in argument ? argument.target : nodesOf(argument as NodeTarget)}`;
}

/** `drain the node of deployment/web` */
export function describeStep(step: Step): string {
  return step.every ? `${actionOf(step)}, every ${step.every}` : actionOf(step);
}

export function marksOf(steps: readonly Step[]): Mark[] {
  return steps.map((step) => ({ at: millis(step.at) / SECOND, text: describeStep(step) })).sort((a, b) => a.at - b.at);
}
