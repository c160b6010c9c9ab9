import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { isKind } from '../kube/kinds.ts';
import { referenceTo } from '../kube/objects.ts';
import type { Deployed } from '../simulator/deploy.ts';
import type { World } from '../simulator/world.ts';

const MODELLED_VERSION = '1.34';

/** What an answer rests on, beside the input. */
export interface Basis {
  /** The size of the built-in cluster, when that was used. */
  readonly builtInNodes?: number;
  /** The nodes that an autoscaler added while the input was deployed. */
  readonly addedNodes?: readonly string[];
  readonly notModelled: readonly NotModelled[];
}

/** A warning if the cluster is of another version than the one modelled. `kubectl get` output tells only the kubelets'. */
export function versionGaps({ serverVersion, existing }: Inputs): NotModelled[] {
  const version = serverVersion ?? existing.find((object) => isKind(object, 'Node'))?.status?.nodeInfo?.kubeletVersion;
  const minor = /^v?(\d+\.\d+)/.exec(version ?? '')?.[1];
  if (minor === undefined || minor === MODELLED_VERSION) return [];
  return [
    {
      message: `the cluster runs Kubernetes ${version}, and Stowage models ${MODELLED_VERSION}: scores and messages may differ`,
    },
  ];
}

function storageQuotaGaps({ view }: World): NotModelled[] {
  const message = 'its limits on claims and storage are not enforced; those on pods are';
  return view
    .list('ResourceQuota')
    .filter(({ spec }) =>
      Object.keys(spec.hard ?? {}).some((name) => /persistentvolumeclaims$|requests\.storage$/.test(name)),
    )
    .map((quota) => ({ namespace: quota.metadata.namespace, object: referenceTo(quota), message }));
}

export function basisOf(inputs: Inputs, { world, plan, notModelled }: Deployed): Basis {
  const assumed = plan.assumptions.map(({ user, madeUp }) => ({
    namespace: user.metadata.namespace,
    object: referenceTo(user),
    message: `${referenceTo(madeUp)} is not in the input, so a plain one is assumed`,
  }));
  const given = new Set(
    [...plan.before, ...plan.atStart].flatMap(({ kind, metadata }) => (kind === 'Node' ? metadata.name : [])),
  );
  const addedNodes = world.view.list('Node').flatMap(({ metadata: { name } }) => (given.has(name) ? [] : name));
  return {
    builtInNodes: plan.builtInNodes,
    addedNodes,
    notModelled: [...versionGaps(inputs), ...notModelled, ...storageQuotaGaps(world), ...assumed],
  };
}
