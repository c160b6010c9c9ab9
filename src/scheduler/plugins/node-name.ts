import { nodeAdded, nodeRetainted } from '../events.ts';
import { type Filter, type Plugin, unresolvable } from '../framework.ts';

const REASON = "node(s) didn't match the requested node name";
const REFUSED = unresolvable(REASON);

export const nodeName: Plugin = {
  name: 'NodeName',
  bySpec: { preFilter: true },
  preFilter({ pod, snapshot }): Filter | undefined {
    const wanted = pod.spec.nodeName;
    if (!wanted) return undefined;
    return {
      filter: (slot) => (snapshot.names[slot] === wanted ? undefined : REFUSED),
      explain: () => [{ reason: REASON, cause: `is not ${wanted}, the pod's nodeName`, detail: '' }],
    };
  },
  queueingHint: (_, event) => nodeAdded(event) || nodeRetainted(event),
};
