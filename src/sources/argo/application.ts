import { join, relative } from 'node:path';
import picomatch from 'picomatch';
import { type JsonObject, mergePatch, valueAt, withValueAt } from '../../kube/json.ts';
import { isManifestName } from '../../manifests/reading/sources.ts';
import { readManifests, readMap } from '../files/documents.ts';
import { isChart, kustomizationIn } from '../files/layout.ts';
import { withoutCredentials } from '../helm/pull.ts';
import { buildKustomization } from '../kustomize/build.ts';
import {
  type Context,
  gapAbout,
  inNamespace,
  joined,
  type Manifest,
  NotRendered,
  nameOf,
  namespaceFor,
  type Output,
} from '../manifest.ts';
import { localTop } from '../own-repository.ts';
import { specOf } from '../spec.ts';
import { type Part, renderHelmSource } from './helm-source.ts';
import { APPLICATION, type AppSource, SOURCE } from './schema.ts';

/** The cluster that an Application deploys to; undefined for the one in which Argo CD runs. */
export function destinationOf(owner: Manifest): string | undefined {
  const { name, server } = specOf(owner, APPLICATION).destination;
  const cluster = name || withoutCredentials(server ?? '').replace(/^https?:\/\/|\/$/g, '');
  return /^(?:in-cluster|kubernetes\.default\.svc(?:\.cluster\.local)?(?::443)?|)$/.test(cluster) ? undefined : cluster;
}

/** `old=new:tag`, or `name:tag`. */
function imageEntry(text: string): JsonObject {
  const [, old, newName, newTag, digest] = /^(?:([^=]+)=)?(.+?)(?::([\w.-]+))?(?:@(.+))?$/.exec(text) ?? [];
  return { name: old ?? newName, newName, newTag, digest };
}

function additionsOf({ kustomize }: AppSource): JsonObject {
  const { images, commonLabels, labelWithoutSelector, ...plain } = kustomize;
  const labels = commonLabels && [{ pairs: commonLabels, includeSelectors: !labelWithoutSelector }];
  return { ...plain, labels, images: images?.map(imageEntry) };
}

function readDirectory({ owner, source }: Part, folder: string, { tree }: Context): Output {
  const { recurse = false, include, exclude } = source.directory ?? {};
  // In Argo CD's patterns a star also matches a slash.
  const matches = (file: string, pattern: string): boolean =>
    picomatch.isMatch(relative(folder, file), pattern, { bash: true, dot: true });
  const files = tree
    .walk(folder, () => recurse)
    .filter((file) => (!include || matches(file, include)) && !(exclude && matches(file, exclude)));
  return {
    manifests: files.filter(isManifestName).flatMap((file) => readManifests(tree, file, true)),
    gaps: files.some((file) => file.endsWith('.jsonnet'))
      ? [gapAbout(owner, 'its Jsonnet is a program, and is not run', true)]
      : [],
  };
}

/** A folder may hold a file that overrides the settings of the Applications that deploy it. */
function withOverrides(part: Part, folder: string, { tree }: Context): Part {
  const files = ['', `-${nameOf(part.owner.value)}`].map((name) => join(folder, `.argocd-source${name}.yaml`));
  const overrides = files.filter((file) => tree.isFile(file)).map((file) => readMap(tree, file));
  const spec = overrides.reduce<unknown>(mergePatch, valueAt(part.owner.value, part.at));
  return { ...part, source: specOf({ ...part.owner, value: withValueAt(part.owner.value, ['spec'], spec) }, SOURCE) };
}

async function renderPart(given: Part, context: Context): Promise<Output> {
  const { tree } = context;
  const { chart, path, repoURL, ref } = given.source;
  if (chart || repoURL.startsWith('oci://')) return renderHelmSource(given, undefined, context);
  if (ref && !path) return joined([]);
  const top = localTop({ address: repoURL }, path ?? '.', given.owner, tree);
  const folder = join(top, path ?? '.');
  if (!tree.isFolder(folder)) throw new NotRendered(`${path} is no folder`);
  const part = withOverrides(given, folder, context);
  const { plugin, directory } = part.source;
  if (plugin) {
    // What the plugin would read is not something of its own to check.
    for (const file of tree.walk(folder)) tree.used.add(file);
    throw new NotRendered(`it needs the Argo CD plugin${plugin.name ? ` ${plugin.name}` : ''}, and no plugin is run`);
  }
  if (!directory && isChart(tree, folder)) return renderHelmSource(part, { top, folder }, context);
  if (kustomizationIn(tree, folder))
    return buildKustomization(folder, context, { additions: additionsOf(part.source), isUnrestricted: true });
  return readDirectory(part, folder, context);
}

export async function followApplication(owner: Manifest, context: Context): Promise<Output> {
  const { source, sources, destination, syncPolicy } = specOf(owner, APPLICATION);
  const namespace = destination.namespace || 'default';
  const placed =
    sources.length > 0
      ? sources.map((one, index) => ({ source: one, at: ['spec', 'sources', index] }))
      : source
        ? [{ source, at: ['spec', 'source'] }]
        : [];
  if (placed.length === 0) throw new NotRendered('it names no source');
  const outputs = await Promise.all(
    placed.map((part) =>
      renderPart({ ...part, owner, siblings: sources, namespace }, context).catch((error: unknown): Output => {
        if (!(error instanceof NotRendered)) throw error;
        return { manifests: [], gaps: [gapAbout(owner, error.message, true)] };
      }),
    ),
  );
  const made = syncPolicy.syncOptions.includes('CreateNamespace=true') ? [namespaceFor(owner, namespace)] : [];
  return inNamespace(joined([{ manifests: made, gaps: [] }, ...outputs]), namespace);
}
