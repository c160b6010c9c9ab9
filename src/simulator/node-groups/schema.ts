import * as z from 'zod';
import type { KubeObject, Labels, ResourceList } from '../../kube/types/index.ts';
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
    replace: z
      .boolean()
      .optional()
      .describe('Whether lost and long-dead nodes are replaced. By default, if the group autoscales or is spot.'),
    hourlyCost: z.number().min(0).optional().describe('Of one node, in any currency.'),
  })
  .refine(({ size = 0, autoscale }) => size <= (autoscale?.max ?? size), {
    message: "must not be above autoscale's max",
    path: ['size'],
  });

export const nodeGroupSchema = ownKind('NodeGroup', z.looseObject({ name }), spec).describe(
  'A set of like nodes, which may grow and shrink.',
);

export interface SeenType {
  readonly labels: Labels;
  readonly allocatable: ResourceList;
  readonly capacity?: ResourceList;
}

/** What was worked out about a group from a cluster's nodes and its autoscaler. Users do not write this. */
interface NodeGroupStatus {
  /** No NodeGroup of the input describes it. */
  readonly inferred?: boolean;
  readonly karpenter?: boolean;
  /** Karpenter chooses the instance type of a new node, since no NodeGroup gives its size. */
  readonly sizedToFit?: boolean;
  /** What could not be found out: how far it may grow, or what its nodes are like. */
  readonly unseen?: 'limits' | 'nodes';
  /** `spec.allocatable` is only that of one of the pool's nodes. */
  readonly sizeIsSample?: boolean;
  /** Of a Karpenter pool: one of its nodes for each instance type, and the zones of the whole cluster. */
  readonly seenTypes?: readonly SeenType[];
  readonly clusterZones?: readonly string[];
  /** Where each zone of the pool is a group of its own to the autoscaler, as on GKE. */
  readonly zoneLimits?: readonly { readonly zone: string; readonly min: number; readonly max: number }[];
  readonly labelsByZone?: readonly { readonly zone?: string; readonly labels: Labels }[];
}

export type NodeGroup = KubeObject & Pick<z.infer<typeof nodeGroupSchema>, 'spec'> & { status?: NodeGroupStatus };

declare module '../../kube/kinds.ts' {
  interface Kinds {
    NodeGroup: NodeGroup;
  }
}
