import { join, posix } from 'node:path';
import { valueAt } from '../../kube/json.ts';
import type { Tree } from '../files/tree.ts';
import { fullKindOf, itemsOf, type Manifest, NotRendered, nameOf, namespaceOf, textAt } from '../manifest.ts';
import { localTop } from '../own-repository.ts';

export interface Reference {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

/** The source that `flux bootstrap` makes for the repository that it is run on. */
const BOOTSTRAP_SOURCE = 'flux-system';
const ARTIFACT_GENERATOR = 'ArtifactGenerator.source.extensions.fluxcd.io';

/** The objects deployed so far, among which a Kustomization or a HelmRelease finds its sources, values and variables. */
export class Deployed {
  private readonly byName = new Map<string, Manifest[]>();
  private readonly generators: Manifest[] = [];

  add(manifest: Manifest): void {
    const { value } = manifest;
    const key = `${textAt(value, 'kind')}/${nameOf(value)}`;
    this.byName.set(key, [...(this.byName.get(key) ?? []), manifest]);
    if (fullKindOf(value) === ARTIFACT_GENERATOR) this.generators.push(manifest);
  }

  /** An object whose namespace is left to whoever applies it may be in any. */
  find({ kind, name, namespace }: Reference, from: Manifest): Manifest | undefined {
    const wanted = namespace ?? namespaceOf(from.value);
    const named = this.byName.get(`${kind}/${name}`) ?? [];
    return (
      named.findLast(({ value }) => namespaceOf(value) === wanted) ??
      named.findLast(({ value }) => !wanted || !namespaceOf(value))
    );
  }

  /** The path in this repository of `path` within a Flux source. */
  pathIn(source: Reference, path: string, from: Manifest, tree: Tree): string {
    if (source.kind === 'ExternalArtifact') return this.pathInArtifact(source.name, path, tree);
    const url = textAt(this.find(source, from)?.value, 'spec', 'url');
    const isBootstrap = source.name === BOOTSTRAP_SOURCE;
    // Some publish their repository as an OCI artifact, and bootstrap from that.
    if (source.kind !== 'GitRepository' && !isBootstrap)
      throw new NotRendered(
        `it deploys from the ${source.kind} ${url ?? source.name}, which is outside this repository`,
      );
    const aliases = this.byName
      .get(`GitRepository/${BOOTSTRAP_SOURCE}`)
      ?.flatMap(({ value }) => textAt(value, 'spec', 'url') ?? []);
    const isUnknown = url === undefined && !isBootstrap && posix.join('.', path, '.') === '.';
    if (isUnknown) throw new NotRendered(`its GitRepository ${source.name} is not in the input`);
    return join(localTop({ address: isBootstrap ? undefined : url, aliases }, path, from, tree), path);
  }

  /** An ArtifactGenerator copies folders of a repository into an artifact. We follow the path back through the copy. */
  private pathInArtifact(name: string, path: string, tree: Tree): string {
    for (const generator of this.generators) {
      const listed = (field: string): unknown[] => itemsOf(valueAt(generator.value, ['spec', field]));
      const artifact = listed('artifacts').find((other) => textAt(other, 'name') === name);
      for (const copy of itemsOf(valueAt(artifact, ['copy'])).toReversed()) {
        const [, alias, from = '', isContent] = /^@([^/]+)\/([^*]*?)\/?(\*\*)?$/.exec(textAt(copy, 'from') ?? '') ?? [];
        const to = posix.join(
          '/',
          (textAt(copy, 'to') ?? '').replace('@artifact', ''),
          isContent ? '' : posix.basename(from),
        );
        const rest = posix.relative(to, posix.join('/', path));
        const source = listed('sources').find((other) => textAt(other, 'alias') === alias);
        const kind = textAt(source, 'kind');
        if (!kind || kind === 'ExternalArtifact' || rest.startsWith('..')) continue;
        const reference = { kind, name: textAt(source, 'name') ?? '', namespace: textAt(source, 'namespace') };
        return this.pathIn(reference, posix.join(from, rest), generator, tree);
      }
    }
    throw new NotRendered(`no ArtifactGenerator in the input puts ${path} into the artifact ${name}`);
  }
}

const ENCRYPTED = /ENC\[AES256_GCM,|-----BEGIN (?:AGE|PGP) /;

/** The entries of a ConfigMap or a Secret. One that is encrypted is undefined. */
export function dataOf({ value }: Manifest): Map<string, string | undefined> {
  const entriesAt = (field: string): [string, string][] =>
    Object.entries(value[field] ?? {}).map(([key, text]) => [key, String(text ?? '')]);
  const decoded = entriesAt('data').map(([key, text]): [string, string] => [
    key,
    value.kind === 'Secret' && !ENCRYPTED.test(text) ? Buffer.from(text, 'base64').toString() : text,
  ]);
  return new Map(
    [...decoded, ...entriesAt('stringData')].map(([key, text]) => [key, ENCRYPTED.test(text) ? undefined : text]),
  );
}
