import { identityOf } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { makesPods } from '../../workloads/index.ts';
import { Slot } from '../memory.ts';
import { compareHooks, hookOf, type Operation } from './annotations.ts';

/** An apply that has hooks. */
export interface Release {
  /** An upgrade if one of its workloads exists already. */
  readonly operation: Operation;
  /** The hooks that run pods, in their order. Other hooks are loaded like any object. */
  readonly hooks: readonly KubeObject[];
  /** The identities of its objects that the cluster does not have yet. */
  readonly newObjects: ReadonlySet<string>;
}

/** Under the empty key. */
export const RELEASE = new Slot<Release>();

/** An object with a uid was read from a cluster, where it has had its turn. */
export function isHookToRun(object: KubeObject): boolean {
  return hookOf(object) !== undefined && !object.metadata.uid && (object.kind === 'Pod' || makesPods(object));
}

export function releaseOf(existing: readonly KubeObject[], applied: readonly KubeObject[]): Release | undefined {
  const hooks = applied.filter(isHookToRun).sort(compareHooks);
  if (hooks.length === 0) return undefined;
  const known = new Set(existing.map(identityOf));
  const isUpgrade = applied.some((object) => makesPods(object) && !hookOf(object) && known.has(identityOf(object)));
  // A snapshot holds no ServiceAccount and hardly a ConfigMap, and an earlier release will have made them.
  const isSnapshot = existing.some(({ metadata }) => metadata.uid);
  const isUnseen = ({ kind }: KubeObject): boolean =>
    isUpgrade && isSnapshot && (kind === 'ServiceAccount' || kind === 'ConfigMap');
  const isNew = (object: KubeObject): boolean => !known.has(identityOf(object)) && !isUnseen(object);
  return {
    operation: isUpgrade ? 'upgrade' : 'install',
    hooks,
    newObjects: new Set(applied.filter(isNew).map(identityOf)),
  };
}
