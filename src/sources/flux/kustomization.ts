import { relative } from 'node:path';
import { z } from 'zod';
import { withValueAt } from '../../kube/json.ts';
import { isManifestName } from '../../manifests/reading/sources.ts';
import { readManifests } from '../files/documents.ts';
import { isChart, isHidden, kustomizationIn } from '../files/layout.ts';
import { type BuildOptions, buildKustomization } from '../kustomize/build.ts';
import { type Context, joined, type Manifest, NotRendered, type Output } from '../manifest.ts';
import { specOf } from '../spec.ts';
import type { Deployed, Reference } from './cluster.ts';
import { POST_BUILD, Variables } from './post-build.ts';

export const REFERENCE = z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() });
const LIST = z.array(z.unknown()).optional();
const TEXT = z.string().optional();
const SPEC = z.object({
  path: z.string().default('.'),
  sourceRef: REFERENCE,
  targetNamespace: TEXT,
  namePrefix: TEXT,
  nameSuffix: TEXT,
  patches: LIST,
  images: LIST,
  components: LIST,
  force: z.boolean().optional(),
  postBuild: POST_BUILD.optional(),
});

/** What Flux deploys from a folder without a kustomization: every manifest below it, and every kustomization. */
function resourcesIn(folder: string, { tree }: Context): { files: string[]; folders: string[] } {
  const folders: string[] = [];
  const files = tree.walk(folder, (inner) => {
    if (kustomizationIn(tree, inner)) folders.push(inner);
    return !folders.includes(inner) && !isChart(tree, inner) && !isHidden(inner);
  });
  return { files: files.filter((file) => isManifestName(file) && readManifests(tree, file, true).length > 0), folders };
}

/** Builds a folder as Flux does. Kustomize is needed only if there is something for it to do. */
export async function buildAsFlux(
  folder: string,
  context: Context,
  additions: BuildOptions['additions'] = {},
): Promise<Output> {
  const options = { additions, isUnrestricted: true };
  if (kustomizationIn(context.tree, folder)) return buildKustomization(folder, context, options);
  const { files, folders } = resourcesIn(folder, context);
  if (Object.values(additions).some(Boolean))
    return buildKustomization(folder, context, {
      ...options,
      resources: [...files, ...folders].map((path) => relative(folder, path)),
    });
  const built = await Promise.all(folders.map((inner) => buildKustomization(inner, context, options)));
  return joined([{ manifests: files.flatMap((file) => readManifests(context.tree, file, true)), gaps: [] }, ...built]);
}

export function needsOfKustomization(owner: Manifest): Reference[] {
  const { sourceRef, postBuild } = specOf(owner, SPEC);
  return [
    ...(sourceRef.name === 'flux-system' || sourceRef.kind === 'ExternalArtifact' ? [] : [sourceRef]),
    ...(postBuild?.substituteFrom ?? []),
  ];
}

/** `force` has Flux make anew what it cannot change. The core knows that by the annotation that means the same. */
function forced(manifest: Manifest): Manifest {
  const path = ['metadata', 'annotations', 'kustomize.toolkit.fluxcd.io/force'];
  return { ...manifest, value: withValueAt(manifest.value, path, 'enabled') };
}

export async function followKustomization(owner: Manifest, deployed: Deployed, context: Context): Promise<Output> {
  const { path, sourceRef, targetNamespace, postBuild, force, ...additions } = specOf(owner, SPEC);
  const folder = deployed.pathIn(sourceRef, path, owner, context.tree);
  if (!context.tree.isFolder(folder)) throw new NotRendered(`${path} is no folder`);
  const output = await buildAsFlux(folder, context, { ...additions, namespace: targetNamespace });
  const variables = postBuild && new Variables(owner, postBuild, deployed);
  const manifests = output.manifests.map((manifest) => variables?.applyTo(manifest) ?? manifest);
  return { ...output, manifests: force ? manifests.map(forced) : manifests };
}
