import { basename, join, posix, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { z } from 'zod';
import { isJsonObject, type JsonObject, mergePatch, valueAt } from '../../kube/json.ts';
import { shownPath } from '../../manifests/reading/repository.ts';
import { entriesIn, mapIn } from '../files/documents.ts';
import {
  type Context,
  gapAbout,
  itemsOf,
  joined,
  type Manifest,
  NotRendered,
  namespaceOf,
  type Output,
  textAt,
} from '../manifest.ts';
import { localTop } from '../own-repository.ts';
import { specOf } from '../spec.ts';
import { goTemplate, plainTemplate } from './go-template.ts';

const MAP = z.record(z.string(), z.unknown());
const SPEC = z.object({
  goTemplate: z.boolean().optional(),
  generators: z.array(MAP),
  template: MAP,
  templatePatch: z.string().optional(),
});
const MOST_APPLICATIONS = 2000;

function normalized(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d.-]/g, '-');
}

function pathParameters(folder: string, filename?: string): JsonObject {
  const base = posix.basename(folder);
  const file = filename && { filename, filenameNormalized: normalized(filename) };
  return { path: folder, basename: base, basenameNormalized: normalized(base), segments: folder.split('/'), ...file };
}

/** Makes the Applications of one ApplicationSet. */
class Generator {
  private readonly spec: z.infer<typeof SPEC>;

  constructor(
    private readonly owner: Manifest,
    private readonly context: Context,
  ) {
    this.spec = specOf(owner, SPEC);
  }

  async applications(): Promise<Output> {
    const outputs = this.spec.generators.map(async (generator): Promise<Output> => {
      try {
        const own = Object.values(generator)
          .map((settings) => valueAt(settings, ['template']))
          .find(isJsonObject);
        const sets = await this.parametersOf(generator);
        const template = mergePatch(this.spec.template, own ?? {});
        return {
          manifests: await Promise.all(sets.map((parameters) => this.application(template, parameters))),
          gaps: [],
        };
      } catch (error) {
        if (!(error instanceof NotRendered)) throw error;
        return { manifests: [], gaps: [gapAbout(this.owner, error.message, true)] };
      }
    });
    return joined(await Promise.all(outputs));
  }

  private async application(template: unknown, parameters: JsonObject): Promise<Manifest> {
    const { owner } = this;
    const patch = mapIn('templatePatch', String(await this.filled(this.spec.templatePatch ?? '', parameters)));
    const header = {
      apiVersion: owner.value.apiVersion,
      kind: 'Application',
      metadata: { namespace: namespaceOf(owner.value) },
    };
    const inTemplate = ['spec', 'template'];
    return {
      value: [await this.filled(template, parameters), patch].reduce(mergePatch, header) as JsonObject,
      isBorrowed: owner.isBorrowed,
      locate: (field = []) => owner.locate([...inTemplate, ...field]),
      rewrites: ({ fields }) =>
        owner.rewrites({
          fields: fields.map(({ path, value }) => ({ path: [...inTemplate, ...path], value })),
          added: [],
        }),
    };
  }

  private async filled(value: unknown, parameters: JsonObject): Promise<unknown> {
    if (typeof value === 'string')
      return this.spec.goTemplate ? goTemplate(value, parameters, this.context) : plainTemplate(value, parameters);
    if (Array.isArray(value)) return Promise.all(value.map((item) => this.filled(item, parameters)));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries((await this.filled(Object.entries(value), parameters)) as [string, unknown][]);
  }

  private async parametersOf(generator: JsonObject): Promise<JsonObject[]> {
    const { selector, ...kinds } = generator;
    const [kind = 'empty', settings] = Object.entries(kinds)[0] ?? [];
    if (valueAt(selector, ['matchExpressions']))
      throw new NotRendered("a generator's matchExpressions are not followed");
    const wanted = Object.entries(valueAt(selector, ['matchLabels']) ?? {});
    const sets = await this.generate(kind, settings);
    if (sets.length > MOST_APPLICATIONS)
      throw new NotRendered(`it makes more than ${MOST_APPLICATIONS} Applications, which is the limit`);
    return sets.filter((parameters) =>
      wanted.every(([key, value]) => plainTemplate(`{{${key}}}`, parameters) === value),
    );
  }

  private async generate(kind: string, settings: unknown): Promise<JsonObject[]> {
    if (kind === 'list') {
      const written = entriesIn('elementsYaml', Buffer.from(textAt(settings, 'elementsYaml') ?? '')).entries;
      return [...itemsOf(valueAt(settings, ['elements'])), ...written.map(({ value }) => value)].filter(isJsonObject);
    }
    if (kind === 'git') {
      const values = valueAt(settings, ['values']);
      return Promise.all(
        this.git(settings).map(async (set) => (values ? { ...set, values: await this.filled(values, set) } : set)),
      );
    }
    if (kind !== 'matrix')
      throw new NotRendered(`its ${kind} generator is not followed: only list, git and matrix are`);
    const [first = {}, second = {}] = itemsOf(valueAt(settings, ['generators'])).filter(isJsonObject);
    const rows = (await this.parametersOf(first)).map(async (outer) => {
      const inner = await this.parametersOf((await this.filled(second, outer)) as JsonObject);
      return inner.map((parameters) => ({ ...parameters, ...outer }));
    });
    return (await Promise.all(rows)).flat();
  }

  private git(settings: unknown): JsonObject[] {
    const { tree } = this.context;
    const patterns = (field: string, exclude: boolean): string[] =>
      itemsOf(valueAt(settings, [field])).flatMap(
        (item) => (Boolean(valueAt(item, ['exclude'])) === exclude && textAt(item, 'path')) || [],
      );
    const field = valueAt(settings, ['directories']) ? 'directories' : 'files';
    const [included, excluded] = [patterns(field, false), patterns(field, true)];
    const top = localTop(
      { address: textAt(settings, 'repoURL'), isLikelyOwn: true },
      picomatch.scan(included[0] ?? '').base,
      this.owner,
      tree,
    );
    const folders: string[] = [];
    const files = tree.walk(top, (folder) => !basename(folder).startsWith('.') && folders.push(folder) > 0);
    // For files, Argo CD lets a star match a slash too.
    const options = { bash: field === 'files' };
    const found = (field === 'files' ? files : folders)
      .map((path) => relative(top, path).replaceAll(sep, '/'))
      .filter((path) => picomatch.isMatch(path, included, options) && !picomatch.isMatch(path, excluded, options));
    const prefix = textAt(settings, 'pathParamPrefix');
    const withPath = (path: JsonObject): JsonObject => (prefix ? { [prefix]: { path } } : { path });
    if (field === 'directories') return found.map((path) => withPath(pathParameters(path)));
    return found.flatMap((path) => {
      const { entries } = entriesIn(shownPath(join(top, path)), tree.read(join(top, path)));
      const contents = entries.length > 0 ? entries.map(({ value }) => value).filter(isJsonObject) : [{}];
      return contents.map((content) => ({
        ...content,
        ...withPath(pathParameters(posix.dirname(path), posix.basename(path))),
      }));
    });
  }
}

export function followApplicationSet(owner: Manifest, context: Context): Promise<Output> {
  return new Generator(owner, context).applications();
}
