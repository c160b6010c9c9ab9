import * as z from 'zod';
import type { KubeObject } from '../../kube/types/index.ts';
import { labels, name, ownKind, quantity } from '../schema-parts.ts';

const resources = z.record(z.string(), quantity);

const offering = z.strictObject({
  capacityType: z.enum(['on-demand', 'spot', 'reserved']).optional().describe('By default on-demand.'),
  zone: z.string().min(1).optional().describe('By default every zone.'),
  hourlyCost: z.number().min(0),
});

const spec = z.strictObject({
  allocatable: resources.optional().describe("What a node offers pods. Laid over the EC2 type's of the same name."),
  capacity: resources.optional().describe("What a NodePool's limits count. By default the same."),
  labels: labels.optional().describe('Those that come with the machine, such as kubernetes.io/arch.'),
  offerings: z.array(offering).optional().describe('Where and how it can be had. An empty list withdraws the type.'),
});

export const instanceTypeSchema = ownKind('InstanceType', z.looseObject({ name }), spec).describe(
  'A kind of machine that Karpenter may launch, or that an upgrade may move to.',
);

export type InstanceTypeObject = KubeObject & Pick<z.infer<typeof instanceTypeSchema>, 'spec'>;

declare module '../../kube/kinds.ts' {
  interface Kinds {
    InstanceType: InstanceTypeObject;
  }
}
