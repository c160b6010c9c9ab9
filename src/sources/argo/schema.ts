import { z } from 'zod';

const TEXT = z.string().optional();
const FLAG = z.boolean().optional();
const LIST = z.array(z.unknown()).optional();

const HELM = z.object({
  releaseName: TEXT,
  namespace: TEXT,
  valueFiles: z.array(z.string()).default([]),
  ignoreMissingValueFiles: FLAG,
  values: TEXT,
  valuesObject: z.record(z.string(), z.unknown()).optional(),
  parameters: z
    .array(z.object({ name: z.string(), value: z.coerce.string().default(''), forceString: FLAG }))
    .default([]),
  fileParameters: z.array(z.object({ name: z.string(), path: z.string() })).default([]),
  apiVersions: z.array(z.string()).default([]),
});

export const SOURCE = z.object({
  repoURL: z.string(),
  path: TEXT,
  chart: TEXT,
  ref: TEXT,
  targetRevision: z.coerce.string().default(''),
  helm: HELM.prefault({}),
  kustomize: z
    .object({
      namePrefix: TEXT,
      nameSuffix: TEXT,
      namespace: TEXT,
      commonLabels: z.record(z.string(), z.string()).optional(),
      labelWithoutSelector: FLAG,
      images: z.array(z.string()).optional(),
      replicas: z.array(z.object({ name: z.string(), count: z.coerce.number() })).optional(),
      patches: LIST,
      components: LIST,
    })
    .prefault({}),
  directory: z.object({ recurse: FLAG, include: TEXT, exclude: TEXT }).optional(),
  plugin: z.object({ name: TEXT }).optional(),
});
export type AppSource = z.infer<typeof SOURCE>;

export const APPLICATION = z.object({
  destination: z.object({ server: TEXT, name: TEXT, namespace: TEXT }).prefault({}),
  source: SOURCE.optional(),
  sources: z.array(SOURCE).default([]),
  syncPolicy: z.object({ syncOptions: z.array(z.string()).default([]) }).prefault({}),
});
