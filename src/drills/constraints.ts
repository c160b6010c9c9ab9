import { memoize, unique } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import type { NotModelled } from '../kube/inputs.ts';
import { type Path, valueAt } from '../kube/json.ts';
import { identityOf, namespaceOf, referenceTo } from '../kube/objects.ts';
import { templateOf, templatePath } from '../kube/pods.ts';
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
import { isUnknownCustomResource } from '../simulator/loading/gaps.ts';
import { groupNode } from '../simulator/node-groups/nodes.ts';
import type { Drill, Observation } from './drill.ts';
import { countsNode } from './skew.ts';
import type { Stage } from './stage.ts';
import { troublesOf } from './trouble.ts';

const TEMPLATE_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'] as const;

interface Flaw {
  /** Within the pod's spec. */
  readonly field: Path;
  readonly what: string;
  readonly why: string;
  /** It depends on the nodes' labels, which the built-in cluster makes up. */
  readonly byNodeLabels?: boolean;
}

/** The nodes there are, and those that a group could add. */
const possibleNodes = memoize((view: View): Node[] => [
  ...view.list('Node'),
  ...view
    .list('NodeGroup')
    .filter(({ spec }) => spec.autoscale)
    .flatMap((group) => [1, 2, ...(group.spec.zones ?? [])].map((_, i) => groupNode(group, i + 1))),
]);

/** Whether any pod has these labels, or would have when a workload that is idle now runs. */
function selectsAnyPod(view: View, namespaces: readonly string[], selector: LabelSelector | undefined): boolean {
  return namespaces.some(
    (namespace) =>
      view.selectPods(namespace, selector).length > 0 ||
      TEMPLATE_KINDS.some((kind) =>
        view.list(kind, namespace).some((workload) => selects(selector, templateOf(workload)?.metadata?.labels)),
      ),
  );
}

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
      if (!selectsAnyPod(view, namespacesOf(view, term, namespace), term.labelSelector))
        yield { field, what, why: selectsNothing(term.labelSelector, template) };
      else if (!hasKey(view, term.topologyKey))
        yield { field, what, why: `No node has the label ${term.topologyKey}.`, byNodeLabels: true };
    }
  }
}

function* preferenceFlaws(view: View, { spec }: PodTemplate): Iterable<Flaw> {
  const preferences = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  // Charts list one preference for each cloud's label; one that matches is enough.
  if (
    preferences.length === 0 ||
    preferences.some(({ preference }) => possibleNodes(view).some((node) => matchesNodeTerm(preference, node)))
  )
    return;
  const wanted = preferences[0]?.preference.matchExpressions?.map(formatRequirement).join(',');
  const field = ['affinity', 'nodeAffinity', 'preferredDuringSchedulingIgnoredDuringExecution', 0];
  yield {
    field,
    what: 'a node preference that no node meets',
    why: wanted ? `No node has ${wanted}.` : 'Its term matches no node.',
    byNodeLabels: Boolean(wanted),
  };
}

function* spreadFlaws(view: View, template: PodTemplate, namespace: string): Iterable<Flaw> {
  for (const [index, constraint] of (template.spec.topologySpreadConstraints ?? []).entries()) {
    const { labelSelector, topologyKey, matchLabelKeys } = constraint;
    const flaw = { field: ['topologySpreadConstraints', index], what: 'a spread constraint that spreads nothing' };
    const nodes = possibleNodes(view).filter((node) => countsNode(constraint, template.spec, node));
    const [domain, ...others] = unique(nodes.flatMap(({ metadata }) => labelValue(metadata.labels, topologyKey) ?? []));
    if (labelSelector && isEmptySelector(labelSelector) && !matchLabelKeys?.length)
      yield { ...flaw, why: 'An empty labelSelector counts no pod.' };
    else if (!selectsAnyPod(view, [namespace], labelSelector))
      yield { ...flaw, why: selectsNothing(labelSelector, template) };
    else if (nodes.length < 2 || others.length > 0 || view.count('NodePool') > 0) continue;
    else if (domain === undefined) yield { ...flaw, why: `No node has the label ${topologyKey}.`, byNodeLabels: true };
    else
      yield {
        ...flaw,
        why: `Every node that it counts has ${topologyKey}=${domain}. With a single domain there is nothing to spread over, and the rule also turns default spreading off.`,
        byNodeLabels: true,
      };
  }
}

function* workloadFlaws(stage: Stage, workload: KubeObject): Iterable<Observation> {
  const { view } = stage.world;
  const [template, subject, namespace] = [templateOf(workload), identityOf(workload), namespaceOf(workload)];
  if (!template || !(template.spec.affinity || template.spec.topologySpreadConstraints)) return;
  for (const { field, what, why, byNodeLabels } of [
    ...affinityFlaws(view, template, namespace),
    ...spreadFlaws(view, template, namespace),
    ...preferenceFlaws(view, template),
  ]) {
    if (byNodeLabels && troublesOf(stage.world, subject).length > 0) continue;
    const madeUp = byNodeLabels && stage.plan.builtInNodes !== undefined;
    yield {
      rule: 'ineffective-constraint',
      severity: madeUp ? 'note' : 'warning',
      subject,
      trial: stage.arrival,
      headline: `has ${what}`,
      field: [...templatePath(workload), 'spec', ...field],
      explain: () => (madeUp ? `${why} That is the built-in cluster; yours may differ.` : why),
    };
  }
}

const namespacesWithStrangers = memoize(
  (view: View & { all(): KubeObject[] }): Set<string> =>
    new Set(view.all().filter(isUnknownCustomResource).map(namespaceOf)),
);

function isIdle(view: View, budget: PodDisruptionBudget): boolean {
  return !selectsAnyPod(view, [namespaceOf(budget)], budget.spec.selector);
}

/** The budgets that select nothing here, but may select the pods of an operator that we do not run. */
export function budgetsOfStrangers({ world: { view } }: Stage): NotModelled[] {
  return view
    .list('PodDisruptionBudget')
    .filter((budget) => isIdle(view, budget) && namespacesWithStrangers(view).has(namespaceOf(budget)))
    .map((budget) => ({
      namespace: budget.metadata.namespace,
      object: referenceTo(budget),
      message: 'selects no pod in the input; a custom resource in its namespace may make them',
    }));
}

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
  if (isIdle(view, budget)) {
    const why = selector
      ? `No pod in ${namespaceOf(budget)} has ${formatSelector(selector) || 'any label'}.`
      : 'It has no selector, so it selects no pod.';
    if (!namespacesWithStrangers(view).has(namespaceOf(budget)))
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
  *run(stage): Iterable<Observation> {
    const written = stage
      .objects(...TEMPLATE_KINDS, 'Pod')
      .filter(
        ({ kind, metadata }) => kind === 'Deployment' || !metadata.ownerReferences?.length || kind === 'StatefulSet',
      );
    for (const workload of written) yield* workloadFlaws(stage, workload);
    for (const budget of stage.objects('PodDisruptionBudget')) yield* budgetFlaws(stage, budget);
  },
};
