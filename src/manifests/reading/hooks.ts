import type { KubeObject } from '../../kube/types/index.ts';

/** Why an object among a release's manifests is never applied with them, if it is not. */
export function whyHookIsLeftOut({ metadata: { annotations, uid } }: KubeObject): string | undefined {
  // With a uid it was read from a cluster, where it does exist.
  if (!annotations || uid) return undefined;
  if (annotations['argocd.argoproj.io/hook'] === 'Skip') return 'Argo CD is told to skip it, so it is left out';
  const isTest = /^\s*test[\w-]*\s*$/.test(annotations['helm.sh/hook'] ?? '');
  return isTest ? 'a Helm test, which only `helm test` runs; it is left out' : undefined;
}
