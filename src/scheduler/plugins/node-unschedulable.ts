import { isTolerated, UNSCHEDULABLE_TAINT } from '../../kube/taints.ts';
import { nodeCameToPass, tolerationsChanged } from '../events.ts';
import { type Filter, type Plugin, unresolvable } from '../framework.ts';

const REASON = 'node(s) were unschedulable';
const REFUSED = unresolvable(REASON);
const CORDON = { key: UNSCHEDULABLE_TAINT, effect: 'NoSchedule' };

export const nodeUnschedulable: Plugin = {
  name: 'NodeUnschedulable',
  bySpec: { preFilter: true },
  preFilter({ pod, snapshot }): Filter | undefined {
    if (isTolerated(CORDON, pod.spec.tolerations)) return undefined;
    return {
      nodeKey: 'cordon',
      onlyStatus: REFUSED,
      filter: (slot) => (snapshot.info(slot).node.spec?.unschedulable ? REFUSED : undefined),
      explain: () => [{ reason: REASON, cause: 'is cordoned', detail: '' }],
    };
  },
  queueingHint: (_, event) =>
    nodeCameToPass(event, (node) => !node.spec?.unschedulable) ||
    (tolerationsChanged(event) && isTolerated(CORDON, event.self?.after.spec.tolerations)),
};
