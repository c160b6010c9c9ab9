import { referenceTo } from '../kube/objects.ts';
import { formatTaint, taintsOf } from '../kube/taints.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';

/** The marks that an object can carry, in words. */
function marksOf(object: KubeObject): string[] {
  const { labels = {}, annotations = {}, ownerReferences = [], finalizers = [] } = object.metadata;
  const { schedulingGates = [], tolerations = [] } = (object as Partial<Pod>).spec ?? {};
  return [
    ...taintsOf(object).map((taint) => `taint ${formatTaint(taint)}`),
    ...schedulingGates.map(({ name }) => `gate ${name}`),
    ...tolerations.map(({ key }) => `toleration ${key}`),
    ...Object.entries(labels).map(([key, value]) => `label ${key}=${value}`),
    ...Object.keys(annotations).map((key) => `annotation ${key}`),
    ...ownerReferences.map(({ name, ...type }) => `owner ${referenceTo({ ...type, metadata: { name } })}`),
    ...finalizers.map((name) => `finalizer ${name}`),
  ];
}

/** Such as `remove taint a=b:NoSchedule`. */
export function describeDifference(before: KubeObject, after: KubeObject): string[] {
  const [had, has] = [marksOf(before), marksOf(after)];
  return [
    ...had.filter((mark) => !has.includes(mark)).map((mark) => `remove ${mark}`),
    ...has.filter((mark) => !had.includes(mark)).map((mark) => `add ${mark}`),
  ];
}
