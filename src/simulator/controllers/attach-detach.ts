import { DONE, type Outcome, on, wakeAt } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { event, type Write, type Writes, warning } from '../../control/writes.ts';
import { keyOf } from '../../kube/objects.ts';
import { isFinished, isReady } from '../../kube/pods.ts';
import { taintsOf } from '../../kube/taints.ts';
import { formatDuration } from '../../kube/time.ts';
import type { PersistentVolumeClaim, Pod } from '../../kube/types/index.ts';
import { isMachineAlive } from '../serving.ts';
import type { Controller, World } from '../world.ts';
import { ATTACHMENTS, claimKeysOf } from './attachments.ts';
import { kubelet } from './kubelet.ts';

export const OUT_OF_SERVICE_TAINT = 'node.kubernetes.io/out-of-service';
const ATTACHED_SOURCES = [
  'csi',
  'awsElasticBlockStore',
  'gcePersistentDisk',
  'azureDisk',
  'cinder',
  'vsphereVolume',
  'iscsi',
  'rbd',
  'fc',
  'portworxVolume',
];

function attachesToOneNode(view: View, claim: PersistentVolumeClaim): boolean {
  const spec = view.get('PersistentVolume', claim.spec.volumeName ?? '')?.spec;
  if (
    !spec ||
    !ATTACHED_SOURCES.some((source) => spec[source]) ||
    spec.accessModes?.some((mode) => mode.endsWith('Many'))
  )
    return false;
  return view.get('CSIDriver', spec.csi?.driver ?? '')?.spec.attachRequired !== false;
}

/** A dead node cannot say that it has unmounted a disk, so the disk stays until the wait is over. */
function detachesAt(world: World, node: string, unwantedSince: number): number {
  const object = world.view.get('Node', node);
  const released =
    isMachineAlive(world, node) || (object && taintsOf(object).some(({ key }) => key === OUT_OF_SERVICE_TAINT));
  return released ? world.now : unwantedSince + world.settings.cluster.maxWaitForUnmount;
}

function waitsForDisk(pod: Pod, claim: string, attachedTo: string | undefined): Write {
  const message = `${pod.metadata.name} waits on ${pod.spec.nodeName} for the disk of ${claim}, which is attached to ${attachedTo}`;
  return warning(pod, 'FailedAttachVolume', message);
}

/** Attaches a ReadWriteOnce disk to one node at a time. */
export const attachDetachController: Controller = {
  name: 'attach-detach',
  triggers: [
    on('Pod', ({ before, after }) => {
      const same =
        before && after && before.spec.nodeName === after.spec.nodeName && isFinished(before) === isFinished(after);
      return same ? [] : claimKeysOf(after ?? before);
    }),
    on('PersistentVolumeClaim', ({ key }) => [key]),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const claim = world.view.get('PersistentVolumeClaim', key);
    const attachments = world.memory(ATTACHMENTS);
    const users = world.view.lookup('Pod', 'claim', key).filter((pod) => pod.spec.nodeName && !isFinished(pod));
    for (const pod of users) world.wake(kubelet, keyOf(pod));
    if (!claim || !attachesToOneNode(world.view, claim)) {
      attachments.delete(key);
      return DONE;
    }
    const { name } = claim.metadata;
    const held = attachments.get(key);
    const waiting = users.filter((pod) => pod.spec.nodeName !== held?.node);
    if (held) {
      const unwantedSince = waiting.length < users.length ? undefined : (held.unwantedSince ?? world.now);
      const due = unwantedSince === undefined ? Number.POSITIVE_INFINITY : detachesAt(world, held.node, unwantedSince);
      if (world.now < due) {
        attachments.set(key, { node: held.node, unwantedSince });
        for (const pod of waiting) yield waitsForDisk(pod, name, held.node);
        // Polled, since the node may come back or be declared out of service meanwhile.
        return unwantedSince === undefined ? wakeAt(due) : { next: 'poll', every: 1000, orAt: due };
      }
      if (unwantedSince !== undefined && unwantedSince < world.now) {
        yield event(
          claim,
          'Detached',
          `the disk of ${name} is detached from ${held.node} after waiting ${formatDuration(world.now - unwantedSince)}`,
        );
      }
    }
    const next = (waiting.find(isReady) ?? waiting[0])?.spec.nodeName;
    if (next === undefined) attachments.delete(key);
    else attachments.set(key, { node: next });
    for (const pod of held ? waiting.filter(({ spec }) => spec.nodeName === next) : [])
      yield event(pod, 'SuccessfulAttachVolume', `${pod.metadata.name} gets the disk of ${name} on ${next}`);
    for (const pod of users) if (pod.spec.nodeName !== next) yield waitsForDisk(pod, name, next);
    return DONE;
  },
};
