import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { nearMiss } from '../collections/near-miss.ts';
import { RULES, SEVERITIES } from '../drills/rules.ts';
import { InputError } from '../kube/errors.ts';
import { isModelled, MODELLED_VERSIONS, parseVersion } from '../kube/features.ts';
import { PROVIDER_NAMES } from '../kube/providers.ts';
import { LIMITS } from '../manifests/limits.ts';
import { shownPath } from '../manifests/reading/repository.ts';
import { manifestsIn } from './files/documents.ts';
import { DISK } from './files/store.ts';
import { Tree } from './files/tree.ts';
import { rootFor } from './survey.ts';

const PATHS = z.array(z.string().min(1));
const NAME = z.string().min(1);

const SETTINGS = {
  inputs: PATHS.min(1).optional().describe('Manifests, charts, kustomizations or repositories, as for -f'),
  recursive: z.boolean().optional().describe('Read subfolders too, as with -R'),
  values: PATHS.optional().describe("A chart's values files. The last wins, and takes the fixes"),
  set: z.array(NAME).optional().describe("A chart's values, each as KEY=VALUE"),
  release: NAME.optional().describe("The name of a chart's release"),
  apiVersions: z.array(NAME).optional().describe('API versions that charts are to find, beside the built-in ones'),
  namespace: NAME.optional().describe('For objects that name none'),
  nodes: z.int().min(1).max(LIMITS.builtInNodes).optional().describe('The size of the built-in cluster'),
  provider: z.enum(PROVIDER_NAMES).optional().describe('Who runs the cluster'),
  kubernetesVersion: z
    .string('must be in quotes, such as "1.33"')
    .refine((text) => isModelled(parseVersion(text) ?? { minor: 0 }), `must be a version from ${MODELLED_VERSIONS}`)
    .optional()
    .describe("The cluster's version, in quotes"),
  snapshot: PATHS.optional().describe('What already exists, as for --snapshot'),
  context: NAME.optional().describe('The context, in your own kubeconfig, of the cluster to read'),
};

const IGNORE = z
  .strictObject({
    rule: NAME.optional().describe(`A pattern for one of ${Object.keys(RULES).join(', ')}`),
    workload: NAME.optional().describe('A pattern such as deployment/web-*'),
    namespace: NAME.optional(),
    environment: NAME.optional(),
    reason: z.string('is required: say why the finding is accepted').trim().min(1),
  })
  .refine((ignore) => Object.keys(ignore).length > 1, 'needs a rule, a workload, a namespace or an environment');

export const CONFIG_SCHEMA = z.strictObject({
  ...SETTINGS,
  environments: z
    .array(z.strictObject({ name: NAME, ...SETTINGS }))
    .optional()
    .describe('Each is checked alone. What it does not set, it takes from the top'),
  failOn: z
    .array(z.enum([...SEVERITIES, 'not-judged', 'not-modelled', 'never']))
    .optional()
    .describe('What exits 1'),
  workloadDefinitions: PATHS.optional().describe('Files of WorkloadDefinitions, for every environment'),
  ignore: z.array(IGNORE).optional().describe('Findings that are accepted'),
});

export type Config = z.infer<typeof CONFIG_SCHEMA> & {
  readonly folder: string;
  /** As `file:line`. */
  placeOfIgnore(index: number): string;
};
export type Settings = Pick<Config, keyof typeof SETTINGS>;

const PATH_FIELDS = ['inputs', 'values', 'snapshot', 'workloadDefinitions'];
const LIST_FIELDS = [...PATH_FIELDS, 'set', 'apiVersions', 'failOn'];

/** A list of one may be written without its brackets. */
function withLists(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withLists);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(
    entries.map(([key, item]) => [
      key,
      LIST_FIELDS.includes(key) && typeof item === 'string' ? [item] : withLists(item),
    ]),
  );
}

/** Reads a `.stowage.yaml`. Its paths start from its folder, and come back as from the working folder. */
export function readConfig(file: string): Config {
  const folder = dirname(file);
  const tree = new Tree(rootFor(file, false), DISK);
  const [document] = manifestsIn(shownPath(file), tree.read(file));
  const parsed = CONFIG_SCHEMA.safeParse(withLists(document?.value ?? {}));
  if (!parsed.success) {
    throw new InputError(
      parsed.error.issues.map((issue) => {
        const path = issue.path.filter((step) => typeof step !== 'symbol');
        if (issue.code !== 'unrecognized_keys')
          return { message: `${path.join('.')}: ${issue.message}`, source: document?.locate(path) };
        const [key = ''] = issue.keys;
        const meant = nearMiss(
          key,
          [...Object.keys(CONFIG_SCHEMA.shape), ...Object.keys(IGNORE.shape), 'name'].filter((name) => name !== key),
        );
        return {
          message: `there is no setting ${key} here`,
          suggestion: meant && `Did you mean ${meant}?`,
          source: document?.locate([...path, key]),
        };
      }),
    );
  }
  // The file may be a stranger's too, so it names nothing outside the repository.
  const resolved = <T extends object>(settings: T): T =>
    Object.fromEntries(
      Object.entries(settings).map(([key, value]) => [
        key,
        PATH_FIELDS.includes(key)
          ? (value as string[]).map((path) => existing(tree.real(resolve(folder, path)), key))
          : value,
      ]),
    ) as T;
  const existing = (path: string, key: string): string => {
    if (existsSync(path)) return shownPath(path).replace(/^-/, './-');
    throw new InputError({ message: `there is no file or folder ${shownPath(path)}`, source: document?.locate([key]) });
  };
  const placeOfIgnore = (index: number): string => `${shownPath(file)}:${document?.locate(['ignore', index]).line}`;
  return { ...resolved(parsed.data), environments: parsed.data.environments?.map(resolved), folder, placeOfIgnore };
}
