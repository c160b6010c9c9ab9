import * as z from 'zod';
import { labels, name, quantity } from '../schema-parts.ts';

const MOST_NODES = 20_000;

const pool = z.strictObject({
  labels: labels.optional(),
  taints: z
    .array(z.strictObject({ key: name, value: z.string().optional(), effect: z.literal('NoSchedule') }))
    .optional(),
  allocatable: z.record(z.string(), quantity).optional().describe('By default 8 CPU, 32Gi and 110 pods.'),
  hostnames: z.array(name).optional().describe('The names of its first nodes. It has at least that many.'),
});

export const builtInClusterSchema = z
  .strictObject({
    nodes: z.int().min(1).max(MOST_NODES).describe('In each pool, unless --nodes is given.'),
    zones: z.array(name).min(1).optional().describe('Nodes take these in turn. By default zone-a, zone-b and zone-c.'),
    zoneLabels: z.array(name).optional().describe("Further labels whose value is the node's zone."),
    hostLabels: z.array(name).optional().describe("Further labels whose value is the node's name."),
    pools: z.array(pool).min(1).max(100).optional().describe('By default one, of plain Linux nodes.'),
  })
  .describe('The nodes to play on when the input has none. A finding of check sets this.');

/** The nodes that stand in for a cluster that the input does not describe. */
export type BuiltInCluster = z.infer<typeof builtInClusterSchema>;
export type Pool = z.infer<typeof pool>;
