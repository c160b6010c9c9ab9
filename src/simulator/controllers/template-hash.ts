import { memoize } from '../../collections/lists.ts';
import { nameSuffix } from '../../collections/random.ts';
import { canonicalJson } from '../../kube/json.ts';
import type { PodSpec, PodTemplate } from '../../kube/types/index.ts';

/** A restart changes only the metadata, and the spec is most of the text. */
const specText = memoize((spec: PodSpec) => canonicalJson(spec));

/** Names a revision. Equal templates get equal names, unless their `salt` differs. */
export function templateHash({ metadata, spec }: PodTemplate, salt = 0): string {
  return nameSuffix(`{"metadata":${canonicalJson(metadata)},"spec":${specText(spec)}}`, 10, salt);
}
