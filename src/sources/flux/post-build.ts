import { dump } from 'js-yaml';
import { z } from 'zod';
import { InputError } from '../../kube/errors.ts';
import { valueAt } from '../../kube/json.ts';
import { mapIn } from '../files/documents.ts';
import { type Change, type Manifest, type Rewrite, referenceOf, textAt } from '../manifest.ts';
import { type Deployed, dataOf } from './cluster.ts';
import { type Lookup, substitute, variableIn } from './substitute.ts';

export const POST_BUILD = z.object({
  substitute: z.record(z.string(), z.coerce.string()).default({}),
  substituteFrom: z
    .array(z.object({ kind: z.string(), name: z.string(), optional: z.boolean().optional() }))
    .default([]),
});
type PostBuild = z.infer<typeof POST_BUILD>;

const SWITCH = 'kustomize.toolkit.fluxcd.io/substitute';

/** The variables of one Flux Kustomization. */
export class Variables {
  private readonly values = new Map<string, string | undefined>();
  /** A source that is not in the repository may set any variable. */
  private readonly mayHaveOthers: boolean;

  constructor(
    private readonly owner: Manifest,
    private readonly postBuild: PostBuild,
    deployed: Deployed,
  ) {
    const sources = postBuild.substituteFrom.map((source) => ({ ...source, found: deployed.find(source, owner) }));
    this.mayHaveOthers = sources.some(({ found, optional }) => !found && !optional);
    const entries = sources.flatMap(({ found }) => (found ? [...dataOf(found)] : []));
    for (const [name, value] of [...entries, ...Object.entries(postBuild.substitute)])
      this.values.set(name, value?.replaceAll('\n', ''));
  }

  /** The object with its variables replaced. One that keeps a variable which we cannot know is borrowed. */
  applyTo(manifest: Manifest): Manifest {
    const { value } = manifest;
    const isOff = ['labels', 'annotations'].some((field) => textAt(value, 'metadata', field, SWITCH) === 'disabled');
    const hasVariables = this.values.size > 0 || this.postBuild.substituteFrom.length > 0;
    if (isOff || !hasVariables || !JSON.stringify(value).includes('${')) return manifest;
    // Flux substitutes in YAML text, so that `replicas: ${COUNT}` becomes a number.
    const text = dump(value, { lineWidth: -1, noRefs: true, skipInvalid: true });
    let isIncomplete = false;
    const lookup: Lookup = (name) => {
      const hasDefault = new RegExp(`\\$\\{${name}:?[-=]`).test(text);
      const found = this.values.has(name) ? this.values.get(name) : this.mayHaveOthers && !hasDefault ? undefined : '';
      isIncomplete ||= found === undefined;
      return found;
    };
    try {
      const replaced = mapIn('', substitute(text, lookup));
      const rewrites = (change: Change): AsyncIterable<Rewrite> => this.rewrites(manifest, change);
      return { ...manifest, value: replaced, isBorrowed: manifest.isBorrowed || isIncomplete, rewrites };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const message = `${referenceOf(value)} is no longer valid YAML once its variables are replaced`;
      throw new InputError({ message, source: manifest.locate() });
    }
  }

  /** A field that is one of the Kustomization's own variables is changed there, since other clusters may share the file. */
  private async *rewrites(manifest: Manifest, change: Change): AsyncIterable<Rewrite> {
    const fields = change.fields.flatMap(({ path, value }) => {
      const name = variableIn(valueAt(manifest.value, path));
      const isOwn =
        name && Object.hasOwn(this.postBuild.substitute, name) && typeof value !== 'object' && value !== undefined;
      return isOwn ? { path: ['spec', 'postBuild', 'substitute', name], value: String(value) } : [];
    });
    if (fields.length === change.fields.length && change.added.length === 0)
      yield* this.owner.rewrites({ fields, added: [] });
    yield* manifest.rewrites(change);
  }
}
