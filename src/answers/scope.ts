import { selects } from '../kube/selectors.ts';
import type { LabelSelector, Labels } from '../kube/types/index.ts';

/** Narrows what is reported, never what takes up room. */
export interface Scope {
  readonly namespace?: string;
  readonly selector?: LabelSelector;
}

export function isInScope(scope: Scope, namespace: string | undefined, labels: Labels | undefined): boolean {
  return (
    (scope.namespace === undefined || scope.namespace === namespace) &&
    (!scope.selector || selects(scope.selector, labels))
  );
}
