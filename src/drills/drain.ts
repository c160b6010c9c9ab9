import { unique } from '../collections/lists.ts';
import { type Identity, identityFor } from '../kube/identity.ts';
import { kindOf } from '../kube/kinds.ts';
import { controllerOf, keyOf } from '../kube/objects.ts';
import { claimNamesOf, isActive } from '../kube/pods.ts';
import type { Node, Pod, Volume } from '../kube/types/index.ts';
import { podsNeeded } from '../simulator/availability.ts';
import { isDrainable } from '../simulator/operations/drain.ts';
import { isMachineAlive, servingCount } from '../simulator/serving.ts';
import type { World } from '../simulator/world.ts';
import { podTemplateOf, workloadKind } from '../workloads/index.ts';
import type { Drill, Observation, SharedCause } from './drill.ts';
import { whatFollowsBlockedDrain } from './observing/after-block.ts';
import { blockersOf } from './observing/blockers.ts';
import { needingNewNodes } from './observing/new-nodes.ts';
import { outagesIn, whereItRuns } from './observing/outage.ts';
import { isHeldByDisk } from './observing/room.ts';
import { isTenant, subjectOf } from './observing/subjects.ts';
import { describeTrouble, troublesOf } from './observing/trouble.ts';
import { leewayOn } from './staging/leeway.ts';
import type { Stage, Trial } from './staging/stage.ts';

/** Volumes whose name or mount says that they hold nothing to keep. */
const SCRATCH =
  /tmp|temp|cache|scratch|home|run\b|log|conf|sock|shm|cert|secret|tls|plugin|bin\b|script|shared|health|empty/i;

const DISK_STAYS: SharedCause = {
  headline: 'have a disk that stays where it is',
  singular: 'has a disk that stays where it is',
  explanation: 'An evicted pod waits until a node that reaches its disk has room for it.',
};

export function tenantsOf(world: World, node: string): Pod[] {
  return world.view.podsOn(node).filter((pod) => isActive(pod) && isDrainable(pod));
}

/** The living nodes that hold something to lose. */
export function occupiedNodes(stage: Stage): Node[] {
  const { world } = stage;
  return stage
    .nodes()
    .filter(({ metadata: { name } }) => isMachineAlive(world, name) && tenantsOf(world, name).length > 0);
}

function* stranded(trial: Trial, node: string, tenants: readonly Pod[]): Iterable<Observation> {
  const { before, world } = trial;
  for (const subject of unique(tenants.map((pod) => subjectOf(before.view, pod)))) {
    const troubles = troublesOf(world, subject);
    const trouble = troubles.at(-1);
    if (!trouble || troubles.length <= troublesOf(before, subject).length) continue;
    const isZonal = trouble.kind === 'no-room' && isHeldByDisk(world, trouble.pod);
    yield {
      rule: 'drain-stranded',
      severity: isZonal ? 'note' : 'warning',
      cause: isZonal ? DISK_STAYS : undefined,
      subject,
      trial,
      trouble,
      headline: 'runs short for as long as a node is drained',
      explain: () => `With ${node} drained, the evicted pod's replacement ${describeTrouble(world, trouble)}`,
    };
  }
}

/** A stateful pod's volume that lives on its node and is written to. With a claim beside it, the data is taken to be there. */
export function nodeLocalVolume(pod: Pod, moved: boolean): Volume | undefined {
  const controller = controllerOf(pod);
  if (!controller || !workloadKind(identityFor(kindOf(controller), ''))?.isStateful || claimNamesOf(pod).length > 0)
    return undefined;

  const mounts = pod.spec.containers.flatMap(({ volumeMounts = [] }) => volumeMounts);
  return pod.spec.volumes?.find(
    ({ name, emptyDir, hostPath }) =>
      ((emptyDir && emptyDir.medium !== 'Memory') || (hostPath && moved)) &&
      mounts.some((mount) => mount.name === name && !mount.readOnly && !SCRATCH.test(`${name} ${mount.mountPath}`)),
  );
}

export function* losses(trial: Trial, node: string, tenants: readonly Pod[]): Iterable<Observation> {
  for (const pod of tenants) {
    const successor = trial.world.view.get('Pod', keyOf(pod));
    if (successor?.metadata.uid === pod.metadata.uid) continue;
    const common = {
      rule: 'drain-loses-data',
      severity: 'warning',
      subject: subjectOf(trial.before.view, pod),
      trial,
    } as const;
    const moved = successor?.spec.nodeName !== undefined && successor.spec.nodeName !== pod.spec.nodeName;
    const volume = nodeLocalVolume(pod, moved);
    if (volume) {
      const fate = volume.emptyDir
        ? 'an emptyDir, which is deleted with the pod'
        : `a hostPath, which stays behind on ${node}`;
      yield {
        ...common,
        headline: 'loses its data when a node is drained',
        explain: () => `${pod.metadata.name} keeps the volume ${volume.name} in ${fate}. It starts again empty.`,
      };
    } else if (!controllerOf(pod)) {
      const cause = {
        headline: 'are pods without a controller',
        explanation: 'A drain deletes such a pod, and nothing makes it again.',
      };
      yield {
        ...common,
        cause,
        headline: 'is gone for good when its node is drained',
        explain: () => `It has no controller, so nothing makes it again after the drain of ${node}.`,
      };
    }
  }
}

export function* returns(trial: Trial, node: string, tenants: readonly Pod[]): Iterable<Observation> {
  for (const pod of tenantsOf(trial.world, node).filter(
    ({ metadata }) => !tenants.some((tenant) => tenant.metadata.uid === metadata.uid),
  )) {
    const subject = subjectOf(trial.world.view, pod);
    const named = podTemplateOf(trial.world.view.find(subject))?.spec.nodeName;
    const why = named
      ? 'its template names that node, which goes past the scheduler'
      : 'it tolerates the taint of a cordoned node';
    yield {
      rule: 'drain-returns',
      severity: 'warning',
      subject,
      trial,
      headline: 'comes back to the node being drained',
      explain: () =>
        `${pod.metadata.name} starts on ${node} after the cordon: ${why}. It is still there when the machine is shut down.`,
    };
  }
}

function eviction(world: World, subject: Identity): string {
  if (podsNeeded(world, subject) > 1) return 'does not wait for a replacement to start';
  return `evicts ${servingCount(world, subject) > 1 ? 'them all' : 'it'} before a replacement starts`;
}

export const drainDrill: Drill = {
  name: 'drain',
  rules: ['drain-blocked', 'drain-outage', 'drain-stranded', 'drain-loses-data', 'drain-returns'],
  concerns: isTenant,
  *run(stage): Iterable<Observation> {
    for (const {
      metadata: { name },
    } of occupiedNodes(stage)) {
      const tenants = tenantsOf(stage.world, name);
      if (leewayOn(stage)?.canEvict(tenants)) continue;
      const trial = stage.play([{ drain: name }]);
      for (const blocker of blockersOf(trial, trial.operations[0]?.id ?? '')) {
        yield {
          ...blocker,
          rule: 'drain-blocked',
          severity: 'error',
          trial,
          headline: 'blocks the drain of its node for good',
          explain: () => [blocker.explain(), whatFollowsBlockedDrain(stage.world, name)].filter(Boolean).join(' '),
        };
      }
      yield* outagesIn(trial, {
        rule: 'drain-outage',
        occasion: 'when its node is drained',
        why: (subject) => `${whereItRuns(trial, subject)}, and a drain ${eviction(stage.world, subject)}`,
      });
      yield* stranded(trial, name, tenants);
      yield* needingNewNodes(trial, 'drain-stranded', 'when its own is drained');
      yield* losses(trial, name, tenants);
      yield* returns(trial, name, tenants);
    }
  },
};
