import { DONE, type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import { event, type Writes } from '../../control/writes.ts';
import { keyOf } from '../../kube/objects.ts';
import { formatTaint, withTaint } from '../../kube/taints.ts';
import type { Node, Taint } from '../../kube/types/index.ts';
import { bringTo, outcomeOf } from '../capability.ts';
import type { Scope } from '../context.ts';
import { DEDICATED_ANNOTATION, DEDICATED_TAINT, hasMark, withAnnotations } from '../marks.ts';
import { findTaint, withoutTaint } from '../node-taints.ts';
import { nodeDiffers, onPolicyChange } from '../triggers.ts';
import { poolOfNode, taintOfPool } from './pools.ts';

/** A taint that came with the node, from its pool's own definition, has no mark and is not ours to remove. */
export function undedicated(node: Node): Node {
  if (!hasMark(node, DEDICATED_ANNOTATION)) return node;
  return withAnnotations(withoutTaint(node, DEDICATED_TAINT), { [DEDICATED_ANNOTATION]: undefined });
}

function dedicated(node: Node, taint: Taint): Node {
  if (findTaint(node, DEDICATED_TAINT)?.value === taint.value) return node;
  return withAnnotations(withTaint(node, taint), { [DEDICATED_ANNOTATION]: taint.value });
}

export const taintPool: Reconciler<Scope> = {
  name: 'dedicated-nodes',
  triggers: [
    on('Node', (change) => (nodeDiffers(change) ? [change.key] : [])),
    ...onPolicyChange('dedicatedNodes', (view, namespace) => (namespace ? [] : view.list('Node').map(keyOf))),
  ],
  *reconcile(name, { view }): Writes<Outcome> {
    const node = view.get('Node', name);
    if (!node) return DONE;
    const pool = poolOfNode(node, view);
    const taint = pool && taintOfPool(pool, view);
    const wanted = taint ? dedicated(node, taint) : undedicated(node);
    if (wanted === node) return DONE;
    const written = yield* bringTo(node, wanted);
    if (written && taint) yield event(node, 'Dedicated', `${name} is tainted ${formatTaint(taint)}`);
    else if (written) yield event(node, 'Undedicated', `${name} loses the taint ${DEDICATED_TAINT}`);
    return outcomeOf(written);
  },
};
