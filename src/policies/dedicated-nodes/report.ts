import { counted } from '../../collections/words.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { formatSelector, hasLabels } from '../../kube/selectors.ts';
import { formatTaint } from '../../kube/taints.ts';
import type { Pod } from '../../kube/types/index.ts';
import { countedNames, type Decline, type Note, notesByWorkload, type Reporter } from '../capability.ts';
import type { PolicyContext } from '../context.ts';
import { DEDICATED_TAINT } from '../marks.ts';
import { isEnforced, selectsPod } from '../matching.ts';
import { findTaint, shutOutDaemonSets } from '../node-taints.ts';
import { reasonToStay, strangersIn } from './evict-others.ts';
import { nodesOfPool, type Pool, taintOfPool } from './pools.ts';

function strangerNotes(pool: Pool, context: PolicyContext): Note[] {
  const strangers = strangersIn(pool, context).filter((pod) => !selectsPod(pool, pod, context.view));
  const trial = pool.spec.dedicatedNodes.evictOthers && strangers.length > 0 ? context.forkCluster() : undefined;
  return notesByWorkload(context.view, strangers, (pod): Decline => {
    if (!trial) return { reason: 'Stranger', message: 'It runs in the pool, and stays: evictOthers is off.' };
    return (
      reasonToStay(pod, pool, trial, context) ??
      (isEnforced(pool)
        ? { reason: 'Evicting', message: 'It leaves the pool as its disruption budget allows.' }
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
    ...strangerNotes(pool, context),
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
