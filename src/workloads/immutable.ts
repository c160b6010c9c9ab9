import { withDefaults } from '../kube/defaults.ts';
import { changesBetween } from '../kube/edits.ts';
import { isJsonObject, type Path, valueAt } from '../kube/json.ts';
import { kindOf } from '../kube/kinds.ts';
import { isQuantity, milliValue } from '../kube/quantity.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { workloadKind } from './index.ts';
import type { Immutability } from './workload-kind.ts';

const paths = (...fields: string[]): Path[] => fields.map((field) => field.split('.'));

/** A bound claim may grow, and a class or a volume may be given to a claim that has none. */
function claimMayChange(before: KubeObject, after: KubeObject, path: Path): boolean {
  const [old, wanted] = [valueAt(before, path), valueAt(after, path)];
  if (path[1] === 'storageClassName' || path[1] === 'volumeName') return old === undefined;
  if (path[1] === 'volumeAttributesClassName') return true;
  return path.at(-1) === 'storage' && isQuantity(old) && isQuantity(wanted) && milliValue(wanted) > milliValue(old);
}

/** The kinds that bear on placement and are no workloads. */
const OTHER_KINDS: ReadonlyMap<string, Immutability> = new Map([
  ['PersistentVolumeClaim', { immutable: paths('spec'), mayChange: claimMayChange }],
  ['StorageClass', { immutable: paths('provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode') }],
  ['PriorityClass', { immutable: paths('value', 'preemptionPolicy') }],
  ['RuntimeClass', { immutable: paths('handler') }],
  ['CSIDriver', { immutable: paths('spec.attachRequired') }],
  ['ResourceQuota', { immutable: paths('spec.scopes') }],
]);

/** The API server does not tell an empty map, list or text from an absent one. */
function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isJsonObject(value)
    ? Object.values(value).every(isEmpty)
    : value === undefined || value === null || value === '';
}

function isRealChange(before: unknown, after: unknown, path: Path): boolean {
  // A stored claim template is a whole object, with a kind and a status that no manifest gives.
  if (path.at(-3) === 'volumeClaimTemplates' && ['apiVersion', 'kind', 'status'].includes(String(path.at(-1))))
    return false;
  const isAmount = /^(requests|limits)$/.test(String(path.at(-2))) && isQuantity(before) && isQuantity(after);
  return isAmount ? milliValue(before) !== milliValue(after) : !(isEmpty(before) && isEmpty(after));
}

/** The field for which the API server would refuse to turn the one object into the other, if there is one. */
export function changedImmutableField(old: KubeObject, wanted: KubeObject): Path | undefined {
  const rules = workloadKind(wanted) ?? OTHER_KINDS.get(kindOf(wanted));
  if (!rules) return undefined;
  const [before, after] = [withDefaults(old), withDefaults(wanted)];
  return rules.immutable.find((field) =>
    changesBetween(valueAt(before, field), valueAt(after, field), field).some(
      ({ path, value }) => isRealChange(valueAt(before, path), value, path) && !rules.mayChange?.(before, after, path),
    ),
  );
}
