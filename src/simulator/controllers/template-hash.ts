import { memoize } from '../../collections/lists.ts';
import { nameSuffix } from '../../collections/random.ts';
import { canonicalJson } from '../../kube/json.ts';
import type { PodSpec, PodTemplate } from '../../kube/types/index.ts';

/** A restart changes only the metadata, alike in every run, and the spec is most of the text. */
const knownOf = memoize((spec: PodSpec) => ({ text: canonicalJson(spec), hashes: new Map<string, string>() }));

/** Names a revision. Equal templates get equal names, unless their `salt` differs. */
export function templateHash({ metadata, spec }: PodTemplate, salt = 0): string {
  const { text, hashes } = knownOf(spec);
  const head = `{"metadata":${canonicalJson(metadata)},"spec":`;
  const hash = hashes.get(head + salt) ?? nameSuffix(`${head}${text}}`, 10, salt);
  hashes.set(head + salt, hash);
  return hash;
}
