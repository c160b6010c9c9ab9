import { memoize, unique } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { type Path, valueAt } from '../kube/json.ts';
import { REGION_LABEL } from '../kube/nodes.ts';
import { identityOf, namespaceOf } from '../kube/objects.ts';
import {
  formatRequirement,
  formatSelector,
  isEmptySelector,
  labelValue,
  matchesNodeTerm,
  selects,
} from '../kube/selectors.ts';
import type {
  KubeObject,
  LabelSelector,
  Node,
  PodAffinityTerm,
  PodDisruptionBudget,
  PodTemplate,
} from '../kube/types/index.ts';
import { mayBeLaunched } from '../simulator/autoscaling/karpenter/pool.ts';
import { isMistyped } from '../simulator/built-in/fit.ts';
import { mayMakeUnseenPods } from '../simulator/loading/custom-resources.ts';
import { guardsUnseenPods } from '../simulator/loading/gaps.ts';
import type { Plan } from '../simulator/loading/plan.ts';
import { groupNode } from '../simulator/node-groups/nodes.ts';
import { podTemplateOf, selectsAnyPod, workloadKind } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { annotationFlaws } from './observing/annotations.ts';
import { countsNode } from './observing/skew.ts';
import { answersFor } from './observing/subjects.ts';
import { troublesOf } from './observing/trouble.ts';
import type { Stage } from './staging/stage.ts';

interface Flaw {
  /** Within the pod's spec. */
  readonly field: Path;
  readonly what: string;
  readonly why: string;
  /** The node label that it depends on. The built-in cluster's are made up. */
  readonly label?: string;
}

/** The nodes there are, and those that a group could add. */
const possibleNodes = memoize((view: View): Node[] => [
  ...view.list('Node'),
  ...view
    .list('NodeGroup')
    .filter(({ spec }) => spec.autoscale)
    .flatMap((group) => [1, 2, ...(group.spec.zones ?? [])].map((_, i) => groupNode(group, i + 1))),
]);

function namespacesOf(view: View, { namespaces = [], namespaceSelector }: PodAffinityTerm, own: string): string[] {
  if (!namespaceSelector) return namespaces.length > 0 ? namespaces : [own];
  const all = unique(view.list('Pod').map(namespaceOf));
  const labelsOf = (name: string): Record<string, string> =>
    view.get('Namespace', name)?.metadata.labels ?? { 'kubernetes.io/metadata.name': name };
  return [...namespaces, ...all.filter((name) => selects(namespaceSelector, labelsOf(name)))];
}

function selectsNothing(selector: LabelSelector | undefined, template: PodTemplate): string {
  if (!selector) return 'It has no labelSelector, so it selects no pod.';
  const own = formatSelector({ matchLabels: template.metadata?.labels });
  return `No pod in the input has ${formatSelector(selector)}${own ? `; its own pods have ${own}` : ''}.`;
}

function hasKey(view: View, key: string): boolean {
  return possibleNodes(view).some(({ metadata }) => labelValue(metadata.labels, key) !== undefined);
}

function* affinityFlaws(view: View, template: PodTemplate, namespace: string): Iterable<Flaw> {
  for (const [side, what] of [
    ['podAntiAffinity', 'an anti-affinity rule that keeps nothing apart'],
    ['podAffinity', 'an affinity rule that draws it nowhere'],
  ] as const) {
    const {
      requiredDuringSchedulingIgnoredDuringExecution: hard = [],
      preferredDuringSchedulingIgnoredDuringExecution: soft = [],
    } = template.spec.affinity?.[side] ?? {};
    const fields: Path[] = [
      // A required affinity that finds nothing has every effect: the pod stays Pending.
      ...(side === 'podAffinity'
        ? []
        : hard.map((_, i) => ['affinity', side, 'requiredDuringSchedulingIgnoredDuringExecution', i])),
      ...soft.map((_, i) => [
        'affinity',
        side,
        'preferredDuringSchedulingIgnoredDuringExecution',
        i,
        'podAffinityTerm',
      ]),
    ];
    for (const field of fields) {
      const term = valueAt(template.spec, field) as PodAffinityTerm;
      if (!namespacesOf(view, term, namespace).some((each) => selectsAnyPod(view, each, term.labelSelector)))
        yield { field, what, why: selectsNothing(term.labelSelector, template) };
      else if (!hasKey(view, term.topologyKey) && !mayBeLaunched(view, [{ key: term.topologyKey, operator: 'Exists' }]))
        yield { field, what, why: `No node has the label ${term.topologyKey}.`, label: term.topologyKey };
    }
  }
}

function* preferenceFlaws(view: View, { spec }: PodTemplate): Iterable<Flaw> {
  const preferences = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  // Charts list one preference for each cloud's label; one that matches is enough.
  if (
    preferences.length === 0 ||
    preferences.some(({ preference }) => mayBeLaunched(view, preference.matchExpressions ?? [])) ||
    preferences.some(({ preference }) => possibleNodes(view).some((node) => matchesNodeTerm(preference, node)))
  )
    return;
  const wanted = preferences[0]?.preference.matchExpressions?.map(formatRequirement).join(',');
  const field = ['affinity', 'nodeAffinity', 'preferredDuringSchedulingIgnoredDuringExecution', 0];
  yield {
    field,
    what: 'a node preference that no node meets',
    why: wanted ? `No node has ${wanted}.` : 'Its term matches no node.',
    label: preferences[0]?.preference.matchExpressions?.[0]?.key,
  };
}

function* spreadFlaws(view: View, template: PodTemplate, namespace: string): Iterable<Flaw> {
  for (const [index, constraint] of (template.spec.topologySpreadConstraints ?? []).entries()) {
    const { labelSelector, topologyKey, matchLabelKeys } = constraint;
    const flaw = { field: ['topologySpreadConstraints', index], what: 'a spread constraint that spreads nothing' };
    const counts = (node: Node): boolean => countsNode(constraint, template.spec, node);
    const domainOf = ({ metadata }: Node): string | undefined => labelValue(metadata.labels, topologyKey);
    // Two nodes are enough to tell, and a large cluster has thousands.
    const nodes = possibleNodes(view);
    const labelled = nodes.find((node) => counts(node) && domainOf(node) !== undefined);
    const domain = labelled && domainOf(labelled);
    const hasOthers = nodes.some((node) => (domainOf(node) ?? domain) !== domain && counts(node));
    if (labelSelector && isEmptySelector(labelSelector) && !matchLabelKeys?.length)
      yield { ...flaw, why: 'An empty labelSelector counts no pod.' };
    else if (!selectsAnyPod(view, namespace, labelSelector))
      yield { ...flaw, why: selectsNothing(labelSelector, template) };
    else if (hasOthers || nodes.filter(counts).length < 2 || view.count('NodePool') > 0) continue;
    else if (domain === undefined) yield { ...flaw, why: `No node has the label ${topologyKey}.`, label: topologyKey };
    else
      yield {
        ...flaw,
        why: `Every node that it counts has ${topologyKey}=${domain}. With a single domain there is nothing to spread over, and the rule also turns default spreading off.`,
        label: topologyKey,
      };
  }
}

function* workloadFlaws(stage: Stage, workload: KubeObject): Iterable<Observation> {
  const { view } = stage.world;
  const [template, subject, namespace] = [podTemplateOf(workload), identityOf(workload), namespaceOf(workload)];
  if (!template || !(template.spec.affinity || template.spec.topologySpreadConstraints)) return;
  for (const { field, what, why, label } of [
    ...affinityFlaws(view, template, namespace),
    ...spreadFlaws(view, template, namespace),
    ...preferenceFlaws(view, template),
  ]) {
    if (label !== undefined && troublesOf(stage.world, subject).length > 0) continue;
    // No real node has a mistyped label, or is in another region. Of any other label, made-up nodes can tell nothing.
    if (label !== undefined && stage.plan.builtIn && !isMistyped(label) && label !== REGION_LABEL) continue;
    yield {
      rule: 'ineffective-constraint',
      severity: 'warning',
      subject,
      trial: stage.arrival,
      headline: `has ${what}`,
      field: workloadKind(workload)?.podField(workload, ['spec', ...field]),
      explain: () => why,
    };
  }
}

const unseenPodMakers = memoize(({ before }: Plan): KubeObject[] => before.filter(mayMakeUnseenPods));

function* budgetFlaws(stage: Stage, budget: PodDisruptionBudget): Iterable<Observation> {
  const { view } = stage.world;
  const { selector, minAvailable, maxUnavailable } = budget.spec;
  const common = {
    rule: 'ineffective-constraint',
    severity: 'warning',
    subject: identityOf(budget),
    trial: stage.arrival,
    headline: 'protects nothing',
  } as const;
  if (!selectsAnyPod(view, namespaceOf(budget), selector)) {
    const why = selector
      ? `No pod in ${namespaceOf(budget)} has ${formatSelector(selector) || 'any label'}.`
      : 'It has no selector, so it selects no pod.';
    if (!stage.plan.isPartial && !guardsUnseenPods(budget, unseenPodMakers(stage.plan)))
      yield { ...common, field: ['spec', 'selector'], explain: () => why };
    return;
  }
  // In kube-system such a budget is how one lets the autoscaler move a pod.
  if (
    namespaceOf(budget) !== 'kube-system' &&
    (minAvailable === 0 || minAvailable === '0%' || maxUnavailable === '100%')
  ) {
    const field = maxUnavailable === undefined ? 'minAvailable' : 'maxUnavailable';
    yield {
      ...common,
      field: ['spec', field],
      explain: () => `With ${field} at ${budget.spec[field]}, it allows every eviction.`,
    };
  }
}

/** Holds each rule against the pods and nodes of the deployed cluster. */
export const constraintsDrill: Drill = {
  name: 'constraints',
  rules: ['ineffective-constraint'],
  concerns(workload): boolean {
    const spec = podTemplateOf(workload)?.spec;
    return Boolean(spec?.affinity ?? spec?.topologySpreadConstraints);
  },
  *run(stage): Iterable<Observation> {
    const written = [
      ...stage.workloads().filter((workload) => answersFor(stage.world.view, workload) === workload),
      ...stage.objects('Pod').filter(({ metadata }) => !metadata.ownerReferences?.length),
    ];
    for (const workload of written) yield* [...workloadFlaws(stage, workload), ...annotationFlaws(stage, workload)];
    for (const budget of stage.objects('PodDisruptionBudget')) yield* budgetFlaws(stage, budget);
  },
};
