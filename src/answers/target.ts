import { unique } from '../collections/lists.ts';
import { nearMiss } from '../collections/near-miss.ts';
import { listed } from '../collections/words.ts';
import type { Store } from '../control/store.ts';
import { InputError } from '../kube/errors.ts';
import type { Inputs } from '../kube/inputs.ts';
import { kindFromAlias, kindOf } from '../kube/kinds.ts';
import { keyFor, namespaceOf, referenceTo } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { WORKLOAD_KINDS } from '../workloads/index.ts';

const KINDS_WITH_PODS = [...WORKLOAD_KINDS.map(({ kind }) => kind), 'ReplicationController'];

/** A pod or workload, as kubectl names it. */
export interface Target {
  /** `deployment/web` or `deploy/web`; a name alone is a pod's, or else a workload's. */
  readonly target: string;
  /** `default` if absent. */
  readonly namespace?: string;
}

export interface ParsedTarget {
  /** In order of preference. */
  readonly kinds: readonly string[];
  readonly name: string;
  readonly namespace: string;
}

export function parseTarget({ target, namespace = 'default' }: Target): ParsedTarget {
  const [alias = '', name, ...rest] = target.split('/');
  if (alias === '' || name === '' || rest.length > 0)
    throw new InputError(`"${target}" is not KIND/NAME, such as deploy/web`);
  if (name === undefined) return { kinds: KINDS_WITH_PODS, name: alias, namespace };
  const kind = kindFromAlias(alias);
  if (kind !== undefined && KINDS_WITH_PODS.includes(kind)) return { kinds: [kind], name, namespace };
  throw new InputError({
    message: `"${alias}" is no kind that has pods`,
    suggestion:
      'Name a pod, deployment, statefulset, daemonset, job, cronjob, replicaset, rc, ksvc, or a custom resource such as a rollout.',
  });
}

/** The target among the objects as they were given; of two versions, the applied one. */
export function findGiven(
  { kinds, name, namespace }: ParsedTarget,
  { existing, applied }: Inputs,
): KubeObject | undefined {
  const namesakes = [...existing, ...applied].filter(
    (object) => object.metadata.name === name && namespaceOf(object) === namespace,
  );
  return kinds.flatMap((kind) => namesakes.findLast((object) => kindOf(object) === kind) ?? [])[0];
}

function notFound({ kinds, name, namespace }: ParsedTarget, objects: readonly KubeObject[]): InputError {
  const message = `there is no ${kinds.length === 1 ? kinds[0]?.toLowerCase() : 'pod or workload'} "${name}" in namespace ${namespace}`;
  const candidates = objects.filter((object) => KINDS_WITH_PODS.includes(kindOf(object)));
  const ofKind = candidates.filter((object) => kinds.includes(kindOf(object)));
  const elsewhere = unique(ofKind.filter(({ metadata }) => metadata.name === name).map(namespaceOf));
  if (elsewhere.length > 0)
    return new InputError({
      message,
      suggestion: `Add ${listed(
        elsewhere.map((other) => `-n ${other}`),
        3,
        'or',
      )}.`,
    });
  const neighbours = candidates.filter((object) => namespaceOf(object) === namespace);
  const meantName = nearMiss(
    name,
    neighbours.map(({ metadata }) => metadata.name),
  );
  const meant = neighbours.find(({ metadata }) => metadata.name === meantName);
  if (meant) return new InputError({ message, suggestion: `Did you mean ${referenceTo(meant)}?` });
  const others = ofKind.filter((object) => namespaceOf(object) === namespace).map(referenceTo);
  return new InputError({ message, suggestion: others.length > 0 ? `It has ${listed(others, 5)}.` : undefined });
}

/** The target in a cluster, or an error that says what may have been meant. */
export function findDeployed(target: ParsedTarget, view: Store): KubeObject {
  const [found] = target.kinds.flatMap((kind) => view.find(`${kind}:${keyFor(target.namespace, target.name)}`) ?? []);
  if (found) return found;
  throw notFound(target, view.all());
}
