import { countOf, memoize } from '../../collections/lists.ts';
import { formatTaint, isTolerated, repellingTaint, taintsOf } from '../../kube/taints.ts';
import type { Node, Taint } from '../../kube/types/index.ts';
import { nodeCameToPass, tolerationsChanged } from '../events.ts';
import { type Filter, type Plugin, type Scorer, type Status, unresolvable } from '../framework.ts';
import { flatScorer, keyOfPart, MAX_SCORE, relativeScorer } from './shared.ts';

const REASON = 'node(s) had untolerated taint(s)';
const REFUSED = unresolvable(REASON);
const namingTaint = memoize(({ key, value = '' }: Taint) =>
  unresolvable(`node(s) had untolerated taint {${key}: ${value}}`),
);
const NO_SOFT_TAINTS = flatScorer(MAX_SCORE);

export const taintToleration: Plugin = {
  name: 'TaintToleration',
  weight: 3,
  bySpec: { preFilter: true },
  preFilter({ pod: { spec }, snapshot, view }): Filter {
    const { namesTaints } = view.platform.features;
    const statusOf = (taint: Taint): Status => (namesTaints ? namingTaint(taint) : REFUSED);
    return {
      nodeKey: keyOfPart(spec.tolerations),
      onlyStatus: namesTaints ? undefined : REFUSED,
      filter(slot): Status | undefined {
        const taint = repellingTaint(snapshot.info(slot).node, spec.tolerations);
        return taint && statusOf(taint);
      },
      explain: (slot) =>
        taintsOf(snapshot.info(slot).node)
          .filter((taint) => taint.effect !== 'PreferNoSchedule' && !isTolerated(taint, spec.tolerations))
          .map((taint) => ({
            reason: statusOf(taint).reasons.join(),
            cause: `has the taint ${formatTaint(taint)}`,
            detail: '',
            taint,
          })),
    };
  },
  preScore(cycle): Scorer {
    if (cycle.snapshot.softTaints === 0) return NO_SOFT_TAINTS;
    const { tolerations } = cycle.pod.spec;
    const untolerated = (node: Node): number =>
      countOf(taintsOf(node), (taint) => taint.effect === 'PreferNoSchedule' && !isTolerated(taint, tolerations));
    return relativeScorer(cycle, `soft taints ${keyOfPart(tolerations)}`, untolerated, true);
  },
  queueingHint: ({ spec }, event) =>
    nodeCameToPass(event, (node) => !repellingTaint(node, spec.tolerations)) || tolerationsChanged(event),
};
