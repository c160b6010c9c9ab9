import { minBy } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { podsOfWorkload } from '../../control/workloads.ts';
import { InputError } from '../../kube/errors.ts';
import { type Kind, kindFromAlias, kindInfo } from '../../kube/kinds.ts';
import { identityOf, keyFor, referenceTo } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import { formatSelector, selects } from '../../kube/selectors.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { KubeObject, Node, Pod } from '../../kube/types/index.ts';
import { currentPart } from '../../workloads/index.ts';
import type { NodeTarget } from './schema.ts';

/** People leave the domain off a node's name, and the hash off a pod's, so names that start as theirs does come first. */
function alternatives(name: string, all: readonly KubeObject[]): string | undefined {
  const longer = all.filter(({ metadata }) => metadata.name.startsWith(name));
  return all.length > 0 ? `There is ${listed((longer.length > 0 ? longer : all).map(referenceTo))}.` : undefined;
}

/** Finds `KIND/NAME`. With no namespace it looks in `default`, and then for the only one of that name. */
export function findObject(view: View, reference: string, namespace?: string): KubeObject {
  const [alias = '', name = ''] = reference.split('/');
  const foreign = (): string | undefined =>
    view.kinds().find((each) => `${each.toLowerCase()}.`.startsWith(`${alias.toLowerCase()}.`));
  const kind = (kindFromAlias(alias) ?? foreign()) as Kind | undefined;
  if (!kind) throw new InputError(`"${alias}" is not a kind that Stowage knows`);
  const exact = view.get(kind, kindInfo(kind)?.namespaced !== false ? keyFor(namespace ?? 'default', name) : name);
  if (exact) return exact;
  const all: readonly KubeObject[] = view.list(kind);
  const [namesake, ...others] = all.filter(({ metadata }) => metadata.name === name);
  if (namesake && others.length === 0 && namespace === undefined) return namesake;
  const suggestion = namesake
    ? `It is in the namespace ${listed([namesake, ...others].map(({ metadata }) => metadata.namespace ?? ''))}.`
    : alternatives(name, all);
  throw new InputError({
    message: `there is no ${reference}${namespace ? ` in the namespace ${namespace}` : ''}`,
    suggestion,
  });
}

/** As `findObject`, but a workload that has parts, such as a Knative Service, stands for the newest of them. */
export function findWorkload(view: View, reference: string, namespace?: string): KubeObject {
  return currentPart(view, findObject(view, reference, namespace));
}

/** The oldest pod that the workload has on a node. A pod is its own workload. */
export function findPod(view: View, reference: string, namespace?: string): Pod {
  const bound = podsOfWorkload(view, identityOf(findWorkload(view, reference, namespace))).filter(
    (pod) => pod.spec.nodeName && isActive(pod),
  );
  const oldest = minBy(bound, ({ metadata }) => parseTimestamp(metadata.creationTimestamp) ?? 0);
  if (!oldest) throw new InputError(`${reference} has no pod on a node at that time`);
  return oldest;
}

export function findNodes(view: View, target: NodeTarget, namespace?: string): Node[] {
  if (typeof target === 'string') return [findObject(view, `node/${target}`) as Node];
  if ('hosting' in target) {
    const node = view.get('Node', findPod(view, target.hosting, namespace).spec.nodeName ?? '');
    if (!node) throw new InputError(`${target.hosting} has no pod on a node at that time`);
    return [node];
  }
  const nodes = view.list('Node').filter((node) => selects(target, node.metadata.labels));
  if (nodes.length === 0) throw new InputError(`no node matches ${formatSelector(target) || '{}'} at that time`);
  return nodes;
}
