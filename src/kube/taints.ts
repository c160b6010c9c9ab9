import type { Node, Taint, Toleration } from './types/index.ts';

export const UNSCHEDULABLE_TAINT = 'node.kubernetes.io/unschedulable';
export const NOT_READY_TAINT = 'node.kubernetes.io/not-ready';
export const UNREACHABLE_TAINT = 'node.kubernetes.io/unreachable';

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false;
  if (toleration.key && toleration.key !== taint.key) return false;
  return toleration.operator === 'Exists' || (toleration.value ?? '') === (taint.value ?? '');
}

export function isTolerated(taint: Taint, tolerations: readonly Toleration[] | undefined): boolean {
  return tolerations?.some((toleration) => tolerates(toleration, taint)) ?? false;
}

export function taintsOf(node: Node): readonly Taint[] {
  return node.spec?.taints ?? [];
}

/** The first taint that keeps a new pod with these tolerations off the node. */
export function repellingTaint(node: Node, tolerations: readonly Toleration[] | undefined): Taint | undefined {
  return taintsOf(node).find((taint) => taint.effect !== 'PreferNoSchedule' && !isTolerated(taint, tolerations));
}

export function withTaints(node: Node, taints: readonly Taint[]): Node {
  return { ...node, spec: { ...node.spec, taints: taints.length > 0 ? [...taints] : undefined } };
}

/** Taints are unique by key and effect, so this replaces one with another value. */
export function withTaint(node: Node, taint: Taint): Node {
  return withTaints(node, [
    ...taintsOf(node).filter(({ key, effect }) => key !== taint.key || effect !== taint.effect),
    taint,
  ]);
}

export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}
