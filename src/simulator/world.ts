import type { Table } from '../collections/table.ts';
import { type Context, type Outcome, RETRY, type Reconciler } from '../control/reconciler.ts';
import type { Store } from '../control/store.ts';
import type { Change } from '../control/view.ts';
import type { Webhook } from '../control/webhook.ts';
import { type Reply, refusal, type Write, type Writes } from '../control/writes.ts';
import type { Identity } from '../kube/identity.ts';
import { isEqual } from '../kube/json.ts';
import type { Key } from '../kube/objects.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import type { Cluster } from '../scheduler/cluster.ts';
import type { Injector } from './injection.ts';
import { LoopWatch } from './loop-watch.ts';
import { Memory, type Slot } from './memory.ts';
import { type Route, Routes } from './routes.ts';
import type { Order, Settings } from './settings.ts';
import type { Task } from './tasks.ts';
import { WorkQueue } from './work-queue.ts';

/** A built-in controller. Unlike the operator's, it may use the world's settings and keep state in `world.memory`. */
export type Controller = Reconciler<World>;

/** Watches one world, and none of its forks. */
export interface Observer {
  /** Whether it tells people why this pod waits. That is slow to work out, and is done for no other pod. */
  explains?(pod: Pod): boolean;
  changed?(change: Change): void;
  event?(object: KubeObject, reason: string, message: string, warning: boolean): void;
  /** The count of a workload's serving pods has changed. */
  serving?(workload: Identity, before: number, after: number): void;
}

/** `conflict` refuses the write, `lost-reply` makes it but reports a failure, and a crash abandons the reconciler's run. */
export type Fault = 'conflict' | 'lost-reply' | 'crash-before' | 'crash-after';

/** What runs in a world, fixed when it is made and shared with its forks. */
export interface Wiring {
  readonly controllers: readonly Controller[];
  readonly webhook?: Webhook<World>;
}

export interface ClusterWiring extends Wiring {
  /** Stands for the mutating webhooks that are not Stowage's own. */
  readonly inject?: Injector;
  /** The API server. */
  serve(world: World, write: Write): Reply;
  /** Keeps the counts that are derived from the objects up to date. */
  track(world: World, change: Change): void;
}

/** The pods that wait for kube-scheduler. */
export interface PodQueue {
  fork(): PodQueue;
  /** The pods that found no node, and wait. */
  refused(): Key[];
  refusedAt(key: Key): number | undefined;
  /** Whether the pod waits, and is not tried again before a node or a device changes. */
  isHopeless(key: Key): boolean;
  setAsideHopeless(world: World): void;
  /** Treats those of them that an observer now explains as any other Pending pods. */
  resumeExplained(world: World): void;
  /** Whether pods are in line for the scheduler in this instant. */
  isBusy(): boolean;
  activate(pod: Pod): void;
  /** Puts these pods before all others, in this order, whatever their priority. */
  takeFirst(pods: readonly Pod[]): void;
  observe(world: World, change: Change): void;
  /** Gives every active pod one scheduling cycle. False if there was none. */
  schedule(world: World): boolean;
}

/** A simulated cluster on a virtual clock. Controllers take no time; only pods, machines and timers do. */
export class World implements Context {
  readonly view: Store;
  /** The instant that timelines count from. */
  start: number;
  readonly observers: Observer[] = [];
  /** For tests: decides the fate of each write of each controller. */
  faults: ((write: Write, controller: string) => Fault | undefined) | undefined;
  /** Set where the scheduler's message matters only for the pods that an observer explains. */
  sparesRetries = false;
  /** What kept one instant from ending. The world stands still from then on. */
  loop: string | undefined;
  /** Counts changes, and gives them their resourceVersion. */
  revision = 0;
  /** Those of `settings.orders` in which everything so far would have gone exactly as it has here. */
  orders: readonly Order[];
  private readonly loopWatch = new LoopWatch();

  constructor(
    readonly cluster: Cluster,
    public now: number,
    readonly settings: Settings,
    readonly wiring: ClusterWiring,
    readonly queue: PodQueue,
    private readonly routes = new Routes(wiring.controllers),
    private readonly workQueue = new WorkQueue(),
    private readonly tables = new Memory(),
  ) {
    this.view = cluster.view;
    this.start = now;
    this.orders = settings.orders ?? [];
  }

  fork(settings = this.settings): World {
    const { now, wiring, routes } = this;
    const fork = new World(
      this.cluster.fork(),
      now,
      settings,
      wiring,
      this.queue.fork(),
      routes,
      this.workQueue.fork(),
      this.tables.fork(),
    );
    fork.start = this.start;
    fork.revision = this.revision;
    fork.loop = this.loop;
    fork.sparesRetries = this.sparesRetries;
    fork.orders = this.orders;
    return fork;
  }

  memory<T extends NonNullable<unknown>, K extends string>(slot: Slot<T, K>): Table<T, K> {
    return this.tables.table(slot);
  }

  /** Decides something that is left to chance. `decide` is asked of other runs too, and so must change nothing. */
  draw<T>(decide: (order: Order) => T): T {
    const result = decide(this.settings);
    if (this.orders.length > 1) this.orders = this.orders.filter((order) => isEqual(decide(order), result));
    return result;
  }

  /** A request to the API server, with its admission and its guards. */
  write(write: Write): Reply {
    return this.wiring.serve(this, write);
  }

  perform<Result>(writes: Writes<Result>): Result {
    let step = writes.next();
    while (!step.done) step = writes.next(this.write(step.value));
    return step.value;
  }

  emit(object: KubeObject, reason: string, message: string, warning = false): void {
    for (const observer of this.observers) observer.event?.(object, reason, message, warning);
  }

  isExplained(pod: Pod): boolean {
    return this.observers.some((observer) => observer.explains?.(pod));
  }

  /** From now on, here and in forks, a Pending pod that no node would take even if empty is not tried again in vain. */
  spareRetries(): void {
    this.sparesRetries = true;
    this.queue.setAsideHopeless(this);
    this.reconcile();
  }

  /** Stores an object as it is, past the API server. */
  put(object: KubeObject): void {
    this.announce(this.cluster.put(object));
  }

  remove(object: KubeObject): void {
    this.announce(this.cluster.remove(object));
  }

  bind(pod: Pod, node: string): void {
    for (const change of this.cluster.bind(pod, node)) this.announce(change);
  }

  /** Tells everything that watches of a change that the cluster already holds. */
  announce(change: Change): void {
    this.touch();
    for (const observer of this.observers) observer.changed?.(change);
    this.wiring.track(this, change);
    this.queue.observe(this, change);
    const routes = this.routes.of(change);
    for (let i = 0; i < routes.length; i++) {
      const route = routes[i] as Route;
      const keys = route.keys(change, this.view);
      for (let k = 0; k < keys.length; k++) this.workQueue.wake(route.controller, keys[k] as Key);
    }
  }

  /** Says that something has changed which parked polls and retries may care about. Every write does. */
  touch(): void {
    this.revision++;
    this.workQueue.unpark(this.now);
  }

  wake(controller: Controller, key: Key): void {
    const position = this.wiring.controllers.indexOf(controller);
    if (position >= 0) this.workQueue.wake(position, key);
  }

  /** Whether no other controller has anything to do, now or later. */
  waitsOnlyFor(controller: Controller): boolean {
    return (
      this.loop === undefined &&
      this.workQueue.waitingControllers().every((position) => this.wiring.controllers[position] === controller)
    );
  }

  /** Lets the controllers react to what has happened, without the scheduler or the clock. */
  reconcile(): void {
    this.finishInstant(false);
  }

  /** The same, and then gives the waiting pods one turn with the scheduler. Nothing has reacted to that yet. */
  scheduleOnce(): void {
    this.reconcile();
    if (this.loop === undefined) this.queue.schedule(this);
  }

  /** Plays everything up to and including `time`. */
  runUntil(time: number): void {
    this.settle(time - this.now);
    this.now = Math.max(this.now, time);
  }

  /** Plays until nothing more will happen, and stops the clock there. False if `limit` ran out first. */
  settle(limit: number): boolean {
    const deadline = this.now + limit;
    for (this.finishInstant(true); this.loop === undefined; this.finishInstant(true)) {
      const next = this.workQueue.nextTime();
      if (next === undefined) return true;
      if (next > deadline) return false;
      this.now = next;
      this.workQueue.wakeDue(next);
    }
    return false;
  }

  private finishInstant(schedule: boolean): void {
    while (this.loop === undefined) {
      const task = this.workQueue.take();
      if (task) this.runTask(task);
      else if (!schedule || !this.queue.schedule(this)) return;
      if (task && this.loopWatch.isLooping(task, this.now, this.view.count('Pod'))) {
        this.loop = `the ${this.wiring.controllers[task.controller]?.name} controller keeps acting on ${task.key}`;
      }
    }
  }

  private runTask(task: Task): void {
    const controller = this.wiring.controllers[task.controller] as Controller;
    const before = this.revision;
    const run = controller.reconcile(task.key, this);
    const outcome = this.faults ? this.performWithFaults(run, controller.name) : this.perform(run);
    this.workQueue.plan(task, outcome, this.now, this.revision !== before);
  }

  private performWithFaults(run: Writes<Outcome>, controller: string): Outcome {
    let step = run.next();
    while (!step.done) {
      const fault = step.value.verb === 'event' ? undefined : this.faults?.(step.value, controller);
      const reply =
        fault === 'conflict' || fault === 'crash-before' ? refusal(409, 'injected conflict') : this.write(step.value);
      // The next try may go another way, so it must not be parked.
      if (fault) this.touch();
      if (fault === 'crash-before' || fault === 'crash-after') return RETRY;
      step = run.next(fault === 'lost-reply' ? refusal(504, 'injected timeout') : reply);
    }
    return step.value;
  }
}
