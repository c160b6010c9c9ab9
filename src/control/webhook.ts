import type { Pod } from '../kube/types/index.ts';
import type { Context } from './reconciler.ts';
import type { Refusal, Reply, Writes } from './writes.ts';

/** An admission webhook's rules, the same in the simulator and behind the operator's HTTPS server. */
export interface Webhook<C extends Context = Context> {
  /** Sees a new pod after built-in admission, before it has a uid or a generated name. Returns the same pod for no change. */
  admitPod(pod: Pod, context: C): Reply<Pod>;
  /** Sees an eviction before the budgets do. Undefined lets it through. */
  admitEviction(pod: Pod, context: C, dryRun: boolean): Writes<Refusal | undefined>;
}
