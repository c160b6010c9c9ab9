import { z } from 'zod';
import type { KubeObject } from '../../kube/types/index.ts';
import { duration, labels, name, ownKind, quantity } from '../schema-parts.ts';

const MOST_NODES = 20_000;
const nodeCount = z.int().min(0).max(MOST_NODES);

const spec = z
  .strictObject({
    size: nodeCount
      .optional()
      .describe("Nodes at the start, named NAME-1, NAME-2 and so on. By default autoscale's min, or else 1."),
    autoscale: z
      .strictObject({ min: nodeCount.optional(), max: nodeCount })
      .refine(({ min = 0, max }) => min <= max, 'min must not be above max')
      .optional()
      .describe('Lets the cluster autoscaler add and remove nodes.'),
    zones: z.array(z.string().min(1)).optional().describe('Nodes take these zones in turn.'),
    allocatable: z
      .record(z.string(), quantity)
      .optional()
      .describe('What a node offers pods. By default 8 CPU, 32Gi and 110 pods.'),
    labels: labels.optional(),
    taints: z
      .array(
        z.strictObject({
          key: z.string().min(1),
          value: z.string().optional(),
          effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
        }),
      )
      .optional(),
    bootTime: duration.optional().describe('From the request for a node to its being Ready.'),
    spot: z.boolean().optional().describe('Whether the cloud may reclaim these nodes.'),
    hourlyCost: z.number().min(0).optional().describe('Of one node, in any currency.'),
  })
  .refine(({ size = 0, autoscale }) => size <= (autoscale?.max ?? size), {
    message: "must not be above autoscale's max",
    path: ['size'],
  });

export const nodeGroupSchema = ownKind('NodeGroup', z.looseObject({ name }), spec).describe(
  'A set of like nodes, which may grow and shrink.',
);

export type NodeGroup = KubeObject & Pick<z.infer<typeof nodeGroupSchema>, 'spec'>;

declare module '../../kube/kinds.ts' {
  interface Kinds {
    NodeGroup: NodeGroup;
  }
}
