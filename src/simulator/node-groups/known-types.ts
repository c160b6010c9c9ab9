import type { View } from '../../control/view.ts';
import { isSpot, zoneOf } from '../../kube/nodes.ts';
import type { Node } from '../../kube/types/index.ts';
import { ec2Types } from './ec2.ts';
import { CAPACITY_TYPE_LABEL, describedType, type InstanceType, TYPE_LABEL } from './instance-types.ts';

/** The type of this name, of the user's or of EC2's. */
export function knownType(view: View, name: string): InstanceType | undefined {
  // EC2's names have a dot, so other clouds never cause the table to be read.
  const base = name.includes('.') ? ec2Types().get(name) : undefined;
  const own = view.get('InstanceType', name);
  return own ? describedType(own, base) : base;
}

/** What the node costs for an hour, going by its instance type. */
export function listPriceOf(view: View, node: Node): number | undefined {
  const { labels } = node.metadata;
  const capacityType = labels?.[CAPACITY_TYPE_LABEL] ?? (isSpot(node) ? 'spot' : 'on-demand');
  return knownType(view, labels?.[TYPE_LABEL] ?? '')?.offerings.find(
    (offering) => offering.capacityType === capacityType && (offering.zone ?? zoneOf(node)) === zoneOf(node),
  )?.price;
}
