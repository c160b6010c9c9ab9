import { remove, update, updateStatus } from '../../control/writes.ts';
import { taintsOf, withTaints } from '../../kube/taints.ts';
import type { Node } from '../../kube/types/index.ts';
import { reboot } from '../controllers/kubelet.ts';
import { nodeLifecycleController, withReadiness } from '../controllers/node-lifecycle.ts';
import { DEAD_SINCE, recountNode } from '../serving.ts';
import type { World } from '../world.ts';

/** Cuts the power. Kubernetes finds out only when the heartbeats have been missing for long enough. */
export function failNode(world: World, node: Node): void {
  const { name } = node.metadata;
  if (world.memory(DEAD_SINCE).has(name)) return;
  world.memory(DEAD_SINCE).set(name, world.now);
  world.emit(node, 'NodeFailed', `${name} loses power`, true);
  recountNode(world, name);
  world.wake(nodeLifecycleController, name);
  world.touch();
}

export function recoverNode(world: World, node: Node): void {
  const { name } = node.metadata;
  if (!world.memory(DEAD_SINCE).has(name)) return;
  world.perform(reboot(world, name));
  world.memory(DEAD_SINCE).delete(name);
  world.emit(node, 'NodeRecovered', `${name} boots again`);
  world.perform(updateStatus(withReadiness(node, 'True', world.now)));
  world.touch();
}

/** Deletes the Node; its machine goes with it. */
export function removeNode(world: World, node: Node): void {
  world.write(remove(node));
  world.memory(DEAD_SINCE).delete(node.metadata.name);
}

export function setCordon(world: World, node: Node, cordoned: boolean): void {
  if ((node.spec?.unschedulable ?? false) === cordoned) return;
  world.perform(update({ ...node, spec: { ...node.spec, unschedulable: cordoned || undefined } }));
}

export function withoutTaint(node: Node, key: string): Node {
  return withTaints(
    node,
    taintsOf(node).filter((taint) => taint.key !== key),
  );
}
