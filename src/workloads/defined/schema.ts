import * as z from 'zod';
import { STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import { POD_FIELD_NAMES } from './pod-field-types.ts';

const path = z
  .string()
  .regex(/^(?!.*(?:__proto__|constructor))[\w-]+(\.[\w-]+)*$/, 'is not a path, such as spec.template');

const podGroup = z
  .strictObject({
    actsLike: z
      .enum(['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'ReplicaSet'])
      .describe('The built-in controller that keeps these pods, or that the operator acts like.'),
    name: z
      .string()
      .min(1)
      .optional()
      .describe("The workload's name, in which {PATH} stands for a field. By default the resource's own."),
    each: path.optional().describe('A list with one group of pods for each item. Other paths then start at the item.'),
    when: z
      .record(path, z.array(z.string()))
      .optional()
      .describe('The group exists only if each of these fields has one of its values. "" stands for an absent field.'),
    template: path.optional().describe('Where its pod template is.'),
    podFields: z
      .partialRecord(z.enum(POD_FIELD_NAMES), path)
      .optional()
      .describe('For a resource with no whole template: where it keeps each field of its pods.'),
    replicas: path.optional().describe('Where its count of pods is. Without one, there is one pod.'),
    minReplicas: path.optional().describe('Where its least count is. That holds if the other is lower, or absent.'),
    budget: path.optional().describe('Where the minAvailable or maxUnavailable of a budget for these pods is.'),
    volumeClaimTemplates: path.optional().describe("Where a StatefulSet's claim templates are."),
    labels: z
      .record(z.string(), z.string())
      .optional()
      .describe('The labels that the operator gives these pods, with {PATH} as in the name.'),
  })
  .refine(({ template, podFields }) => !template !== !podFields, 'needs exactly one of template and podFields')
  .refine(({ each, name }) => !each || name?.includes('{'), 'needs a name with a {PATH} that tells the items apart');

const spec = z.strictObject({
  group: z.string().includes('.', 'is not an API group, such as ray.io').describe("The resource's API group."),
  kind: z.string().min(1).describe("The resource's kind."),
  pods: z
    .array(podGroup)
    .refine(
      (groups) => new Set(groups.map(({ actsLike }) => actsLike === 'ReplicaSet')).size < 2,
      'must act like ReplicaSets in every group or in none',
    )
    .describe('Its groups of pods. An empty list says that it makes none.'),
});

export const workloadDefinitionSchema = z
  .strictObject({
    apiVersion: z.literal(STOWAGE_API_VERSION),
    kind: z.literal('WorkloadDefinition'),
    metadata: z.looseObject({ name: z.string().min(1) }),
    spec,
  })
  .describe('Tells Stowage which pods a custom resource makes.');

export type Definition = z.infer<typeof spec>;
export type PodGroup = z.infer<typeof podGroup>;
