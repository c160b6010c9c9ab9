import { type Path, valueAt } from '../../kube/json.ts';
import { formatPath, placeholderIn } from './suggestions.ts';

/** What is wrong with one field of an object. */
export interface Fault {
  readonly path: Path;
  readonly message: string;
  readonly suggestion?: string;
  readonly severity: 'error' | 'warning';
}

/** What a rule is handed: it names fields from the value that it is looking at. */
export class Check {
  readonly faults: Fault[] = [];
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
