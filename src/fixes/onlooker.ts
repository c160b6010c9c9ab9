import { memoize } from '../collections/lists.ts';
import type { Change } from '../control/view.ts';
import { subjectOf } from '../drills/observing/subjects.ts';
import type { Identity } from '../kube/identity.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import type { Observer, World } from '../simulator/world.ts';

/** Notes what a person would notice while one step of a fix takes effect. */
class Onlooker implements Observer {
  /** The identities of the workloads that lose a pod to preemption. */
  readonly preempted: Identity[] = [];
  /** Whether a pod was bound when nothing else had just happened, and so was woken by the scheduler's own timer. */
  hasPaused = false;
  private lastChange: number;

  constructor(private readonly world: World) {
    this.lastChange = world.now;
    world.observers.push(this);
  }

  changed({ kind, before, after }: Change): void {
    const isBinding = kind === 'Pod' && before && !(before as Pod).spec.nodeName && (after as Pod)?.spec.nodeName;
    if (isBinding && this.world.now > this.lastChange) this.hasPaused = true;
    // The scheduler itself marks a claim as it binds.
    if (kind !== 'PersistentVolumeClaim') this.lastChange = this.world.now;
  }

  event(object: KubeObject, reason: string): void {
    if (reason === 'Preempted') this.preempted.push(subjectOf(this.world.view, object as Pod));
  }
}

/** The first call starts the watch, and later ones give what it has seen. */
export const onlookerOf = memoize((world: World) => new Onlooker(world));
