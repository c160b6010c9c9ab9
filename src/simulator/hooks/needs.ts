import { findController } from '../../control/workloads.ts';
import { type Refusal, refusal } from '../../control/writes.ts';
import { type Identity, identityFor } from '../../kube/identity.ts';
import { valueAt } from '../../kube/json.ts';
import { keyFor, referenceTo } from '../../kube/objects.ts';
import { templateOf } from '../../kube/pods.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import type { World } from '../world.ts';
import { compareHooks, hookOf, type Operation, runsIn, runsToItsEnd } from './annotations.ts';
import { RELEASE } from './release.ts';

/** The identities of what the hook's pods cannot start without. */
function needsOf(hook: KubeObject): Identity[] {
  const spec = templateOf(hook)?.spec;
  if (!spec) return [];
  const beside = (kind: string, name: unknown): Identity[] =>
    typeof name === 'string' ? [identityFor(kind, keyFor(hook.metadata.namespace, name))] : [];
  const configMaps = [
    ...(spec.volumes ?? []).map((volume) => volume.configMap),
    ...spec.containers.flatMap((container) => [
      ...((valueAt(container, ['envFrom']) ?? []) as object[]).map((source) => valueAt(source, ['configMapRef'])),
      ...(container.env ?? []).map(({ valueFrom }) => valueFrom?.configMapKeyRef),
    ]),
  ];
  return [
    ...beside('ServiceAccount', spec.serviceAccountName || spec.serviceAccount),
    identityFor('PriorityClass', spec.priorityClassName ?? ''),
    identityFor('RuntimeClass', spec.runtimeClassName ?? ''),
    ...(spec.volumes ?? []).flatMap((volume) =>
      beside('PersistentVolumeClaim', volume.persistentVolumeClaim?.claimName),
    ),
    ...configMaps.flatMap((source) =>
      valueAt(source, ['optional']) ? [] : beside('ConfigMap', valueAt(source, ['name'])),
    ),
  ];
}

function isThereInTime(needed: KubeObject, hook: KubeObject, operation: Operation): boolean {
  const [pre, post] = [`pre-${operation}`, `post-${operation}`];
  const phase = runsIn(hook, pre) ? pre : post;
  const other = hookOf(needed);
  if (!other) return phase === post;
  const hasStayed = phase === post && other.phases.includes(pre) && !other.goesOnSuccess;
  return hasStayed || (other.phases.includes(phase) && compareHooks(needed, hook) < 0);
}

/** An object of the release that a hook needs, and that is not there when the hook runs. The release then never gets to it. */
export function lateNeedOf(world: World, hook: KubeObject): KubeObject | undefined {
  const release = world.memory(RELEASE).get('');
  if (!release || !runsToItsEnd(hook)) return undefined;
  const { operation, newObjects } = release;
  if (!runsIn(hook, `pre-${operation}`) && !runsIn(hook, `post-${operation}`)) return undefined;
  return needsOf(hook)
    .flatMap((identity) => (newObjects.has(identity) && world.view.find(identity)) || [])
    .find((needed) => needed.metadata.name !== 'default' && !isThereInTime(needed, hook, operation));
}

export function hookRefusal(world: World, pod: Pod): Refusal | undefined {
  if (world.memory(RELEASE).size === 0) return undefined;
  const hook = findController(world.view, pod) ?? pod;
  const needed = lateNeedOf(world, hook);
  if (!needed) return undefined;
  return refusal(
    403,
    `it needs ${referenceTo(needed)}, which is not there yet when ${hookOf(hook)?.tool} runs this hook`,
  );
}
