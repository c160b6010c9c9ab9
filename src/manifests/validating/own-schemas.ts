import type { z } from 'zod';
import { headroomSchema, placementPolicySchema } from '../../policies/schema.ts';
import { instanceTypeSchema } from '../../simulator/node-groups/instance-type-schema.ts';
import { nodeGroupSchema } from '../../simulator/node-groups/schema.ts';
import { scenarioSchema } from '../../simulator/scenario/schema.ts';
import { workloadDefinitionSchema } from '../../workloads/defined/schema.ts';

export const OWN_SCHEMAS: ReadonlyMap<string, z.ZodType> = new Map<string, z.ZodType>([
  ['NodeGroup', nodeGroupSchema],
  ['InstanceType', instanceTypeSchema],
  ['Scenario', scenarioSchema],
  ['PlacementPolicy', placementPolicySchema],
  ['WorkloadDefinition', workloadDefinitionSchema],
  ['Headroom', headroomSchema],
]);
