import { remove } from '../../control/writes.ts';
import { isKind } from '../../kube/kinds.ts';
import { referenceTo } from '../../kube/objects.ts';
import { isReady } from '../../kube/pods.ts';
import { MINUTE, SECOND } from '../../kube/time.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { podsOf } from '../../workloads/index.ts';
import { finishOf } from '../batch/job.ts';
import { replaceObject } from '../loading/apply.ts';
import type { World } from '../world.ts';
import { hookOf, runsIn, runsToItsEnd } from './annotations.ts';
import { RELEASE, type Release } from './release.ts';

/** Helm's default. After it a real release fails. This one goes on, so that the rest of it is judged too. */
const TIMEOUT = 5 * MINUTE;
const POLL = 5 * SECOND;

function waitUntil(world: World, isDone: () => boolean): void {
  for (const deadline = world.now + TIMEOUT; world.now < deadline && !isDone(); ) {
    const next = world.now + POLL;
    if (world.settle(POLL)) return;
    world.runUntil(next);
  }
}

function hasSucceeded({ view }: World, hook: KubeObject): boolean {
  const stored = view.current(hook);
  if (stored && isKind(stored, 'Job')) return finishOf(stored)?.type === 'Complete';
  return stored !== undefined && (!isKind(stored, 'Pod') || stored.status?.phase === 'Succeeded');
}

/** Where pods never end, as for `place`, one that has started will do. */
function runsOn(world: World, hook: KubeObject): boolean {
  const pods = podsOf(world.view, hook);
  return pods.length > 0 && pods.every(isReady);
}

/** Runs the hooks that come before or after the release's other objects, and returns those that stay in the cluster. */
export function runHooks(world: World, release: Release | undefined, when: 'pre' | 'post'): KubeObject[] {
  if (!release) return [];
  world.memory(RELEASE).set('', release);
  const phase = `${when}-${release.operation}`;
  const hooks = release.hooks.filter((hook) => runsIn(hook, phase));
  for (const [i, hook] of hooks.entries()) {
    const [own, next] = [hook, hooks[i + 1]].map((each) => each && hookOf(each));
    if (own?.awaitsHealth && !hooks.slice(0, i).some((earlier) => hookOf(earlier)?.awaitsHealth))
      waitUntil(world, () => false);
    world.emit(hook, 'HookStarted', `${own?.tool} runs the hook ${referenceTo(hook)}`);
    replaceObject(world, hook);
    const isMidWave = own?.tool === 'Argo CD' && next?.weight === own.weight && next.awaitsHealth === own.awaitsHealth;
    const started = hooks.slice(0, i + 1).filter(runsToItsEnd);
    if (!isMidWave) waitUntil(world, () => started.every((each) => hasSucceeded(world, each)));
  }
  return hooks.filter((hook) => {
    const isOver = hasSucceeded(world, hook) ? hookOf(hook)?.goesOnSuccess : when === 'pre' && runsOn(world, hook);
    if (isOver) world.write(remove(hook, 0));
    world.reconcile();
    return !isOver;
  });
}
