import { countOf } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import type { Change, View } from '../../control/view.ts';
import { event, updateStatus, type Writes } from '../../control/writes.ts';
import { isEqual } from '../../kube/json.ts';
import { findCondition, type Key, keyOf } from '../../kube/objects.ts';
import { isActive, isMirrorPod } from '../../kube/pods.ts';
import type { Labels, Pod } from '../../kube/types/index.ts';
import { type Decline, outcomeOf, succeeded } from '../capability.ts';
import { conditionFor, isUnattended } from '../conditions.ts';
import type { Scope } from '../context.ts';
import { HEADROOM_LABEL } from '../marks.ts';
import { isEnforced } from '../matching.ts';
import { removeOwned, writeOwned } from '../owned.ts';
import type { Headroom } from '../schema.ts';
import { differs, nodeDiffers, onPolicyChange, specDiffers, versionsOf } from '../triggers.ts';
import { deploymentFor, objectsOf, priorityClassFor, wantedBy } from './placeholders.ts';
import { sizeOf } from './size.ts';

/** With nothing to measure, small placeholders bring the first nodes up, and are then resized. */
const PROBE_SIZE: Labels = { cpu: '10m', memory: '16Mi' };

function readiness(headroom: Headroom, pods: readonly Pod[], spare: number, scope: Scope): Decline {
  const wanted = wantedBy(headroom);
  const room = counted(wanted, headroom.spec.slots ? 'spare slot' : 'spare node');
  if (!isEnforced(headroom)) return { reason: 'Auditing', message: `Would keep ${room}.` };
  if (spare >= wanted) return { reason: 'Standing', message: `Keeps ${room}.` };
  const { deployment } = objectsOf(headroom.metadata.name, scope);
  const obstacle = [
    deployment && findCondition(deployment, 'ReplicaFailure'),
    ...pods.map((pod) => findCondition(pod, 'PodScheduled')),
  ].find((condition) => condition?.message)?.message;
  return { reason: 'Waiting', message: `Has ${spare} of ${room}${obstacle ? `: ${obstacle}` : '.'}` };
}

function* report(headroom: Headroom, requests: Labels, scope: Scope): Writes<boolean> {
  const { name, generation } = headroom.metadata;
  const pods = scope.view.selectPods(scope.operatorNamespace, { matchLabels: { [HEADROOM_LABEL]: name } });
  const spare = countOf(pods, (pod) => isActive(pod) && Boolean(pod.spec.nodeName));
  const state = readiness(headroom, pods, spare, scope);
  const conditions = [conditionFor(headroom, 'Ready', state.reason !== 'Waiting', state, scope.now)];
  const { operatorSeenAt } = headroom.status ?? {};
  const status = {
    operatorSeenAt,
    observedGeneration: generation,
    conditions,
    wanted: wantedBy(headroom),
    spare,
    requests,
  };
  if (isEqual(status, headroom.status)) return true;
  const reply = yield* updateStatus({ ...headroom, status });
  if (reply.ok && findCondition(headroom, 'Ready')?.reason !== state.reason)
    yield event(headroom, state.reason, `headroom/${name}: ${state.message}`);
  return succeeded(reply);
}

function allHeadrooms(view: View): Key[] {
  return view.list('Headroom').map(keyOf);
}

function headroomOf(change: Change): Key[] {
  return versionsOf(change).flatMap(({ metadata }) => metadata.labels?.[HEADROOM_LABEL] ?? []);
}

export const keepHeadroom: Reconciler<Scope> = {
  name: 'headroom',
  triggers: [
    on('Headroom', (change) => (specDiffers(change) || isUnattended(change.after) ? [change.key] : [])),
    on('Deployment', headroomOf),
    on('PriorityClass', headroomOf),
    on('Pod', (change, view) =>
      change.after && !change.before && isMirrorPod(change.after) ? allHeadrooms(view) : headroomOf(change),
    ),
    on('Node', (change, view) => (view.count('Headroom') > 0 && nodeDiffers(change) ? allHeadrooms(view) : [])),
    on('DaemonSet', (change, view) => (differs(change, ({ spec }) => spec.template) ? allHeadrooms(view) : [])),
    ...onPolicyChange('dedicatedNodes', allHeadrooms),
  ],
  *reconcile(name, scope): Writes<Outcome> {
    const headroom = scope.view.get('Headroom', name);
    const { deployment, priorityClass } = objectsOf(name, scope);
    const requests = (headroom && sizeOf(headroom, scope.view)) ?? lastSize(headroom);
    const written =
      headroom && isEnforced(headroom)
        ? (yield* writeOwned(headroom, priorityClass, priorityClassFor(headroom))) &&
          (yield* writeOwned(headroom, deployment, deploymentFor(headroom, requests, scope)))
        : (yield* removeOwned(deployment)) && (yield* removeOwned(priorityClass));
    return outcomeOf((!headroom || (yield* report(headroom, requests, scope))) && written);
  },
};

/** A pool that has lost its last node is taken to come back the same, unless the spec has changed. */
function lastSize(headroom: Headroom | undefined): Labels {
  const isCurrent = headroom?.status?.observedGeneration === headroom?.metadata.generation;
  return (isCurrent ? headroom?.status?.requests : undefined) ?? PROBE_SIZE;
}
