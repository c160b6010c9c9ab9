import { unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { matchesNodeSelector } from '../../kube/selectors.ts';
import type { Node, Pod, ResourceClaim } from '../../kube/types/index.ts';
import { allocatorIn } from '../devices/allocator.ts';
import { choicesOf, findDeviceClaim, knowsDevices } from '../devices/claims.ts';
import { nodeAdded, nodeRelabelled, nodeRetainted } from '../events.ts';
import { type Filter, type Finding, type Plugin, type Status, unresolvable, type Veto } from '../framework.ts';

export const DYNAMIC_RESOURCES = 'DynamicResources';
const ELSEWHERE = unresolvable('resourceclaim not available on the node');
const NO_DEVICES = unresolvable('cannot allocate all claims');
export const DEVICE_KINDS = ['DeviceClass', 'ResourceSlice', 'ResourceClaim', 'ResourceClaimTemplate'];

function classesOf({ spec }: ResourceClaim): { name: string; deviceClassName: string }[] {
  return spec.devices?.requests?.flatMap(choicesOf) ?? [];
}

function isOutOfReach({ status }: ResourceClaim, node: Node): boolean {
  const selector = status?.allocation?.nodeSelector;
  return selector !== undefined && !matchesNodeSelector(selector, node);
}

function claimsOf(pod: Pod, view: View): ResourceClaim[] | Veto {
  const claims = new Map<string, ResourceClaim>();
  for (const source of knowsDevices(view) ? (pod.spec.resourceClaims ?? []) : []) {
    const claim = findDeviceClaim(view, pod, source);
    if (!claim) {
      const { resourceClaimName: name, resourceClaimTemplateName: template } = source;
      const [kind, missing] = name === undefined ? ['ResourceClaimTemplate', template] : ['ResourceClaim', name];
      const reason = `${kind.toLowerCase()}.resource.k8s.io "${missing}" not found`;
      return { veto: { reason, cause: `the ${kind} ${missing} does not exist` } };
    }
    claims.set(claim.metadata.name, claim);
  }
  const unallocated = [...claims.values()].filter(({ status }) => !status?.allocation);
  const unknown = unallocated
    .flatMap(classesOf)
    .find(({ deviceClassName }) => !view.get('DeviceClass', deviceClassName));
  if (!unknown) return [...claims.values()];
  const reason = `request ${unknown.name}: device class ${unknown.deviceClassName} does not exist`;
  return { veto: { reason, cause: `the DeviceClass ${unknown.deviceClassName} does not exist` } };
}

/** What the scheduler writes before it binds the pod: each claim with its devices, and reserved for the pod. */
export function deviceWrites(pod: Pod, node: Node, view: View): ResourceClaim[] {
  const claims = claimsOf(pod, view);
  if ('veto' in claims || claims.length === 0) return [];
  const waiting = claims.filter(({ status }) => !status?.allocation);
  const allocations = allocatorIn(view).allocate(waiting, node);
  const user = { resource: 'pods', name: pod.metadata.name, uid: pod.metadata.uid };
  return claims.map((claim) => {
    const { allocation = allocations?.[waiting.indexOf(claim)], reservedFor = [] } = claim.status ?? {};
    return {
      ...claim,
      status: { allocation, reservedFor: [...reservedFor.filter(({ name }) => name !== user.name), user] },
    };
  });
}

/** Dynamic resource allocation. Preemption does not free devices, so no refusal of this plugin can be resolved by it. */
export const dynamicResources: Plugin = {
  name: DYNAMIC_RESOURCES,
  preFilter({ pod, view, snapshot }): Filter | Veto | undefined {
    if (!pod.spec.resourceClaims) return undefined;
    const claims = claimsOf(pod, view);
    if ('veto' in claims) return claims;
    if (claims.length === 0) return undefined;
    const waiting = claims.filter(({ status }) => !status?.allocation);
    const hasDevices = allocatorIn(view).testFor(waiting);
    const filter = (slot: number): Status | undefined => {
      const { node } = snapshot.info(slot);
      if (claims.some((claim) => isOutOfReach(claim, node))) return ELSEWHERE;
      return hasDevices(node) ? undefined : NO_DEVICES;
    };
    const explain = (slot: number): Finding[] => {
      const held = claims.find((claim) => isOutOfReach(claim, snapshot.info(slot).node));
      const classes = listed(unique(waiting.flatMap(classesOf).map(({ deviceClassName }) => deviceClassName)));
      const cause = held
        ? `cannot reach the devices that the ResourceClaim ${held.metadata.name} already has`
        : `has too few free devices of ${classes} that meet the pod's claims`;
      return [{ reason: (held ? ELSEWHERE : NO_DEVICES).reasons[0] ?? '', cause, detail: '' }];
    };
    return { filter, explain, judgesEquipment: true };
  },
  queueingHint: (_, event) =>
    nodeAdded(event) || nodeRelabelled(event) || nodeRetainted(event) || DEVICE_KINDS.includes(event.change.kind),
};
