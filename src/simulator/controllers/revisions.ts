import { minBy } from '../../collections/lists.ts';
import { isEqual } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { identityOf } from '../../kube/objects.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { DaemonSet, KubeObject, Pod, PodTemplate, StatefulSet } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import type { World } from '../world.ts';
import { templateHash } from './template-hash.ts';

export const REVISION_LABEL = 'controller-revision-hash';

export interface Revision {
  readonly hash: string;
  readonly template: PodTemplate;
}

/** The kinds that tell their pods' templates apart by ControllerRevisions, and not by ReplicaSets. */
export type Revisioned = StatefulSet | DaemonSet;

export function keepsRevisions(workload: KubeObject): workload is Revisioned {
  return isKind(workload, 'StatefulSet') || isKind(workload, 'DaemonSet');
}

/** Every template that a StatefulSet or DaemonSet has had, the first that we saw first. */
const HISTORY = new Slot<readonly Revision[]>();

/** The hash that a real cluster gave the present template. Ours would differ, and restart every pod. */
function inheritedHash(world: World, owner: Revisioned): string | undefined {
  const { status } = owner as StatefulSet;
  if (status?.observedGeneration !== undefined && status.observedGeneration < (owner.metadata.generation ?? 0))
    return undefined;
  if (status?.updateRevision) return status.updateRevision;
  const latest = minBy(world.view.controlledBy('ControllerRevision', owner), ({ revision }) => -revision);
  if (latest) return owner.kind === 'StatefulSet' ? latest.metadata.name : latest.metadata.labels?.[REVISION_LABEL];
  const newest = minBy(
    world.view.controlledBy('Pod', owner),
    ({ metadata }) => -(parseTimestamp(metadata.creationTimestamp) ?? 0),
  );
  return newest?.metadata.labels?.[REVISION_LABEL];
}

export interface Revisions {
  readonly latest: Revision;
  find(hash: string | undefined): Revision | undefined;
  isLatest(pod: Pod): boolean;
}

export function revisionsOf(world: World, owner: Revisioned): Revisions {
  const histories = world.memory(HISTORY);
  const id = `${identityOf(owner)} ${owner.metadata.uid}`;
  let history = histories.get(id) ?? [];
  const { template } = owner.spec;
  let latest = history.find((revision) => isEqual(revision.template, template));
  if (!latest) {
    const own = `${owner.kind === 'StatefulSet' ? `${owner.metadata.name}-` : ''}${templateHash(template)}`;
    latest = { hash: (history.length === 0 ? inheritedHash(world, owner) : undefined) ?? own, template };
    history = [...history, latest];
    histories.set(id, history);
  }
  const { hash } = latest;
  return {
    latest,
    find: (wanted) => history.find((revision) => revision.hash === wanted),
    // A hand-written pod carries no hash, and stands for the template that came with it.
    isLatest: (pod) => (pod.metadata.labels?.[REVISION_LABEL] ?? history[0]?.hash) === hash,
  };
}
