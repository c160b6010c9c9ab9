import { type Path, valueAt } from '../../kube/json.ts';
import type { Versions } from './field-versions.ts';
import { formatPath, placeholderIn } from './suggestions.ts';

/** What is wrong with one field of an object. */
export interface Fault {
  readonly path: Path;
  readonly message: string;
  readonly suggestion?: string;
  readonly severity: 'error' | 'warning';
}

export interface VersionedUse {
  readonly path: Path;
  readonly versions: Versions;
  /** Continues the field's path, and is continued by a version: `is an unknown field in`. */
  readonly words: string;
}

/** What a rule is handed: it names fields from the value that it is looking at. */
export class Check {
  readonly faults: Fault[] = [];
  /** What only some versions of Kubernetes accept. The version is known only when the cluster has been read too. */
  readonly versioned: VersionedUse[] = [];
  /** The way from the object to the value in hand. */
  readonly path: (string | number)[] = [];

  constructor(
    readonly object: { readonly kind: string; readonly apiVersion: string },
    /** A cluster has already accepted the object, by rules that may be newer than ours. */
    readonly accepted: boolean,
  ) {}

  /** A fault that nothing can be simulated with. */
  fail(field: Path, message: string, suggestion?: string): void {
    const cause = placeholderIn(valueAt(this.object, [...this.path, ...field])) ?? { message, suggestion };
    this.add('error', field, cause.message, cause.suggestion);
  }

  /** A value that the API server would refuse. */
  refuse(field: Path, message: string, suggestion?: string): void {
    if (!this.accepted) this.fail(field, message, suggestion);
  }

  /** A value that the API server would refuse, but that has no bearing on placement. */
  warn(field: Path, message: string, suggestion?: string): void {
    if (!this.accepted) this.add('warning', field, message, suggestion);
  }

  /** A field or a value that the API server would refuse, unless it is of one of these versions. */
  needs(field: Path, versions: Versions, words: string): void {
    if (!this.accepted) this.versioned.push({ path: [...this.path, ...field], versions, words });
  }

  /** Whether the field is there. */
  require<T extends object, K extends keyof T & string>(value: T, field: K): value is T & Required<Pick<T, K>> {
    const given: unknown = value[field];
    if (given !== undefined && given !== '' && !(Array.isArray(given) && given.length === 0)) return true;
    this.fail([field], 'is required', 'Add it. If it is there, check its indentation, and that the file is complete.');
    return false;
  }

  add(severity: Fault['severity'], field: Path, message: string, suggestion?: string): void {
    const path = [...this.path, ...field];
    this.faults.push({ severity, path, message: `${formatPath(path)} ${message}`, suggestion });
  }
}
