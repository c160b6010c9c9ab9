import { counted } from '../../collections/words.ts';
import { controllerOf } from '../../kube/objects.ts';
import { isActive, isDaemonPod, isMirrorPod } from '../../kube/pods.ts';
import { formatSelector, hasLabels } from '../../kube/selectors.ts';
import { formatTaint } from '../../kube/taints.ts';
import type { Pod } from '../../kube/types/index.ts';
import { countedNames, type Decline, type Note, notesByWorkload, type Reporter } from '../capability.ts';
import type { PolicyContext } from '../context.ts';
import { DEDICATED_TAINT } from '../marks.ts';
import { isEnforced, isPlaceholder, mayTouch, selectsPod } from '../matching.ts';
import { findTaint, shutOutDaemonSets } from '../node-taints.ts';
import { isDetached } from '../start-before-evict/detachment.ts';
import { templateSpecOf } from '../successor.ts';
import { reasonNeverToMove, tryToMove } from './moves.ts';
import { nodesOfPool, opensPool, type Pool, strangersIn, taintOfPool } from './pools.ts';

/** Covers the protected namespaces too. Their pods are never moved, but the taint is in their way like anyone's. */
function residentNotes(pool: Pool, context: PolicyContext): Note[] {
  const { view } = context;
  const { evictOthers } = pool.spec.dedicatedNodes;
  const strangers = new Set(strangersIn(pool, context).filter((pod) => !selectsPod(pool, pod, view)));
  const spared = nodesOfPool(pool, view)
    .flatMap(({ metadata }) => view.podsOn(metadata.name))
    .filter((pod) => isActive(pod) && !mayTouch(pool, pod, context) && !isPlaceholder(pod, context))
    .filter(
      (pod) => !isDaemonPod(pod) && !isMirrorPod(pod) && !opensPool(templateSpecOf(pod, view)?.tolerations, pool, view),
    );
  const cluster = context.forkCluster();
  return notesByWorkload(view, [...strangers, ...spared], (pod): Decline | undefined => {
    const obstacle = controllerOf(pod) && !isDetached(pod) && tryToMove(pod, pool, cluster.fork(), context);
    if (obstacle) {
      const message = `It could not run outside the pool, so it stays and its next pod is let back in: ${obstacle}`;
      return { reason: 'NowhereToGo', message };
    }
    if (!strangers.has(pod)) return undefined;
    if (!evictOthers) return { reason: 'Stranger', message: 'It runs in the pool, and stays: evictOthers is off.' };
    return (
      reasonNeverToMove(pod, view) ??
      (isEnforced(pool)
        ? { reason: 'Evicting', message: 'It leaves the pool a pod at a time, while all its other pods are ready.' }
        : { reason: 'WouldEvict', message: 'It would be evicted from the pool.' })
    );
  });
}

export const reportDedicatedNodes: Reporter<'dedicatedNodes'> = (pool, pods, context) => {
  const { view } = context;
  const { nodeSelector } = pool.spec.dedicatedNodes;
  const nodes = nodesOfPool(pool, view);
  const taint = taintOfPool(pool, view);
  const isOutside = ({ spec }: Pod): boolean =>
    Boolean(spec.nodeName) && !hasLabels(view.get('Node', spec.nodeName ?? '')?.metadata.labels, nodeSelector);
  const notes = [
    ...shutOutDaemonSets(view, nodes, taint),
    ...residentNotes(pool, context),
    ...notesByWorkload(view, pods, (pod) =>
      isOutside(pod) && !isDaemonPod(pod)
        ? { reason: 'OutsidePool', message: 'A pod runs outside the pool until it is restarted.' }
        : undefined,
    ),
  ];
  if (nodes.length === 0) {
    const message = `No node has ${formatSelector({ matchLabels: nodeSelector })}, so the pods wait for one.`;
    notes.unshift({ reason: 'EmptyPool', message });
  }
  const does = isEnforced(pool) ? 'Taints' : 'Would taint';
  const summary = `${does} ${countedNames(nodes, 'node')} with ${formatTaint(taint)}, for ${counted(pods.length, 'pod')}. Put the taint in the pool's own definition too: a new node is open to all until the operator sees it, and an autoscaler must know of it.`;
  const untainted = isEnforced(pool) ? nodes.filter((node) => !findTaint(node, DEDICATED_TAINT)) : [];
  const unready = { reason: 'Tainting', message: `${countedNames(untainted, 'node')} not tainted yet.` };
  return { summary, notes, unready: untainted.length > 0 ? unready : undefined };
};
