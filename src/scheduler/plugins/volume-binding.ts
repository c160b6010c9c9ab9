import type { View } from '../../control/view.ts';
import { controllerOf, isDeleting, keyOf, namespaceOf, withMetadata } from '../../kube/objects.ts';
import { claimNameOf } from '../../kube/pods.ts';
import { formatAmount } from '../../kube/quantity.ts';
import type { KubeObject, Node, PersistentVolume, PersistentVolumeClaim, Pod } from '../../kube/types/index.ts';
import { nodeAdded, nodeRelabelled, nodeRetainted, ownClaimWritten, wasWritten } from '../events.ts';
import { type Filter, type Finding, type Plugin, type Status, unresolvable, type Veto } from '../framework.ts';
import { classNameOf, findClaim, findClass, missingClaim } from './claims.ts';
import { formatNodeSelector, mismatchDetail } from './node-affinity.ts';
import { keyOfPart } from './shared.ts';
import {
  type Provision,
  provisionsOn,
  reaches,
  requestedSize,
  SELECTED_NODE,
  type WaitingClaim,
  waitingClaim,
} from './volume-matching.ts';

const NO_VOLUME = "node(s) didn't find available persistent volumes to bind";
const NO_SPACE = 'node(s) did not have enough free storage';
const UNBOUND = 'pod has unbound immediate PersistentVolumeClaims';
const WATCHED = ['StorageClass', 'PersistentVolume', 'CSINode', 'CSIDriver', 'CSIStorageCapacity'];

interface Claims {
  readonly bound: { readonly claim: string; readonly volume: PersistentVolume }[];
  /** The smallest first. */
  readonly waiting: WaitingClaim[];
}

/** A claim written by hand with a `volumeName` and no status is taken to be bound. */
function isBound({ metadata, spec, status }: PersistentVolumeClaim): boolean {
  const isComplete = metadata.annotations?.['pv.kubernetes.io/bind-completed'] !== undefined;
  return Boolean(spec.volumeName) && (isComplete || status?.phase !== 'Pending');
}

function isOwnedBy(claim: PersistentVolumeClaim, { metadata }: Pod): boolean {
  const owner = controllerOf(claim);
  return owner?.uid && metadata.uid ? owner.uid === metadata.uid : owner?.name === metadata.name;
}

function unusable(claim: PersistentVolumeClaim, pod: Pod, isEphemeral: boolean): Veto | undefined {
  const { name } = claim.metadata;
  const veto = (reason: string, state: string): Veto => ({
    veto: { reason, cause: `the claim ${name} ${state}`, claim: name },
  });
  if (claim.status?.phase === 'Lost') {
    const reason = `persistentvolumeclaim "${name}" bound to non-existent persistentvolume "${claim.spec.volumeName ?? ''}"`;
    return veto(reason, 'has lost its volume');
  }
  if (isDeleting(claim)) return veto(`persistentvolumeclaim "${name}" is being deleted`, 'is being deleted');
  if (!isEphemeral || isOwnedBy(claim, pod)) return undefined;
  const reason = `PVC ${keyOf(claim)} was not created for pod ${keyOf(pod)} (pod is not owner)`;
  return veto(reason, 'has the name of an ephemeral volume but is not owned by the pod');
}

function unboundVeto(view: View, claim: PersistentVolumeClaim): Veto {
  const className = classNameOf(claim);
  let why = className ? `its StorageClass ${className} does not exist` : 'it has no StorageClass';
  if (findClass(view, claim)) why = `its StorageClass ${className} does not wait for a pod`;
  if (claim.spec.volumeName) why = `it waits for the volume ${claim.spec.volumeName}`;
  const { name } = claim.metadata;
  return { veto: { reason: UNBOUND, cause: `the claim ${name} is not bound, and ${why}`, claim: name } };
}

function absentVeto(name: string, isEphemeral: boolean): Veto {
  if (!isEphemeral) return missingClaim(name);
  const reason = `waiting for ephemeral volume controller to create the persistentvolumeclaim "${name}"`;
  return { veto: { reason, cause: `the claim ${name} of an ephemeral volume has not been created yet`, claim: name } };
}

function claimsOf(pod: Pod, view: View): Claims | Veto {
  const claims: Claims = { bound: [], waiting: [] };
  let unbound: Veto | undefined;
  for (const source of pod.spec.volumes ?? []) {
    const name = claimNameOf(pod, source);
    if (name === undefined) continue;
    const claim = findClaim(view, namespaceOf(pod), name);
    if (!claim) return absentVeto(name, Boolean(source.ephemeral));
    const veto = unusable(claim, pod, Boolean(source.ephemeral));
    if (veto) return veto;
    const storageClass = findClass(view, claim);
    if (isBound(claim)) {
      const volume = view.get('PersistentVolume', claim.spec.volumeName ?? '');
      if (volume?.spec.nodeAffinity) claims.bound.push({ claim: name, volume });
    } else if (storageClass?.volumeBindingMode === 'WaitForFirstConsumer' && !claim.spec.volumeName) {
      claims.waiting.push(waitingClaim(view, claim, storageClass));
    } else unbound ??= unboundVeto(view, claim);
  }
  claims.waiting.sort((a, b) => requestedSize(a.claim) - requestedSize(b.claim));
  return unbound ?? claims;
}

function isFailure(provision: Provision): boolean {
  return typeof provision === 'string' && provision !== 'new volume';
}

function shortfall({ claim, storageClass }: WaitingClaim, provision: Provision): Finding {
  const { name, annotations } = claim.metadata;
  const wanted = `the claim ${name} (${formatAmount('storage', requestedSize(claim))} of ${storageClass.metadata.name})`;
  const facts = { reason: NO_VOLUME, detail: '', claim: name };
  if (provision === 'no space') return { ...facts, reason: NO_SPACE, cause: `has too little storage for ${wanted}` };
  if (provision === 'wrong topology') return { ...facts, cause: `is outside the allowed topologies for ${wanted}` };
  if (provision === 'no volume') return { ...facts, cause: `has no free volume for ${wanted}` };
  return { ...facts, cause: `is not ${annotations?.[SELECTED_NODE]}, where the claim ${name} is being provisioned` };
}

function outOfReach({ claim, volume }: Claims['bound'][number], node: Node, reason: string): Finding {
  const required = volume.spec.nodeAffinity?.required ?? { nodeSelectorTerms: [] };
  const cause = `cannot reach the volume of the claim ${claim}, which needs ${formatNodeSelector(required)}`;
  return { reason, cause, detail: mismatchDetail(required, node), claim };
}

/** What the scheduler writes before it binds the pod: a `claimRef` on each chosen volume, the node on each other claim. */
export function volumeWrites(pod: Pod, node: Node, view: View): KubeObject[] {
  const claims = claimsOf(pod, view);
  if ('veto' in claims) return [];
  return [...provisionsOn(node, claims.waiting)].flatMap(([{ claim }, provision]): KubeObject[] => {
    const { name, namespace, uid, annotations } = claim.metadata;
    if (provision === 'new volume' && annotations?.[SELECTED_NODE] === undefined) {
      return [withMetadata(claim, { annotations: { ...annotations, [SELECTED_NODE]: node.metadata.name } })];
    }
    if (typeof provision === 'string' || provision.spec.claimRef) return [];
    const reserved: PersistentVolume = {
      ...provision,
      spec: { ...provision.spec, claimRef: { namespace, name, uid } },
    };
    const marks = { ...provision.metadata.annotations, 'pv.kubernetes.io/bound-by-controller': 'yes' };
    return [withMetadata(reserved, { annotations: marks })];
  });
}

/** Undefined if the verdict on a node rests on more than a few shared objects. */
function nodeKeyOf({ bound, waiting }: Claims): string | undefined {
  const isPlain = ({ claim, volumes, pools }: WaitingClaim): boolean =>
    volumes.length === 0 && !pools && claim.metadata.annotations?.[SELECTED_NODE] === undefined;
  if (!waiting.every(isPlain)) return undefined;
  const classes = waiting.map(
    ({ storageClass }) => storageClass.provisioner + keyOfPart(storageClass.allowedTopologies),
  );
  return `volumes ${bound.map(({ volume }) => keyOfPart(volume.spec.nodeAffinity))} ${classes}`;
}

export const volumeBinding: Plugin = {
  name: 'VolumeBinding',
  preFilter({ pod, info, view, snapshot }): Filter | Veto | undefined {
    if (info.claims.length === 0) return undefined;
    const claims = claimsOf(pod, view);
    if ('veto' in claims) return claims;
    const { bound, waiting } = claims;
    if (bound.length + waiting.length === 0) return undefined;
    const { volumeAffinityReason } = view.platform.features;
    return {
      nodeKey: nodeKeyOf(claims),
      filter(slot): Status | undefined {
        const { node } = snapshot.info(slot);
        const reasons = bound.every(({ volume }) => reaches(node, volume)) ? [] : [volumeAffinityReason];
        const failure = waiting.length > 0 && [...provisionsOn(node, waiting).values()].find(isFailure);
        if (failure) reasons.push(failure === 'no space' ? NO_SPACE : NO_VOLUME);
        return reasons.length > 0 ? unresolvable(...reasons) : undefined;
      },
      explain(slot): Finding[] {
        const { node } = snapshot.info(slot);
        const failures = [...provisionsOn(node, waiting)].filter(([, provision]) => isFailure(provision));
        return [
          ...bound
            .filter(({ volume }) => !reaches(node, volume))
            .map((each) => outOfReach(each, node, volumeAffinityReason)),
          ...failures.map((failure) => shortfall(...failure)),
        ];
      },
    };
  },
  queueingHint: (pod, event) =>
    nodeAdded(event) ||
    nodeRelabelled(event) ||
    nodeRetainted(event) ||
    ownClaimWritten(pod, event) ||
    WATCHED.some((kind) => wasWritten(event, kind)),
};
