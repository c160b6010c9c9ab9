import { unique } from '../../collections/lists.ts';
import { nearMiss } from '../../collections/near-miss.ts';
import { listed } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { identityOf, keyFor, keyOf, namespaceOf, referenceTo } from '../../kube/objects.ts';
import { isFinished, templateOf } from '../../kube/pods.ts';
import { formatSelector, meetsRequirement, requirementsOf, selects } from '../../kube/selectors.ts';
import type { KubeObject, Pod, PodAffinityTerm } from '../../kube/types/index.ts';
import { workloadsIn } from '../../workloads/index.ts';
import { podSelector, selectsNamespace } from '../cache/terms.ts';
import { corrected, type NearMiss, replacing } from './correction.ts';
import { likelyMeant } from './nodes.ts';

const FIRST_POD = 'A first pod needs no company if it matches its own affinity.';

/** The label is on a workload's own metadata, from where no pod inherits it. */
function labelOnWorkload(workload: KubeObject, all: readonly KubeObject[], term: PodAffinityTerm): NearMiss {
  const wanted = formatSelector(term.labelSelector);
  const keys = requirementsOf(term.labelSelector).map(({ key }) => key);
  const labels = Object.fromEntries(
    Object.entries(workload.metadata.labels ?? {}).filter(([key]) => keys.includes(key)),
  );
  const where = all.length > 1 ? 'themselves, not on their pod templates' : 'itself, not on its pod template';
  return {
    hint: `No pod has the label ${wanted}. It is on ${listed(all.map(referenceTo))} ${where} (spec.template.metadata.labels). ${FIRST_POD}`,
    correction: {
      title: `add ${wanted} to the pod template of ${referenceTo(workload)}`,
      relabel: { workload: identityOf(workload), labels },
    },
  };
}

function misspeltLabel(term: PodAffinityTerm, neighbours: readonly Pod[]): NearMiss | undefined {
  const sets = neighbours.map(({ metadata }) => metadata.labels);
  const matchExpressions = requirementsOf(term.labelSelector).map((wanted) =>
    sets.some((labels) => meetsRequirement(wanted, labels)) ? wanted : (likelyMeant(wanted, sets) ?? wanted),
  );
  const labelSelector = { matchExpressions };
  if (!sets.some((labels) => selects(labelSelector, labels))) return undefined;
  const [wanted, meant] = [term.labelSelector, labelSelector].map(formatSelector);
  const hint = `No pod has the label ${wanted}. Did you mean ${meant}?`;
  return corrected(hint, `write ${meant} for ${wanted}`, replacing(term, { ...term, labelSelector }));
}

function inOtherNamespaces(term: PodAffinityTerm, namespaces: string[]): NearMiss {
  const wanted = formatSelector(term.labelSelector);
  const hint = `Pods of ${wanted} run in namespace ${listed(namespaces)}, where the affinity does not look.`;
  const title = `add namespaces: [${namespaces[0]}] to the affinity to ${wanted}`;
  return corrected(
    hint,
    title,
    replacing(term, { ...term, namespaces: [...(term.namespaces ?? []), ...namespaces.slice(0, 1)] }),
  );
}

function affinityMisses(view: View, pod: Pod, term: PodAffinityTerm): NearMiss[] {
  if (!term.labelSelector) return [{ hint: 'The pod affinity has no labelSelector, so it selects no pod.' }];
  const selector = podSelector(term, namespaceOf(pod));
  const isInSight = (object: KubeObject): boolean => selectsNamespace(selector, namespaceOf(object), view);
  const isSelected = ({ metadata }: KubeObject): boolean => selects(term.labelSelector, metadata.labels);
  const pods = view.list('Pod').filter((other) => !isFinished(other));
  const company = pods.filter((other) => isSelected(other) && isInSight(other));
  if (company.some(({ spec }) => spec.nodeName) || (isSelected(pod) && isInSight(pod))) return [];
  if (company.length > 0)
    return [{ hint: `The pods that it must join are Pending too: ${listed(company.map(keyOf))}. ${FIRST_POD}` }];
  const mislabelled = workloadsIn(view).filter(
    (workload) =>
      isInSight(workload) &&
      isSelected(workload) &&
      !selects(term.labelSelector, templateOf(workload)?.metadata?.labels),
  );
  if (mislabelled.length > 0) return mislabelled.map((workload) => labelOnWorkload(workload, mislabelled, term));
  const elsewhere = unique(pods.filter(isSelected).map(namespaceOf));
  if (elsewhere.length > 0) return [inOtherNamespaces(term, elsewhere)];
  return [
    misspeltLabel(term, pods.filter(isInSight)) ?? {
      hint: `No pod has the label ${formatSelector(term.labelSelector)}. ${FIRST_POD}`,
    },
  ];
}

function claimMisses(view: View, pod: Pod, source: { claimName: string }): NearMiss[] {
  const names = (objects: readonly KubeObject[]): string[] => objects.map(({ metadata }) => metadata.name);
  const claim = view.get('PersistentVolumeClaim', keyFor(namespaceOf(pod), source.claimName));
  if (claim) {
    const wanted = claim.spec.storageClassName;
    const classes = names(view.list('StorageClass'));
    if (!wanted || claim.spec.volumeName || classes.length === 0 || classes.includes(wanted)) return [];
    const meant = nearMiss(wanted, classes);
    return [
      {
        hint: `There is no StorageClass ${wanted}${meant ? `. Did you mean ${meant}?` : `, only ${listed(classes)}.`}`,
      },
    ];
  }
  const namesake = view.list('PersistentVolumeClaim').find(({ metadata }) => metadata.name === source.claimName);
  if (namesake)
    return [
      {
        hint: `The claim ${source.claimName} is in namespace ${namespaceOf(namesake)}; a pod can use only those of its own.`,
      },
    ];
  const meant = nearMiss(source.claimName, names(view.list('PersistentVolumeClaim', namespaceOf(pod))));
  if (meant === undefined) return [];
  const hint = `There is no claim ${source.claimName}. Did you mean ${meant}?`;
  return [corrected(hint, `write claimName: ${meant}`, replacing(source, { ...source, claimName: meant }))];
}

/** Where the pods or claims that the pod asks for are almost, but not quite, there. */
export function neighbourMisses(view: View, pod: Pod): NearMiss[] {
  const terms = pod.spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const claims = pod.spec.volumes?.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim ?? []) ?? [];
  return [
    ...terms.flatMap((term) => affinityMisses(view, pod, term)),
    ...claims.flatMap((source) => claimMisses(view, pod, source)),
  ];
}
