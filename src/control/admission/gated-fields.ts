import { memoize } from '../../collections/lists.ts';
import { withFields } from '../../kube/json.ts';
import type { PodSpec } from '../../kube/types/index.ts';
import type { View } from '../view.ts';

const withoutResources = memoize((spec: PodSpec): PodSpec => withFields(spec, { resources: undefined }));

/** The API server silently drops a field whose feature gate is off. */
export function withoutGatedFields(spec: PodSpec, view: View): PodSpec {
  return spec.resources && !view.platform.features.podLevelResources ? withoutResources(spec) : spec;
}
