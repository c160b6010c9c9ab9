import { DONE, type Outcome, on, RETRY, type Reconciler } from '../../control/reconciler.ts';
import { event, type Writes } from '../../control/writes.ts';
import { keyOf } from '../../kube/objects.ts';
import { formatTaint, withTaint } from '../../kube/taints.ts';
import type { Node } from '../../kube/types/index.ts';
import { bringTo } from '../capability.ts';
import type { Scope } from '../context.ts';
import { DEDICATED_ANNOTATION, DEDICATED_TAINT, hasMark, RESIDENTS_ANNOTATION, withAnnotations } from '../marks.ts';
import { findTaint, withoutTaint } from '../node-taints.ts';
import { nodeDiffers, onPolicyChange } from '../triggers.ts';
import { type Pool, poolOfNode, taintOfPool } from './pools.ts';
import { withResidents } from './residents.ts';

/** A taint that came with the node, from its pool's own definition, has no mark and is not ours to remove. */
export function undedicated(node: Node): Node {
  if (!hasMark(node, DEDICATED_ANNOTATION)) return node;
  return withAnnotations(withoutTaint(node, DEDICATED_TAINT), {
    [DEDICATED_ANNOTATION]: undefined,
    [RESIDENTS_ANNOTATION]: undefined,
  });
}

function dedicated(node: Node, pool: Pool, scope: Scope): Node {
  const found = findTaint(node, DEDICATED_TAINT);
  if (found && !hasMark(node, DEDICATED_ANNOTATION)) return node;
  const taint = taintOfPool(pool, scope.view);
  const tainted =
    found?.value === taint.value
      ? node
      : withAnnotations(withTaint(node, taint), { [DEDICATED_ANNOTATION]: taint.value });
  return withResidents(tainted, pool, scope);
}

export const taintPool: Reconciler<Scope> = {
  name: 'dedicated-nodes',
  triggers: [
    on('Node', (change) => (nodeDiffers(change) ? [change.key] : [])),
    // The scheduler may have bound a pod just before it saw the taint.
    on('Pod', ({ before, after }, view) => {
      const name = before?.spec.nodeName ? undefined : after?.spec.nodeName;
      return name && hasMark(view.get('Node', name), DEDICATED_ANNOTATION) ? [name] : [];
    }),
    ...onPolicyChange('dedicatedNodes', (view, namespace) => (namespace ? [] : view.list('Node').map(keyOf))),
  ],
  *reconcile(name, scope): Writes<Outcome> {
    const node = scope.view.get('Node', name);
    if (!node) return DONE;
    const pool = poolOfNode(node, scope.view);
    const wanted = pool ? dedicated(node, pool, scope) : undedicated(node);
    if (wanted === node) return DONE;
    if (!(yield* bringTo(node, wanted))) return RETRY;
    const taint = findTaint(wanted, DEDICATED_TAINT);
    if (!taint) yield event(node, 'Undedicated', `${name} loses the taint ${DEDICATED_TAINT}`);
    else if (taint !== findTaint(node, DEDICATED_TAINT))
      yield event(node, 'Dedicated', `${name} is tainted ${formatTaint(taint)}`);
    return DONE;
  },
};
