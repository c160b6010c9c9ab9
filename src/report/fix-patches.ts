import { dump } from 'js-yaml';
import { createPatch, type Operation } from 'rfc6902';
import { Draft, type RevisedObject } from '../fixes/draft.ts';
import type { Edit } from '../kube/edits.ts';
import type { Inputs } from '../kube/inputs.ts';
import { groupOf } from '../kube/kinds.ts';
import { referenceTo } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { objectText } from './fix-diff.ts';

/** The change to an object that is in no file that we can edit. */
export interface ObjectPatch {
  /** `deployment/web` */
  readonly object: string;
  readonly namespace?: string;
  /** RFC 6902, for an object that exists. */
  readonly patch?: readonly Operation[];
  /** An object to add. */
  readonly manifest?: KubeObject;
  /** A command for a POSIX shell. */
  readonly kubectl: string;
  /** An item for a kustomization's `patches`; absent for a new object, and for one that no manifest holds. */
  readonly kustomize?: string;
}

/** The flags that chose the cluster, which the commands must repeat. */
export interface ClusterChoice {
  readonly context?: string;
  readonly kubeconfig?: string;
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function kubectl({ context, kubeconfig }: ClusterChoice, ...words: string[]): string {
  const flags = [kubeconfig && `--kubeconfig=${kubeconfig}`, context && `--context=${context}`].flatMap(
    (flag) => flag || [],
  );
  return ['kubectl', ...flags, ...words].map(quoted).join(' ');
}

function kustomizeItem(object: KubeObject, patch: readonly Operation[], { applied }: Inputs): string {
  const { kind, apiVersion, metadata } = object;
  // A namespace may have come from -n, and kustomize would then find nothing in it.
  const isAmbiguous =
    applied.filter((other) => other.kind === kind && other.metadata.name === metadata.name).length > 1;
  const target = {
    group: groupOf(apiVersion) || undefined,
    kind,
    name: metadata.name,
    namespace: isAmbiguous ? metadata.namespace : undefined,
  };
  return dump([{ target, patch: dump(patch, { lineWidth: -1 }) }], { skipInvalid: true, lineWidth: -1 });
}

function patchOf({ before, after, onlyInCluster }: RevisedObject, inputs: Inputs, cluster: ClusterChoice): ObjectPatch {
  const [object, { namespace }] = [referenceTo(after), after.metadata];
  if (!before) {
    const command = `${kubectl(cluster, 'apply', '-f', '-')} <<'EOF'\n${objectText(after)}EOF`;
    return { object, namespace, manifest: after, kubectl: command };
  }
  // Through JSON, since a field that is undefined is an absent one.
  const patch = createPatch(JSON.parse(JSON.stringify(before)), JSON.parse(JSON.stringify(after)));
  const scope = namespace === undefined ? [] : ['-n', namespace];
  return {
    object,
    namespace,
    patch,
    kubectl: kubectl(cluster, 'patch', object, ...scope, '--type=json', '-p', JSON.stringify(patch)),
    kustomize: onlyInCluster ? undefined : kustomizeItem(after, patch, inputs),
  };
}

export function patchesFor(edits: readonly Edit[], inputs: Inputs, cluster: ClusterChoice): ObjectPatch[] {
  return new Draft(inputs, edits).revisions().map((revision) => patchOf(revision, inputs, cluster));
}
