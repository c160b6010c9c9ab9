import { isEqual, withValueAt } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import type { KubeObject, PodTemplate } from '../../kube/types/index.ts';

/** What Knative's webhook writes into a template that leaves these fields out. */
const FILLED_IN = new Map<string, unknown>([
  ['containerConcurrency', 0],
  ['timeoutSeconds', 300],
  ['enableServiceLinks', false],
  ['protocol', 'TCP'],
  ['readinessProbe', { successThreshold: 1, tcpSocket: { port: 0 } }],
  ['resources', {}],
  ['metadata', {}],
  ['creationTimestamp', null],
]);

/** Names a Knative Service's containers as its webhook does, so that an apply finds those that are there. */
export function withContainerNames<T extends KubeObject>(object: T): T {
  if (!isKind(object, 'KnativeService')) return object;
  const { template } = object.spec;
  const containers = template.spec.containers.map((container, i, { length }) => ({
    ...container,
    name: container.name || (length === 1 ? 'user-container' : `user-container-${i}`),
  }));
  return withValueAt(object, ['spec', 'template', 'spec', 'containers'], containers);
}

function withoutDefaults(template: PodTemplate): unknown {
  return JSON.parse(JSON.stringify(template), (field, value: unknown) =>
    FILLED_IN.has(field) && isEqual(value, FILLED_IN.get(field)) ? undefined : value,
  );
}

/** Whether going from one template to the other makes no new revision. */
export function isSameRevision(a: PodTemplate, b: PodTemplate): boolean {
  return a === b || isEqual(withoutDefaults(a), withoutDefaults(b));
}
