import { dirname } from 'node:path';
import { InputError, type Problem, type Source } from '../../kube/errors.ts';
import type { Version } from '../../kube/features.ts';
import type { Identity } from '../../kube/identity.ts';
import type { NotModelled } from '../../kube/inputs.ts';
import { type JsonObject, type Path, valueAt } from '../../kube/json.ts';
import { isKind, kindInfo, kindOf, STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import { identityOf, referenceTo } from '../../kube/objects.ts';
import { Trimmer } from '../../kube/trim.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { kindDefinedBy } from '../../workloads/defined/index.ts';
import type { Definition } from '../../workloads/defined/schema.ts';
import { LIMITS } from '../limits.ts';
import type { Fault, VersionedUse } from '../validating/check.ts';
import { prepareDefined } from '../validating/defined-resources.ts';
import { includesMinor, versionAdvice } from '../validating/field-versions.ts';
import { type PrepareOptions, prepare } from '../validating/prepare.ts';
import { formatPath } from '../validating/suggestions.ts';
import { whyHookIsLeftOut } from './hooks.ts';
import { type Origin, type SourceFile, sourceOf } from './origin.ts';
import { Siblings } from './siblings.ts';
import { pipedSource } from './template-lines.ts';

interface Held {
  readonly object: KubeObject;
  readonly origin?: Origin;
}

function problemOf(value: unknown, { message, suggestion, path }: Fault, origin?: Origin): Problem {
  const [kind, name] = [valueAt(value, ['kind']), valueAt(value, ['metadata', 'name'])];
  const subject = typeof kind === 'string' && typeof name === 'string' ? `${kind.toLowerCase()}/${name}: ` : '';
  return { message: subject + message, suggestion, source: origin && sourceOf(origin, path) };
}

function isOwn(object: KubeObject): boolean {
  return (
    (object.apiVersion === STOWAGE_API_VERSION && object.kind !== 'Snapshot') ||
    isKind(object, 'KubeSchedulerConfiguration')
  );
}

/** The objects of one role, applied or existing, as they are read; and all that is wrong with them. */
export class Collection {
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];
  readonly notModelled: NotModelled[] = [];
  /** What was read from stdin and pipes, which cannot be read again. */
  readonly streams: SourceFile[] = [];
  /** Whether files in two folders define the same object. */
  hasRivals = false;
  private readonly held = new Map<string, Held>();
  /** Those of `held` that have a schema of ours. */
  private readonly own = new Map<string, Held>();
  /** Custom resources as they were given, until it is known whether a WorkloadDefinition describes them. */
  private readonly undescribed = new Map<string, JsonObject>();
  private readonly versioned: { value: unknown; use: VersionedUse; origin?: Origin }[] = [];
  private readonly generated = new Map<string, number>();
  private readonly siblings = new Siblings();
  private readonly trimmer = new Trimmer();
  readonly options: PrepareOptions;

  constructor(options: Omit<PrepareOptions, 'generateName'>) {
    this.options = { ...options, generateName: (prefix) => this.nameAfter(prefix) };
  }

  get objects(): KubeObject[] {
    return Array.from(this.held.values(), ({ object }) => object);
  }

  get(identity: Identity): Held | undefined {
    return this.held.get(identity);
  }

  locate(identity: Identity, path?: Path): Source | undefined {
    const origin = this.get(identity)?.origin;
    return origin && sourceOf(origin, path);
  }

  /** As `locate`, but what Helm has piped in is found in its template, since no one can open a line of stdin. */
  locateForReport(identity: Identity, path?: Path): Source | undefined {
    const { object, origin } = this.get(identity) ?? {};
    const isPiped = object && origin && !origin.file.onDisk;
    return (isPiped && pipedSource(origin, object.kind, path)) || this.locate(identity, path);
  }

  /** Takes a parsed value in. If it is no Kubernetes object, the caller decides: the fault is returned. */
  add(value: unknown, origin?: Origin, options = this.options): Fault | undefined {
    const { object, faults, foreign, versioned = [] } = prepare(value, options, this.siblings.share(value));
    if (foreign) return faults[0];
    this.report(value, faults, origin);
    for (const use of versioned) this.versioned.push({ value, use, origin });
    if (object && faults.length + versioned.length === 0 && !this.options.existing) this.siblings.noteFaultless(object);
    if (object?.apiVersion.includes('.') && !kindInfo(kindOf(object)))
      this.undescribed.set(identityOf(object), value as JsonObject);
    if (object) this.keep(object, origin);
    return undefined;
  }

  /** What the API server of this version would refuse, and that of another would not. */
  problemsUnder({ minor }: Version): Problem[] {
    return this.versioned
      .filter(({ use }) => !includesMinor(use.versions, minor))
      .slice(0, LIMITS.problems)
      .map(({ value, use: { path, words, versions }, origin }) => {
        const message = `${formatPath(path)} ${words} Kubernetes 1.${minor}`;
        return problemOf(value, { severity: 'error', path, message, suggestion: versionAdvice(versions) }, origin);
      });
  }

  get holdsOwnKinds(): boolean {
    return this.own.size > 0;
  }

  checkOwnKinds(faultsOf: (object: KubeObject, options: PrepareOptions) => Fault[]): void {
    for (const { object, origin } of this.own.values()) this.report(object, faultsOf(object, this.options), origin);
    this.defineBy(this);
  }

  /** Reads the custom resources that the WorkloadDefinitions of a collection describe, once those have been checked. */
  defineBy({ own, problems }: Collection): void {
    for (const { object } of problems.length > 0 ? [] : own.values()) {
      if (object.kind !== 'WorkloadDefinition') continue;
      const definition = valueAt(object, ['spec']) as Definition;
      for (const [identity, value] of this.undescribed) {
        const held = this.held.get(identity);
        if (!held || kindOf(held.object) !== kindDefinedBy(definition)) continue;
        const defined = prepareDefined(value, held.object, definition, this.options);
        this.report(value, defined.faults, held.origin);
        this.undescribed.delete(identity);
        if (!defined.object) continue;
        // What makes pods has a namespace, even if it came without one.
        if (identityOf(defined.object) !== identity) this.held.delete(identity);
        this.held.set(identityOf(defined.object), { ...held, object: defined.object });
      }
    }
  }

  report(value: unknown, faults: readonly Fault[], origin?: Origin): void {
    for (const fault of faults) {
      const list = fault.severity === 'error' ? this.problems : this.warnings;
      if (list.length < LIMITS.problems) list.push(problemOf(value, fault, origin));
    }
    if (this.problems.length >= LIMITS.problems) throw new InputError(this.problems);
  }

  private keep(object: KubeObject, origin?: Origin): void {
    const { existing } = this.options;
    const message = existing ? undefined : whyHookIsLeftOut(object);
    if (message) {
      const runsPods = object.kind === 'Pod' || valueAt(object, ['spec', 'template']) !== undefined;
      if (runsPods)
        this.notModelled.push({ namespace: object.metadata.namespace, object: referenceTo(object), message });
      return;
    }
    if (!existing && object.kind === 'Snapshot' && object.apiVersion === STOWAGE_API_VERSION) {
      const suggestion = 'Pass it with --snapshot to have them exist already.';
      this.report(
        undefined,
        [{ severity: 'warning', path: [], message: 'this is a snapshot, and -f applies its objects', suggestion }],
        origin,
      );
      return;
    }
    const identity = identityOf(object);
    const earlier = existing ? undefined : this.held.get(identity);
    if (earlier) {
      const first = earlier.origin && sourceOf(earlier.origin);
      this.hasRivals ||= dirname(first?.file ?? '') !== dirname(origin?.file.name ?? '');
      const message = `is given twice${first ? ` (first at ${first.file}:${first.line})` : ''}; as with kubectl apply, the last one counts`;
      this.report(object, [{ severity: 'warning', path: [], message }], origin);
    }
    const held = { object: existing ? this.trimmer.trim(object) : object, origin };
    this.held.set(identity, held);
    if (isOwn(object)) this.own.set(identity, held);
  }

  private nameAfter(prefix: string): string {
    const count = (this.generated.get(prefix) ?? 0) + 1;
    this.generated.set(prefix, count);
    return prefix + String(count).padStart(5, '0');
  }
}
