import { memoize } from '../../collections/lists.ts';
import { withFields } from '../../kube/json.ts';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../kube/taints.ts';
import type { PodSpec, Toleration } from '../../kube/types/index.ts';

const DEFAULTS: Toleration[] = [NOT_READY_TAINT, UNREACHABLE_TAINT].map((key) => ({
  key,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 300,
}));

const completed = memoize((tolerations: Toleration[]): Toleration[] => {
  const missing = DEFAULTS.filter(
    (wanted) =>
      !tolerations.some(({ key, effect }) => (!key || key === wanted.key) && (!effect || effect === 'NoExecute')),
  );
  return missing.length > 0 ? [...tolerations, ...missing] : tolerations;
});

export function withDefaultTolerations(spec: PodSpec): PodSpec {
  const tolerations = spec.tolerations ? completed(spec.tolerations) : DEFAULTS;
  return tolerations === spec.tolerations ? spec : withFields(spec, { tolerations });
}
