import type { KubeObject } from '../../kube/types/index.ts';

/** Why an object that `helm template` prints is no lasting part of the release, if it is none. */
export function whyHookIsLeftOut({ kind, metadata }: KubeObject): string | undefined {
  const events = metadata.annotations?.['helm.sh/hook'];
  // With a uid it was read from a cluster, where it does exist.
  if (events === undefined || metadata.uid) return undefined;
  if (/^\s*test[\w-]*\s*$/.test(events)) return 'a Helm test, which only `helm test` runs; it is left out';
  // Helm leaves a hook's objects in place, so a PriorityClass or a database that is installed as one does last.
  const lasts =
    kind !== 'Pod' &&
    kind !== 'Job' &&
    /install|upgrade/.test(events) &&
    !metadata.annotations?.['helm.sh/hook-delete-policy']?.includes('hook-succeeded');
  return lasts ? undefined : 'a Helm hook, which exists only while a release changes; it is left out';
}
