import * as z from 'zod';
import { ON_TIMEOUT, PROVIDER_NAMES } from '../../kube/providers.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { builtInClusterSchema } from '../built-in/schema.ts';
import { duration, labelSelector, name, ownKind, quantity } from '../schema-parts.ts';
import { DEFAULT_RATES, DEFAULT_SWITCHES, DEFAULT_TIMINGS, EXPANDERS, RACES } from '../settings.ts';

const MOST_REPLICAS = 300_000;
const MOST_REPEATS = 10_000;

const target = z.string().regex(/^[^/\s]+\/[^/\s]+$/, 'must be KIND/NAME, such as deployment/web');
const count = z.int().min(0);
const durationOrNever = z.union([z.literal('never'), duration], 'is neither "never" nor a duration, such as 90s');

const nodes = z
  .union(
    [name, z.strictObject({ hosting: target }), labelSelector],
    'must be a node name, { hosting: KIND/NAME } or { matchLabels }',
  )
  .describe(
    'A name, { hosting: KIND/NAME } for the node of its oldest bound pod, or { matchLabels } for all that match.',
  );

const actions = {
  restart: target.describe('As kubectl rollout restart.'),
  scale: z.strictObject({ target, replicas: count.max(MOST_REPLICAS) }),
  patch: z.strictObject({ target, merge: z.record(z.string(), z.unknown()) }).describe('A JSON merge patch.'),
  apply: z
    .looseObject({ apiVersion: z.string(), kind: z.string(), metadata: z.looseObject({}) })
    .describe('Any object, as kubectl apply. A repeated Job or Pod gets a new name each time.'),
  delete: target,
  evict: target.describe("Asks once for the eviction of a pod, or of a workload's oldest pod, with no cordon."),
  trigger: target.describe('Runs a CronJob now, as kubectl create job --from.'),
  taint: z.strictObject({
    node: nodes,
    taint: z
      .string()
      .regex(
        /^[^=:\s]+((=[^=:\s]*)?:(NoSchedule|PreferNoSchedule|NoExecute)-?|-)$/,
        'must be key=value:Effect, or end in - to remove one',
      ),
  }),
  cordon: nodes,
  uncordon: nodes,
  drain: nodes,
  drainInTurn: z
    .array(name)
    .min(1)
    .describe('Cordons all these nodes, and then drains one after another, as kubectl does.'),
  fail: nodes,
  recover: nodes,
  failZone: name.describe('Every node of this zone loses power, and no machine boots there.'),
  recoverZone: name,
  remove: nodes,
  reclaim: nodes,
  scaleDown: nodes.describe(
    'The autoscaler judges these nodes now, and removes those that it may without its usual wait.',
  ),
  load: z.strictObject({ target, cpu: quantity }).describe("Sets a workload's total CPU use, for its HPA."),
  upgrade: z
    .strictObject({
      nodes: nodes.optional(),
      maxSurge: count.optional(),
      maxUnavailable: count.optional(),
      drainTimeout: duration.optional(),
      onTimeout: z
        .enum(ON_TIMEOUT)
        .optional()
        .describe('Removes the node anyway, stops the upgrade, or leaves the node cordoned and goes on.'),
      instanceType: name.optional().describe('Of the new nodes.'),
      as: z
        .enum([...PROVIDER_NAMES, 'karpenter'])
        .optional()
        .describe("Whose way of upgrading gives the other fields' defaults."),
    })
    .refine(
      ({ maxSurge, maxUnavailable }) => maxSurge !== 0 || maxUnavailable !== 0,
      'maxSurge and maxUnavailable cannot both be 0',
    )
    .describe('Replaces nodes one after another; by default all of them, with a surge of one.'),
};

export type Actions = { [Verb in keyof typeof actions]: z.infer<(typeof actions)[Verb]> };

const step = z
  .strictObject({
    at: duration,
    namespace: name.optional(),
    every: duration.optional().describe('Repeats the step at this interval: count times, or until the end.'),
    count: z.int().min(1).max(MOST_REPEATS).optional(),
    notice: duration
      .optional()
      .describe("For reclaim: from the warning to the loss of the machine. By default the provider's."),
    ...z.object(actions).partial().shape,
  })
  .refine(
    (fields) => Object.keys(fields).filter((field) => field in actions).length === 1,
    `needs exactly one of ${Object.keys(actions).join(', ')}`,
  )
  .refine(({ every, count = 1 }) => count === 1 || every !== undefined, { message: 'needs every', path: ['count'] });

const behaviour = z.strictObject({
  selector: labelSelector.optional().describe('By default every pod.'),
  image: z.string().optional().describe('Only pods that run this image.'),
  startup: durationOrNever.optional().describe('From bound to Ready. By default 10s.'),
  shutdown: duration.optional().describe('From deleted to gone, capped by the grace period. By default 2s.'),
  runFor: durationOrNever.optional().describe('For pods that finish: from Ready to exit. By default 1m.'),
  failsOn: labelSelector.optional().describe('The nodes on which it exits with an error; {} is every node.'),
  exitCode: z.int().min(1).max(255).optional().describe('The code of that error. By default 1.'),
});

const expectation = z.strictObject({
  workload: target.optional().describe('By default every workload.'),
  namespace: name.optional(),
  maxDowntime: duration.optional(),
  minServing: count.optional().describe('At every moment from the first step on.'),
  maxWait: duration.optional().describe('The longest that a pod may wait for a node.'),
  maxPending: count.optional().describe('At the end.'),
  ready: count.optional().describe('Serving pods at the end.'),
  nodes: z
    .union([z.array(name), labelSelector])
    .optional()
    .describe('Where the serving pods must be at the end.'),
  maxPerNode: count.optional(),
  minZones: count.optional(),
  condition: z.string().optional().describe('Such as Complete, or None.'),
  drainsFinish: z.literal(true).optional().describe('No step may be blocked.'),
  maxCost: z.number().min(0).optional().describe("Of all nodes, by their groups' hourlyCost."),
});

function fieldsLike<D extends object, S extends z.ZodType>(
  defaults: D,
  schema: S,
): { [Field in keyof D]: z.ZodOptional<S> } {
  return Object.fromEntries(Object.keys(defaults).map((field) => [field, schema.optional()])) as {
    [Field in keyof D]: z.ZodOptional<S>;
  };
}

const cluster = z.strictObject({
  ...fieldsLike(
    DEFAULT_TIMINGS,
    duration.refine((text) => !/^0+\D*$/.test(String(text)), 'must be above zero'),
  ),
  defaultUnreachableToleration: duration.optional(),
  defaultNotReadyToleration: duration.optional(),
  scaleDownDelayAfterAdd: duration.optional(),
  horizontalPodAutoscalerDownscaleStabilization: duration.optional(),
  ...fieldsLike(DEFAULT_RATES, z.number().min(0)),
  expendablePodsPriorityCutoff: z.int().optional(),
  ...fieldsLike(DEFAULT_SWITCHES, z.boolean()),
  expander: z.enum(EXPANDERS).optional(),
});

const spec = z.strictObject({
  seed: z
    .int()
    .min(0)
    .max(2 ** 31 - 1)
    .optional()
    .describe('Breaks ties, unless --seed is given.'),
  ties: z
    .strictObject({ nodes: z.array(name).optional(), together: z.boolean().optional() })
    .optional()
    .describe("Steers ties for the top score: to these nodes first, then to where the pod's siblings are."),
  races: z
    .enum(RACES)
    .optional()
    .describe(
      'Lets the seed choose the order in which workloads arrive and a drain evicts. With interleaved, the scheduler also binds between them. With mingled, it takes the pods of all workloads in turns.',
    ),
  builtInCluster: builtInClusterSchema.optional(),
  pods: z.array(behaviour).optional().describe('How containers behave. The first entry that matches counts.'),
  cluster: cluster.optional().describe("The control plane's and the autoscaler's settings."),
  steps: z.array(step).optional(),
  until: duration.optional().describe('By default, until nothing more happens.'),
  expect: z.array(expectation).optional().describe('Assertions. One that fails makes the exit code 1.'),
});

export const scenarioSchema = ownKind('Scenario', z.looseObject({ name }), spec).describe(
  'What happens to a cluster, and when.',
);

export type ScenarioSpec = z.infer<typeof spec>;
export type Scenario = KubeObject & { spec: ScenarioSpec };
export type Step = z.infer<typeof step>;
export type Expectation = z.infer<typeof expectation>;
export type NodeTarget = z.infer<typeof nodes>;

declare module '../../kube/kinds.ts' {
  interface Kinds {
    Scenario: Scenario;
  }
}
