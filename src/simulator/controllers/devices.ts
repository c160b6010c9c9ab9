import { DONE, type Outcome, on } from '../../control/reconciler.ts';
import { create, remove, updateStatus, type Writes } from '../../control/writes.ts';
import { keyFor, keyOf } from '../../kube/objects.ts';
import { isFinished } from '../../kube/pods.ts';
import type { Node, ResourceSlice } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import { autoscaledGroups, groupOfNode } from '../node-groups/nodes.ts';
import type { Controller, World } from '../world.ts';

/** Frees a claim's devices once no pod that it is reserved for still runs. The key is the claim's. */
export const resourceClaimController: Controller = {
  name: 'ResourceClaim',
  triggers: [
    on('Pod', ({ before, after }, view) =>
      before?.spec.resourceClaims && (!after || isFinished(after))
        ? view
            .list('ResourceClaim', before.metadata.namespace)
            .filter(({ status }) => status?.reservedFor?.some(({ name }) => name === before.metadata.name))
            .map(keyOf)
        : [],
    ),
  ],
  *reconcile(key, { view }): Writes<Outcome> {
    const claim = view.get('ResourceClaim', key);
    if (!claim) return DONE;
    const reservedFor = (claim.status?.reservedFor ?? []).filter(({ resource, name }) => {
      const pod = view.get('Pod', keyFor(claim.metadata.namespace, name));
      return resource !== 'pods' || (pod?.spec.nodeName !== undefined && !isFinished(pod));
    });
    yield* updateStatus({ ...claim, status: reservedFor.length > 0 ? { ...claim.status, reservedFor } : {} });
    return DONE;
  },
};

/** The slices that a driver publishes on a machine, by the machine's group and type. Empty if some of those have none. */
const PUBLISHED = new Slot<readonly ResourceSlice[]>();

function machineTypeOf(world: World, node: Node): string | undefined {
  const group = groupOfNode(world, node)?.metadata.name;
  const type = node.metadata.labels?.['node.kubernetes.io/instance-type'];
  return (group ?? type) && `${group} ${type}`;
}

/** Whether some new node would bring devices. The autoscalers do not know that here, and a real one may. */
export function newNodesBringDevices(world: World): boolean {
  return autoscaledGroups(world.view).some(({ metadata }) =>
    world
      .memory(PUBLISHED)
      .keys()
      .some((type) => type.startsWith(`${metadata.name} `) && world.memory(PUBLISHED).get(type)?.length),
  );
}

/** The drivers on the nodes. A node that joins has the devices of its like, and they go with it. The key is its name. */
export const deviceDriverController: Controller = {
  name: 'device drivers',
  triggers: [
    on('Node', ({ key, before, after }, view) => ((before && after) || view.count('ResourceSlice') === 0 ? [] : [key])),
  ],
  *reconcile(name, world): Writes<Outcome> {
    const node = world.view.get('Node', name);
    const own = world.view.list('ResourceSlice').filter(({ spec }) => spec.nodeName === name);
    // The last slice stays, since a cluster without any is one whose devices are not known.
    if (!node && own.length < world.view.count('ResourceSlice')) for (const slice of own) yield remove(slice);
    const type = node && machineTypeOf(world, node);
    if (!type) return DONE;
    if (world.now <= world.start) {
      if (world.memory(PUBLISHED).get(type)?.length !== 0) world.memory(PUBLISHED).set(type, own);
    } else if (own.length === 0)
      for (const [i, slice] of (world.memory(PUBLISHED).get(type) ?? []).entries()) {
        const spec = {
          ...slice.spec,
          nodeName: name,
          pool: { ...slice.spec.pool, name: `${name}-${slice.spec.pool.name}` },
        };
        yield* create({ ...slice, metadata: { name: `${name}-${i}` }, spec });
      }
    return DONE;
  },
};
