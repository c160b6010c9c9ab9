import { unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { InputError } from '../../kube/errors.ts';
import { zoneOf } from '../../kube/nodes.ts';
import type { Node } from '../../kube/types/index.ts';
import { rescan } from '../autoscaling/scale-up.ts';
import { BOOTING } from '../node-groups/instances.ts';
import { DEAD_ZONES } from '../node-groups/nodes.ts';
import type { World } from '../world.ts';
import { failNode, recoverNode } from './machines.ts';

export function zonesOf(view: View): string[] {
  return unique(view.list('Node').flatMap((node) => zoneOf(node) ?? [])).sort();
}

export function nodesIn({ view }: World, zone: string): Node[] {
  return view.list('Node').filter((node) => zoneOf(node) === zone);
}

/** Refuses a zone in which there is no node, and none could come. */
export function checkZone(view: View, zone: string): void {
  const pools = view.list('NodePool').flatMap(({ spec }) => spec.template?.spec?.requirements ?? []);
  const named = pools.flatMap(({ key, values = [] }) => (key.endsWith('/zone') ? values : []));
  const zones = unique([...zonesOf(view), ...named, ...view.list('NodeGroup').flatMap(({ spec }) => spec.zones ?? [])]);
  if (zones.includes(zone)) return;
  const suggestion = zones.length > 0 ? `The zones are ${listed(zones, 10)}.` : 'No node has the label of a zone.';
  throw new InputError({ message: `there is no zone ${zone}`, suggestion });
}

/** Cuts the power of every machine in the zone, and lets none boot there until it recovers. */
export function failZone(world: World, zone: string): void {
  checkZone(world.view, zone);
  world.memory(DEAD_ZONES).set(zone, true);
  for (const { node } of world.memory(BOOTING).values())
    if (zoneOf(node) === zone) world.memory(BOOTING).delete(node.metadata.name);
  for (const node of nodesIn(world, zone)) failNode(world, node);
  rescan(world);
}

export function recoverZone(world: World, zone: string): void {
  if (!world.memory(DEAD_ZONES).delete(zone)) checkZone(world.view, zone);
  for (const node of nodesIn(world, zone)) recoverNode(world, node);
  rescan(world);
}
