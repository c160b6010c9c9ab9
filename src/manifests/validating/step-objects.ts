import { isJsonObject, type JsonObject, type Path, valueAt } from '../../kube/json.ts';
import { KINDS, kindFromAlias } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { apiType } from './api-types.ts';
import { Check, type Fault } from './check.ts';
import { identify } from './identify.ts';
import { RULES } from './rules/index.ts';
import { sizeProblems } from './size.ts';
import { formatPath } from './suggestions.ts';
import { type UnknownFields, Walk } from './walk.ts';

function faultsOf(object: JsonObject, rules: typeof RULES, unknownFields: UnknownFields): Fault[] {
  const identity = identify(object);
  if (identity.is !== 'known') return 'fault' in identity && identity.fault ? [identity.fault] : [];
  const check = new Check(object as JsonObject & KubeObject, false);
  new Walk(check, identity.type.includes('.') ? unknownFields : 'near-miss', rules).value(
    object,
    apiType(identity.type),
  );
  if (check.faults.length > 0) return check.faults;
  const named = { ...object, metadata: { name: 'this' } } as JsonObject & KubeObject;
  for (const { path = [], suggestion } of sizeProblems([named])) check.fail(path, 'is above the limit', suggestion);
  return check.faults;
}

/** A patch is no whole object, so only the names and types of its fields can be checked. */
function patchFaults(patch: unknown, unknownFields: UnknownFields): Fault[] {
  const merge = valueAt(patch, ['merge']);
  const kind = kindFromAlias(String(valueAt(patch, ['target'])).replace(/\/.*/, '')) ?? '';
  const info = KINDS[kind];
  if (!info || !isJsonObject(merge)) return [];
  // A copy, since the walk strips nulls.
  const object = { ...structuredClone(merge), apiVersion: info.apiVersion, kind: info.wireKind ?? kind };
  return faultsOf(object, new Map(), unknownFields);
}

function under(prefix: Path, faults: readonly Fault[]): Fault[] {
  return faults.map((fault) => ({
    ...fault,
    path: [...prefix, ...fault.path],
    message: `${formatPath(prefix)}: ${fault.message}`,
  }));
}

/** What a Scenario's steps apply and patch is checked as manifests are. */
export function stepFaults(scenario: KubeObject, unknownFields: UnknownFields): Fault[] {
  const steps = valueAt(scenario, ['spec', 'steps']);
  return (Array.isArray(steps) ? steps : []).flatMap((step: JsonObject, index) => [
    ...(isJsonObject(step.apply)
      ? under(['spec', 'steps', index, 'apply'], faultsOf(step.apply, RULES, unknownFields))
      : []),
    ...under(['spec', 'steps', index, 'patch', 'merge'], patchFaults(step.patch, unknownFields)),
  ]);
}
