import * as z from 'zod';

const weight = z.int().min(0).max(100).optional();
const resources = z.array(z.strictObject({ name: z.string(), weight })).optional();
const names = z.array(z.string()).optional();
const requirements = z.array(z.strictObject({ key: z.string(), operator: z.string(), values: names })).optional();
const nodeTerm = z.strictObject({ matchExpressions: requirements, matchFields: requirements });
const policy = z.enum(['Honor', 'Ignore']).optional();

const scoringStrategy = z
  .strictObject({
    type: z.enum(['LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio']),
    resources,
    requestedToCapacityRatio: z
      .strictObject({
        shape: z.array(z.strictObject({ utilization: z.int().min(0).max(100), score: z.int().min(0).max(10) })).min(1),
      })
      .optional(),
  })
  .refine(({ type, requestedToCapacityRatio }) => type !== 'RequestedToCapacityRatio' || requestedToCapacityRatio, {
    error: 'needs requestedToCapacityRatio.shape',
  });

const addedAffinity = z.strictObject({
  requiredDuringSchedulingIgnoredDuringExecution: z.strictObject({ nodeSelectorTerms: z.array(nodeTerm) }).optional(),
  preferredDuringSchedulingIgnoredDuringExecution: z
    .array(z.strictObject({ weight: z.int().min(0).max(100), preference: nodeTerm }))
    .optional(),
});

const defaultConstraint = z.strictObject({
  maxSkew: z.int().min(1),
  topologyKey: z.string(),
  whenUnsatisfiable: z.enum(['DoNotSchedule', 'ScheduleAnyway']),
  minDomains: z.int().min(1).optional(),
  nodeAffinityPolicy: policy,
  nodeTaintsPolicy: policy,
  matchLabelKeys: names,
});

function args<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<Partial<z.output<z.ZodObject<Shape>>>> {
  return z.strictObject({ apiVersion: z.string(), kind: z.string(), ...shape }).partial() as never;
}

/** The arguments that we read, by plugin name. */
export const PLUGIN_ARGS = {
  NodeResourcesFit: args({ ignoredResources: names, ignoredResourceGroups: names, scoringStrategy }),
  NodeResourcesBalancedAllocation: args({ resources }),
  NodeAffinity: args({ addedAffinity }),
  PodTopologySpread: args({
    defaultingType: z.enum(['System', 'List']),
    defaultConstraints: z.array(defaultConstraint),
  }),
  InterPodAffinity: args({ hardPodAffinityWeight: weight, ignorePreferredTermsOfExistingPods: z.boolean() }),
  DefaultPreemption: args({ minCandidateNodesPercentage: weight, minCandidateNodesAbsolute: z.int().min(0) }),
};

const pluginConfig = z
  .strictObject({ name: z.string(), args: z.looseObject({}).optional() })
  .check(({ value, issues }) => {
    const schema = Object.entries(PLUGIN_ARGS).find(([name]) => name === value.name)?.[1];
    for (const issue of schema?.safeParse(value.args ?? {}).error?.issues ?? []) {
      issues.push({ ...issue, path: ['args', ...issue.path] } as z.core.$ZodRawIssue);
    }
  });

/** The bound on a weight keeps a node's total within 32 bits. */
const plugins = z
  .array(z.strictObject({ name: z.string(), weight: z.int().min(0).max(1_000_000).optional() }))
  .optional();

const extensionPoint = z.enum([
  'multiPoint',
  'preEnqueue',
  'queueSort',
  'preFilter',
  'filter',
  'postFilter',
  'preScore',
  'score',
  'reserve',
  'permit',
  'preBind',
  'bind',
  'postBind',
]);

const profile = z.strictObject({
  schedulerName: z.string().optional(),
  percentageOfNodesToScore: z.int().optional(),
  plugins: z.partialRecord(extensionPoint, z.strictObject({ enabled: plugins, disabled: plugins })).optional(),
  pluginConfig: z.array(pluginConfig).optional(),
});

/** The parts of a KubeSchedulerConfiguration that bear on placement. */
export const schedulerConfigurationSchema = z.looseObject({
  profiles: z.array(profile).optional(),
  extenders: z.array(z.looseObject({ urlPrefix: z.string().optional() })).optional(),
});
