import { isEqual, isJsonObject } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import type { KubeObject, Pod, PodSpec } from '../../kube/types/index.ts';

/** Lets a pod that is like the one before share its spec and labels, as pods of one template do. Nothing is lost. */
export class Siblings {
  private last: Pod | undefined;

  /** Changes the value in place. Returns its spec if that is now one in which no fault was found. */
  share(value: unknown): PodSpec | undefined {
    const { last } = this;
    if (!last || !isJsonObject(value) || value.kind !== 'Pod' || !isJsonObject(value.metadata)) return undefined;
    // Some rules for a spec look at the labels too.
    if (!isEqual(value.metadata.labels, last.metadata.labels) || !isEqual(value.spec, last.spec)) return undefined;
    if (last.metadata.labels) value.metadata.labels = last.metadata.labels;
    value.spec = last.spec;
    return last.spec;
  }

  noteFaultless(object: KubeObject): void {
    if (isKind(object, 'Pod')) this.last = object;
  }
}
