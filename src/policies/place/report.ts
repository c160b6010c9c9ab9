import { counted } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { findController } from '../../control/workloads.ts';
import { isEqual } from '../../kube/json.ts';
import { isDaemonPod, templateOf } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types/index.ts';
import { withSpec } from '../affinity.ts';
import { type Decline, notesByWorkload, type Reporter } from '../capability.ts';
import { isEnforced, isStrict, type PolicyWith } from '../matching.ts';
import { withPlacement } from '../placement.ts';
import { withPlace } from './admit.ts';

function missingClass(policy: PolicyWith<'place'>, view: View): Decline | undefined {
  const { runtimeClassName, priorityClassName } = policy.spec.place;
  const result = isStrict(policy.spec.place) ? 'the pods are refused' : 'the pods run without it';
  for (const [kind, name] of [
    ['RuntimeClass', runtimeClassName],
    ['PriorityClass', priorityClassName],
  ] as const) {
    if (name && !view.get(kind, name))
      return { reason: 'MissingClass', message: `There is no ${kind} ${name}, so ${result}.` };
  }
  return undefined;
}

/** As admission saw it, before the scheduler gave it a node. */
function unscheduled(pod: Pod, view: View): Pod {
  const controller = findController(view, pod);
  return withSpec(pod, { nodeName: controller && templateOf(controller)?.spec.nodeName });
}

export const reportPlace: Reporter<'place'> = (policy, matched, context) => {
  const { view } = context;
  const pods = matched.map((pod) => unscheduled(pod, view));
  const skipped = new Set(pods.filter((pod) => isDaemonPod(pod) && !isStrict(policy.spec.place)));
  const missing = missingClass(policy, view);
  const { runtimeClassName, priorityClassName } = policy.spec.place;
  const lacksClass = ({ spec }: Pod): boolean =>
    (runtimeClassName ?? spec.runtimeClassName) !== spec.runtimeClassName ||
    (priorityClassName ?? spec.priorityClassName) !== spec.priorityClassName;
  const isLacking = (pod: Pod): boolean =>
    (missing !== undefined && lacksClass(pod)) || !isEqual(withPlace(pod, policy.spec.place, view), pod);
  const lacking = new Set(pods.filter((pod) => !skipped.has(pod) && isLacking(pod)));
  const notes = notesByWorkload(view, pods, (pod): Decline | undefined => {
    if (skipped.has(pod)) return { reason: 'DaemonSet', message: "A DaemonSet's pods have their nodes already." };
    if (!lacking.has(pod)) return undefined;
    if (!isEnforced(policy)) return { reason: 'WouldPlace', message: 'Its new pods would get this placement.' };
    if (missing) return { reason: 'NotPlaced', message: missing.message };
    const placed = withPlacement(pod, context);
    const isOverruled = placed.ok && !isEqual(withPlace(placed.object, policy.spec.place, view), placed.object);
    if (isOverruled) return { reason: 'Overruled', message: 'An earlier policy overrules some of this placement.' };
    return { reason: 'NotPlaced', message: 'A pod was made without this placement. Restart it to apply it.' };
  });
  const summary = isEnforced(policy)
    ? `${pods.length - lacking.size - skipped.size} of ${counted(pods.length, 'pod')} placed.`
    : `Would change ${lacking.size} of ${counted(pods.length, 'pod')} when they are next made.`;
  return { summary, notes, unready: missing };
};
