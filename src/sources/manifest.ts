import type { FieldChange } from '../kube/edits.ts';
import type { Source } from '../kube/errors.ts';
import type { NotModelled } from '../kube/inputs.ts';
import { type JsonObject, type Path, valueAt, withValueAt } from '../kube/json.ts';
import { kindOf } from '../kube/kinds.ts';
import { isGitOpsKind } from '../manifests/reading/gitops-kinds.ts';
import type { Texts } from './files/store.ts';
import type { Tree } from './files/tree.ts';

/** What a fix asks of one object. */
export interface Change {
  readonly fields: readonly FieldChange[];
  /** New objects, which go beside it. */
  readonly added: readonly JsonObject[];
  /** How many more sets of values may be rendered for the finding, over all the fixes that are tried for it. */
  readonly guesses?: { left: number };
}

/** New texts for the user's files that may bring a change about. Only rendering them again can tell. */
export interface Rewrite {
  /** Empty if the values below have no place in any file. */
  readonly texts: Texts;
  /** The Helm values that the texts set. */
  readonly values?: JsonObject;
}

/**
 * One object as it would reach the cluster, with the way back to what the user wrote.
 *
 * The way back may be long, and each step knows only the next. Asked for two replicas, a Deployment from a chart finds
 * the value `replicaCount`, and asks its HelmRelease to set `spec.values.replicaCount`. If that comes from a base, it
 * answers with a patch for the overlay.
 */
export interface Manifest {
  readonly value: JsonObject;
  /** It comes from a chart that the user did not write, so a fault in it is no fault of the input. */
  readonly isBorrowed?: boolean;
  readonly isOfChart?: boolean;
  /** It came through stdin or a pipe, so no file can take a fix. */
  readonly isStreamed?: boolean;
  locate(field?: Path): Source;
  /** The most fitting first. */
  rewrites(change: Change): AsyncIterable<Rewrite> | Iterable<Rewrite>;
}

/** What a chart, a kustomization or a GitOps object deploys, and what of it could not be rendered. */
export interface Output {
  readonly manifests: readonly Manifest[];
  readonly gaps: readonly NotModelled[];
}

/** What all rendering in one run shares. */
export interface Setting {
  /** Nothing is downloaded. */
  readonly offline: boolean;
  readonly kubeVersion: string;
  /** As a chart asks for them: `policy/v1`, and `policy/v1/PodDisruptionBudget`. */
  readonly apiVersions: readonly string[];
  progress(text: string): void;
}

export interface Context extends Setting {
  readonly tree: Tree;
}

/** Something cannot be rendered here, through no fault of the input. It is not judged, and the rest goes on. */
export class NotRendered extends Error {}

export function joined(outputs: readonly Output[]): Output {
  return { manifests: outputs.flatMap(({ manifests }) => manifests), gaps: outputs.flatMap(({ gaps }) => gaps) };
}

export function textAt(value: unknown, ...path: Path): string | undefined {
  const found = valueAt(value, path);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

export function nameOf(value: unknown): string {
  return textAt(value, 'metadata', 'name') ?? textAt(value, 'metadata', 'generateName') ?? '';
}

export function namespaceOf(value: unknown): string | undefined {
  return textAt(value, 'metadata', 'namespace');
}

/** With its group, unless it is built in: `HelmRelease.helm.toolkit.fluxcd.io`. */
export function fullKindOf(value: unknown): string {
  return kindOf({ apiVersion: textAt(value, 'apiVersion') ?? '', kind: textAt(value, 'kind') ?? '' });
}

export function keyOf(value: unknown): string {
  return `${fullKindOf(value)} ${namespaceOf(value) ?? ''}/${nameOf(value)}`;
}

/** `helmrelease/web` */
export function referenceOf(value: unknown): string {
  return `${textAt(value, 'kind')?.toLowerCase()}/${nameOf(value)}`;
}

export function gapAbout({ value }: Manifest, message: string, mayMakePods?: true): NotModelled {
  return { namespace: namespaceOf(value), object: referenceOf(value), message, mayMakePods };
}

/** Gives the objects that name no namespace this one. */
export function inNamespace(output: Output, namespace: string | undefined): Output {
  const manifests = output.manifests.map((manifest) =>
    !namespace || namespaceOf(manifest.value) || !nameOf(manifest.value)
      ? manifest
      : { ...manifest, value: withValueAt(manifest.value, ['metadata', 'namespace'], namespace) },
  );
  return { ...output, manifests };
}

/** The Namespace that Flux or Argo CD makes for `owner`. */
export function namespaceFor(owner: Manifest, name: string): Manifest {
  const value = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
  return { value, locate: () => owner.locate(), rewrites: () => [] };
}

/** A copy as JSON has it, in which no field is undefined. */
export function withChanges(value: JsonObject, fields: readonly FieldChange[]): JsonObject {
  return JSON.parse(
    JSON.stringify(fields.reduce((result, field) => withValueAt(result, field.path, field.value), value)),
  );
}

/** The items of a field that should be a list. */
export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** An object of Flux or Argo CD. What it deploys has been followed, and it makes no pods of its own. */
export function isPlumbing(value: unknown): boolean {
  const kind = fullKindOf(value);
  return (
    isGitOpsKind(kind) || /^AppProject\.argoproj\.io$|\.(?:source|image|notification)\.\w+\.fluxcd\.io$/.test(kind)
  );
}
