import { compareText } from '../../collections/lists.ts';
import type { KubeObject } from '../../kube/types/index.ts';

export type Operation = 'install' | 'upgrade';

/** What Helm's or Argo CD's annotations say of an object that is no ordinary part of a release. */
export interface Hook {
  readonly tool: 'Helm' | 'Argo CD';
  /** In Helm's words, such as `pre-install`. */
  readonly phases: readonly string[];
  /** Helm's weight, or Argo CD's wave. */
  readonly weight: number;
  /** It waits until the release's workloads are healthy. */
  readonly awaitsHealth: boolean;
  readonly goesOnSuccess: boolean;
}

export const HOOK_ANNOTATIONS = {
  Helm: { phases: 'helm.sh/hook', weight: 'helm.sh/hook-weight', policy: 'helm.sh/hook-delete-policy' },
  'Argo CD': {
    phases: 'argocd.argoproj.io/hook',
    weight: 'argocd.argoproj.io/sync-wave',
    policy: 'argocd.argoproj.io/hook-delete-policy',
  },
} as const;

/** A `Sync` hook is applied with the release, as a post hook of Helm's is. */
const ARGO_PHASES = new Map([
  ['PreSync', ['pre-install', 'pre-upgrade']],
  ['Sync', ['post-install', 'post-upgrade']],
  ['PostSync', ['post-install', 'post-upgrade']],
  ['SyncFail', ['post-rollback']],
  ['PreDelete', ['pre-delete']],
  ['PostDelete', ['post-delete']],
]);

export function hookOf({ metadata: { annotations } }: KubeObject): Hook | undefined {
  const tool = (['Argo CD', 'Helm'] as const).find(
    (each) => annotations?.[HOOK_ANNOTATIONS[each].phases] !== undefined,
  );
  if (!tool || !annotations) return undefined;
  const keys = HOOK_ANNOTATIONS[tool];
  const named = (annotations[keys.phases] ?? '').split(',').map((phase) => phase.trim());
  return {
    tool,
    phases: tool === 'Helm' ? named : named.flatMap((phase) => ARGO_PHASES.get(phase) ?? []),
    weight: Number.parseInt(annotations[keys.weight] ?? '', 10) || 0,
    awaitsHealth: named.includes('PostSync'),
    goesOnSuccess: /hook-?succeeded/i.test(annotations[keys.policy] ?? ''),
  };
}

export function runsIn(object: KubeObject, phase: string): boolean {
  return hookOf(object)?.phases.includes(phase) ?? false;
}

/** The tools wait for these to end before they go on. */
export function runsToItsEnd({ kind }: KubeObject): boolean {
  return kind === 'Job' || kind === 'Pod';
}

/** The order within a phase. At equal weight Helm goes by name, and only then by kind. Argo CD applies a wave at once. */
export function compareHooks(a: KubeObject, b: KubeObject): number {
  const [first, second] = [hookOf(a), hookOf(b)];
  const byName = first?.tool === 'Helm' && second?.tool === 'Helm' ? compareText(a.metadata.name, b.metadata.name) : 0;
  return (
    Number(first?.awaitsHealth) - Number(second?.awaitsHealth) ||
    (first?.weight ?? 0) - (second?.weight ?? 0) ||
    byName ||
    Number(runsToItsEnd(a)) - Number(runsToItsEnd(b))
  );
}
