import { countOf } from '../collections/lists.ts';
import { InputError } from '../kube/errors.ts';
import { valueAt } from '../kube/json.ts';
import { shownPath } from '../manifests/reading/repository.ts';
import { isManifestName } from '../manifests/reading/sources.ts';
import { type Attempt, discover } from './discover.ts';
import { manifestsIn, readManifests } from './files/documents.ts';
import type { Store } from './files/store.ts';
import { Tree } from './files/tree.ts';
import { follow } from './follow.ts';
import {
  type Context,
  inNamespace,
  isPlumbing,
  joined,
  type Manifest,
  type Output,
  type Setting,
  textAt,
} from './manifest.ts';
import { MissingProgram } from './programs.ts';
import { type ChartOptions, chartRoot, kustomizationRoot, type Root } from './roots.ts';
import { type Argument, rootFor } from './survey.ts';

/** All that is deployed to one cluster, and so is checked together. */
export interface Environment extends Output {
  /** Its overlay, chart or folder, or the Argo CD destination. Plain manifests alone have none. */
  readonly name?: string;
  /** It is a chart or a kustomization that the user named, and no find in a repository. */
  readonly isNamed?: boolean;
  /** The files that it is made from. */
  readonly used: ReadonlySet<string>;
  /** The same environment, made from other versions of the files. */
  again(store: Store): Promise<Environment>;
}

/** What was named on the command line, or for one environment of `.stowage.yaml`. */
export interface Request extends ChartOptions {
  readonly named: readonly (Argument & { readonly fetches?: boolean })[];
  /** What stdin and pipes held. */
  readonly streams: readonly { readonly name: string; readonly bytes: Buffer }[];
  readonly recursive: boolean;
  warn(message: string): void;
}

interface Rendition extends Environment {
  readonly cluster: string | undefined;
}

function isEncrypted({ value }: Manifest): boolean {
  return (
    valueAt(value, ['sops']) !== undefined &&
    /^ENC\[/.test(textAt(value, 'kind') ?? textAt(value, 'metadata', 'name') ?? '')
  );
}

function isEmpty({ manifests, gaps }: Output): boolean {
  return manifests.length + gaps.length === 0;
}

/** Whether it holds more than namespaces, settings and pointers to other places. */
function holdsAnything({ manifests, gaps }: Output): boolean {
  const matters = ({ value }: Manifest): boolean =>
    Boolean(valueAt(value, ['spec'])) && value.kind !== 'Namespace' && !isPlumbing(value);
  return gaps.some(({ mayMakePods }) => mayMakePods) || manifests.some(matters);
}

class Renderer {
  constructor(
    private readonly request: Request,
    private readonly setting: Setting,
  ) {}

  /** Plain manifests that are named beside a chart or an overlay, such as a NodeGroup, go into each environment. */
  private plain(store: Store, used: Set<string>): Output {
    const { named, streams, recursive } = this.request;
    const fromFiles = named.flatMap(({ is, path, root }) => {
      if (is !== 'manifests') return [];
      const tree = new Tree(root, store);
      const manifests = tree.isFolder(path)
        ? tree
            .walk(path, () => recursive)
            .filter(isManifestName)
            .flatMap((file) => readManifests(tree, file, true))
        : readManifests(tree, path);
      for (const file of tree.used) used.add(file);
      return manifests;
    });
    return { manifests: [...fromFiles, ...streams.flatMap(({ name, bytes }) => manifestsIn(name, bytes))], gaps: [] };
  }

  async render(root: Root, tree: Tree): Promise<Rendition[]> {
    const context: Context = { ...this.setting, tree };
    const plain = this.plain(tree.store, tree.used);
    const clusters = await follow(joined([await root.render(context), plain]), context);
    return [...clusters].map(([cluster, output]) => {
      const { manifests, gaps } = inNamespace(
        cluster === undefined ? output : joined([output, this.notFollowed(plain)]),
        this.request.namespace,
      );
      const again = async (store: Store): Promise<Environment> => {
        const all = await this.render(root, new Tree(root.top, store));
        return all.find((other) => other.cluster === cluster) ?? { ...joined([]), used: tree.used, again };
      };
      return {
        name: root.name,
        cluster,
        manifests: manifests.filter((manifest) => !isEncrypted(manifest)),
        gaps,
        used: tree.used,
        again,
      };
    });
  }

  /** Of the plain manifests, what describes any cluster: Stowage's own kinds. */
  private notFollowed({ manifests }: Output): Output {
    return {
      manifests: manifests.filter(({ value }) => textAt(value, 'apiVersion')?.startsWith('stowage.dev/')),
      gaps: [],
    };
  }

  async renderArgument({ is, path, root: top, fetches }: Request['named'][number], store: Store): Promise<Rendition[]> {
    if (is === 'manifests') return [];
    if (is !== 'repository') {
      const root = is === 'chart' ? chartRoot(path, top, this.request) : kustomizationRoot(path, top, fetches);
      const found = await this.render(root, new Tree(top, store));
      if (found.every(isEmpty)) throw new InputError(`${shownPath(path)} renders no Kubernetes object`);
      return found.map((one) => ({ ...one, isNamed: one.cluster === undefined }));
    }
    const attempt: Attempt<Rendition[]> = async (root) => {
      const tree = new Tree(top, store);
      const outcome = await this.render(root, tree).catch((error: unknown) => {
        if (error instanceof InputError && !(error instanceof MissingProgram)) return error;
        throw error;
      });
      return { used: tree.used, outcome };
    };
    const found = (await discover(path, new Tree(top, store), this.request, attempt)).flat();
    if (!found.every(isEmpty)) return found;
    throw new InputError(`${shownPath(path)} holds no Kubernetes object`);
  }
}

/** The name stays with it when it is made again. */
export function withName(environment: Environment, name: string | undefined): Environment {
  return { ...environment, name, again: async (store) => withName(await environment.again(store), name) };
}

/** Renders all that the request names, as the store has it. */
export async function environmentsOf(request: Request, store: Store, setting: Setting): Promise<Environment[]> {
  const renderer = new Renderer(request, setting);
  const all: Rendition[] = [];
  for (const argument of request.named) all.push(...(await renderer.renderArgument(argument, store)));
  if (all.length === 0) {
    const top = request.named[0]?.root ?? rootFor(process.cwd(), true);
    all.push(...(await renderer.render({ top, render: async () => joined([]) }, new Tree(top, store))));
  }
  const filled = all.filter(holdsAnything);
  return (filled.length > 0 ? filled : all.slice(0, 1)).map((environment) => {
    const { name, cluster } = environment;
    const isShared = countOf(all, (other) => other.cluster === cluster) > 1;
    const full =
      cluster === undefined
        ? (name ?? (filled.length > 1 ? 'in-cluster' : undefined))
        : isShared
          ? `${name}:${cluster}`
          : cluster;
    return withName(environment, full);
  });
}
