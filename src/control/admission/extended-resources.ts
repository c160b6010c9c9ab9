import { memoize } from '../../collections/lists.ts';
import { withFields } from '../../kube/json.ts';
import { podRequests } from '../../kube/requests.ts';
import type { PodSpec } from '../../kube/types/index.ts';
import type { View } from '../view.ts';

/** A resource with a domain of its own, such as `nvidia.com/gpu`. */
const EXTENDED = /^(?!.*kubernetes\.io\/|requests\.).+\//;

const tolerating = memoize((spec: PodSpec): PodSpec => {
  const own = spec.tolerations ?? [];
  const missing = [...podRequests(spec).keys()]
    .filter((name) => EXTENDED.test(name))
    .filter(
      (name) =>
        !own.some(({ key, operator, effect }) => key === name && operator === 'Exists' && effect === 'NoSchedule'),
    )
    .sort()
    .map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }));
  return missing.length > 0 ? withFields(spec, { tolerations: [...own, ...missing] }) : spec;
});

/** ExtendedResourceToleration: a pod that requests a device tolerates the taint of that name. */
export function withExtendedResourceTolerations(spec: PodSpec, view: View): PodSpec {
  return view.platform.provider.toleratesExtendedResources ? tolerating(spec) : spec;
}
