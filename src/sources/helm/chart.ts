import { basename, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { dump } from 'js-yaml';
import { extract } from 'tar-stream';
import { InputError } from '../../kube/errors.ts';
import { isJsonObject, type JsonObject } from '../../kube/json.ts';
import { decode } from '../../manifests/reading/encoding.ts';
import { shownPath } from '../../manifests/reading/repository.ts';
import { mapIn } from '../files/documents.ts';
import type { Tree } from '../files/tree.ts';
import { type Context, NotRendered, textAt } from '../manifest.ts';
import type { Files } from '../programs.ts';
import { pull } from './pull.ts';

/** A chart in memory, with all that it depends on. */
export interface Chart {
  readonly name: string;
  /** Where it lies in the repository, unless it came packed. */
  readonly folder?: string;
  /** Without those of its subcharts. */
  readonly files: Files;
  readonly dependencies: readonly JsonObject[];
  readonly subcharts: readonly Chart[];
}

/** The kind of what a stand-in renders in place of a dependency that could not be had. */
export const STAND_IN_KIND = 'StowageMissingChart';
const STAND_IN_VERSION = '0.0.0';
/** Helm refuses a larger file in a chart, so one that is larger must be in its .helmignore. */
const MOST_FILE_BYTES = 5 * 1024 ** 2;

async function unpack(name: string, archive: Buffer): Promise<Files> {
  const files = new Map<string, Buffer>();
  const entries = extract();
  entries.end(decode(name, archive).bytes);
  try {
    for await (const entry of entries) {
      const [, ...steps] = entry.header.name.split(/[\\/]/);
      const content = await buffer(entry);
      if (entry.header.type === 'file' && !steps.includes('..')) files.set(posix.join(...steps), content);
    }
  } catch {
    throw new InputError(`${name} is no packed chart, or is damaged`);
  }
  return files;
}

/** Unlike most programs, Helm follows links to folders. */
function filesIn(tree: Tree, folder: string, above: readonly string[] = []): [string, Buffer][] {
  const real = tree.real(folder);
  if (above.includes(real)) throw new InputError(`the links at ${shownPath(folder)} go round in a circle`);
  return tree.walk(folder).flatMap((file): [string, Buffer][] => {
    const [entry, path] = [tree.entry(file), relative(folder, file).replaceAll(sep, '/')];
    if (entry?.is === 'folder')
      return filesIn(tree, file, [...above, real]).map(([inner, content]) => [`${path}/${inner}`, content]);
    return entry?.is === 'file' && entry.size <= MOST_FILE_BYTES ? [[path, tree.read(file)]] : [];
  });
}

/** If the dependency is switched off, the chart renders as it would with it. If not, this says what is missing. */
function standIn(name: string, reason: string): Chart {
  const notice = `apiVersion: v1\nkind: ${STAND_IN_KIND}\nmetadata: { name: a }\nreason: {{ .Files.Get "reason" | quote }}`;
  const texts = {
    'Chart.yaml': dump({ apiVersion: 'v2', name, version: STAND_IN_VERSION }),
    'templates/notice.yaml': notice,
    reason,
  };
  const files = new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]));
  return { name, files, dependencies: [], subcharts: [] };
}

class Loader {
  constructor(
    private readonly context: Context,
    /** The folders of the charts that led here. */
    private readonly above: readonly string[] = [],
  ) {}

  folder(folder: string): Promise<Chart> {
    const real = this.context.tree.real(folder);
    const chain = [...this.above, real];
    if (this.above.includes(real))
      throw new InputError(`these charts depend on each other in a circle: ${chain.map(shownPath).join(', ')}`);
    const files = new Map(filesIn(this.context.tree, real));
    return new Loader(this.context, chain).assemble(shownPath(real), files, real);
  }

  async archive(name: string, archive: Buffer): Promise<Chart> {
    return this.assemble(name, await unpack(name, archive));
  }

  private async assemble(label: string, all: Files, folder?: string): Promise<Chart> {
    if (!all.has('Chart.yaml')) throw new InputError(`${label} is no chart: it has no Chart.yaml`);
    const files = new Map([...all].filter(([path]) => !path.startsWith('charts/')));
    const mapOf = (path: string): JsonObject =>
      mapIn(`${label}/${path}`, decode(path, files.get(path) ?? Buffer.alloc(0)).bytes.toString());
    const listIn = (path: string): JsonObject[] => [mapOf(path).dependencies].flat().filter(isJsonObject);
    const [listing, lock] = files.has('requirements.yaml')
      ? ['requirements.yaml', 'requirements.lock']
      : ['Chart.yaml', 'Chart.lock'];
    const dependencies = listIn(listing);
    const subcharts = await this.vendored(label, all, folder);
    const missing = dependencies.filter(({ name }) => !subcharts.some((subchart) => subchart.name === name));
    for (const dependency of missing) {
      const name = String(dependency.name);
      const locked = listIn(lock).filter((other) => other.name === name);
      try {
        subcharts.push(await this.dependency({ ...dependency, ...(locked.length === 1 && locked[0]) }, folder));
      } catch (error) {
        if (!(error instanceof NotRendered)) throw error;
        subcharts.push(standIn(name, error.message));
        dependency.version = STAND_IN_VERSION;
        files.set(listing, Buffer.from(dump({ ...mapOf(listing), dependencies })));
      }
    }
    return { name: textAt(mapOf('Chart.yaml'), 'name') ?? '', folder, files, dependencies, subcharts };
  }

  private vendored(label: string, all: Files, folder?: string): Promise<Chart[]> {
    const charts = [...all].flatMap(([path, content]) => {
      if (/^charts\/[^_./][^/]*\.tgz$/.test(path)) return this.archive(`${label}/${path}`, content);
      const prefix = /^(charts\/[^_./][^/]*\/)Chart\.yaml$/.exec(path)?.[1];
      if (!prefix) return [];
      const own = [...all].filter(([other]) => other.startsWith(prefix));
      const files = new Map(own.map(([other, bytes]) => [other.slice(prefix.length), bytes]));
      return this.assemble(posix.join(label, prefix), files, folder && resolve(folder, prefix));
    });
    return Promise.all(charts);
  }

  private async dependency({ name, version, repository }: JsonObject, folder?: string): Promise<Chart> {
    const address = String(repository ?? '');
    if (!address.startsWith('file://')) {
      const archive = await pull(
        { repository: address, name: String(name), version: String(version ?? '') },
        this.context,
      );
      return this.archive(String(name), archive);
    }
    const path = address.slice('file://'.length);
    if (!folder) throw new NotRendered(`the dependency ${name} is not packed with its chart`);
    return this.folder(isAbsolute(path) ? path : join(folder, path));
  }
}

/** A folder or a packed chart in the repository. Dependencies that it lacks are fetched, and not into its folder. */
export function loadChart(path: string, context: Context): Promise<Chart> {
  const loader = new Loader(context);
  return context.tree.isFolder(path) ? loader.folder(path) : loader.archive(basename(path), context.tree.read(path));
}

export async function pullChart(wanted: Parameters<typeof pull>[0], context: Context): Promise<Chart> {
  return new Loader(context).archive(wanted.name, await pull(wanted, context));
}

/** The subchart that values and `# Source:` lines know by this name, which may be an alias. */
export function subchartNamed({ dependencies, subcharts }: Chart, name: string): Chart | undefined {
  const own = dependencies.find(({ alias }) => alias === name)?.name ?? name;
  return subcharts.find((subchart) => subchart.name === own);
}
