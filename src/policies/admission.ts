import type { Webhook } from '../control/webhook.ts';
import type { Refusal, Reply, Writes } from '../control/writes.ts';
import { isEqual } from '../kube/json.ts';
import { isMirrorPod } from '../kube/pods.ts';
import type { Pod } from '../kube/types/index.ts';
import type { PolicyContext } from './context.ts';
import { withFailover } from './failover/tolerations.ts';
import { STAGE_LABEL } from './marks.ts';
import { withPlacement } from './placement.ts';
import { withRetryElsewhere } from './retry-elsewhere/admit.ts';
import { admitStage, withStageGate } from './stage-init/admit.ts';
import { awayFromEvicted, holdEviction } from './start-before-evict/admit.ts';

export const policyWebhook: Webhook<PolicyContext> = {
  admitPod(pod, context): Reply<Pod> {
    if (isMirrorPod(pod)) return { ok: true, object: pod };
    if (pod.metadata.labels?.[STAGE_LABEL] !== undefined) return admitStage(pod, context);
    const placed = withPlacement(pod, context);
    if (!placed.ok) return placed;
    const steered = awayFromEvicted(withRetryElsewhere(placed.object, context), context);
    const admitted = withStageGate(withFailover(steered, context), context);
    return { ok: true, object: isEqual(admitted, pod) ? pod : admitted };
  },
  *admitEviction(pod, context, dryRun): Writes<Refusal | undefined> {
    // Held, a dry run would loop until its timeout.
    return dryRun ? undefined : yield* holdEviction(pod, context);
  },
};
