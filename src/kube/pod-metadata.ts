import type { Labels, ManagedFieldsEntry, ObjectMeta, OwnerReference, Timestamp } from './types/index.ts';

/**
 * The metadata of a simulated pod, in one shape, which V8 copies and reads several times faster. As on an API server,
 * a field that Kubernetes does not have is dropped.
 */
export class PodMetadata implements ObjectMeta {
  declare name: string;
  declare generateName?: string;
  declare namespace?: string;
  declare uid?: string;
  declare resourceVersion: string;
  declare generation?: number;
  declare creationTimestamp?: Timestamp;
  declare deletionTimestamp?: Timestamp;
  declare deletionGracePeriodSeconds?: number;
  declare labels?: Labels;
  declare annotations?: Record<string, string>;
  declare ownerReferences?: OwnerReference[];
  declare finalizers?: string[];
  declare managedFields?: ManagedFieldsEntry[];
  /** Handed from version to version, so that it is hashed once. Being private, it is in no other copy and no output. */
  #key: string | undefined;

  constructor(from: ObjectMeta, resourceVersion: string) {
    this.name = from.name;
    this.generateName = from.generateName;
    this.namespace = from.namespace;
    this.uid = from.uid;
    this.resourceVersion = resourceVersion;
    this.generation = from.generation;
    this.creationTimestamp = from.creationTimestamp;
    this.deletionTimestamp = from.deletionTimestamp;
    this.deletionGracePeriodSeconds = from.deletionGracePeriodSeconds;
    this.labels = from.labels;
    this.annotations = from.annotations;
    this.ownerReferences = from.ownerReferences;
    this.finalizers = from.finalizers;
    this.managedFields = from.managedFields;
    if (from instanceof PodMetadata) this.#key = from.#key;
  }

  /** Once this has been asked for, the name must stay as it is. */
  key(join: (namespace: string | undefined, name: string) => string): string {
    this.#key ??= join(this.namespace, this.name);
    return this.#key;
  }
}
