import { countOf } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { validatePod } from '../../control/admission/index.ts';
import { findCondition } from '../../kube/objects.ts';
import type { Pod } from '../../kube/types/index.ts';
import { type Decline, notesByWorkload, type Reporter } from '../capability.ts';
import type { PolicyContext } from '../context.ts';
import { isEnforced } from '../matching.ts';
import { quotaProblem, reasonNotToGate } from './admit.ts';
import { namedIn, type StageSettings } from './contract.ts';
import { plannedStage } from './run-stages.ts';
import { attemptOf, isGated, isStage, stagesOf, takenOut, templateFor } from './stages.ts';

function whyStillGated(pod: Pod, stage: StageSettings, context: PolicyContext): Decline | undefined {
  const last = stagesOf(pod, context.view).at(-1);
  if (last) {
    const failures = attemptOf(last) - (last.status?.phase === 'Failed' ? 0 : 1);
    const scheduled = findCondition(last, 'PodScheduled');
    if (scheduled?.status === 'False')
      return { reason: 'StagePending', message: `${last.metadata.name} is Pending: ${scheduled.message}` };
    const message = `The stage has failed ${counted(failures, 'time')}. The latest attempt is ${last.metadata.name}.`;
    return failures > 0 ? { reason: 'StageFailed', message } : undefined;
  }
  const template = templateFor(pod, context.view);
  if (!template) return { reason: 'NoTemplate', message: 'The pod waits for a controller to read its stage from.' };
  const planned = plannedStage(pod, template, stage, 1, context);
  if ('reason' in planned) return planned;
  const refused = validatePod(planned, context.view);
  return refused && { reason: 'StageNotCreated', message: refused.message };
}

export const reportStageInit: Reporter<'stageInit'> = (policy, matched, context) => {
  const { view } = context;
  const stage = policy.spec.stageInit;
  const pods = matched.filter((pod) => !isStage(pod));
  const isStaged = (pod: Pod): boolean => takenOut(pod, templateFor(pod, view) ?? pod.spec).length > 0;
  const waiting = countOf(pods, isGated);
  const eligible = (pod: Pod): boolean => namedIn(pod.spec, stage).length > 0 && !reasonNotToGate(pod, stage, context);
  return {
    summary: isEnforced(policy)
      ? `${counted(
          countOf(pods, (pod) => isStaged(pod) && !isGated(pod)),
          'pod',
        )} staged, ${waiting} waiting for a stage.`
      : `Would stage ${counted(countOf(pods, eligible), 'pod')} when they are next made.`,
    stranded: pods.filter((pod) => isGated(pod) && whyStillGated(pod, stage, context)),
    notes: notesByWorkload(view, pods, (pod) => {
      if (isGated(pod)) return whyStillGated(pod, stage, context);
      return isStaged(pod) ? undefined : (reasonNotToGate(pod, stage, context) ?? quotaProblem(pod, stage, context));
    }),
  };
};
