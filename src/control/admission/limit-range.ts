import { namespaceOf } from '../../kube/objects.ts';
import { mapItems } from '../../kube/rewrite.ts';
import type { Container, LimitRange, LimitRangeItem, Pod, PodSpec, ResourceList } from '../../kube/types/index.ts';
import type { View } from '../view.ts';
import { withContainers } from './pod-defaults.ts';
import { canonical, printed, type Written, written } from './quantities.ts';
import { aggregate, type Mutation, memoizeWith } from './step.ts';
import { allContainers, listOf, podTotals, type Side } from './totals.ts';

function filled(own: ResourceList | undefined, defaults: ResourceList): ResourceList | undefined {
  return Object.keys(defaults).some((name) => own?.[name] === undefined) ? { ...defaults, ...own } : own;
}

const withRangeDefaults = memoizeWith((containers: Container[], range: LimitRange): Container[] => {
  const defaults: Record<Side, ResourceList> = { requests: {}, limits: {} };
  for (const item of range.spec.limits ?? []) {
    if (item.type !== 'Container') continue;
    // The API server completes a LimitRange in this way when it stores one.
    Object.assign(defaults.limits, item.max, item.default);
    Object.assign(defaults.requests, item.min, item.max, item.default, item.defaultRequest);
  }
  return mapItems(containers, (container) => {
    const { resources } = container;
    const limits = filled(resources?.limits, defaults.limits);
    const requests = filled(resources?.requests, defaults.requests);
    if (limits === resources?.limits && requests === resources?.requests) return container;
    return { ...container, resources: { ...resources, ...(limits && { limits }), ...(requests && { requests }) } };
  });
});

export const withLimitRangeDefaults: Mutation = (spec, view, namespace): PodSpec => {
  let result = spec;
  for (const range of view.list('LimitRange', namespace)) {
    result = withContainers(result, (containers) => withRangeDefaults(containers, range));
  }
  return result;
};

/** The request and the limit that a container, or a whole pod, has for one resource. */
type Figures = (resource: string) => { request?: Written; limit?: Written };

function belowMinimum(bound: Written, { request, limit }: ReturnType<Figures>): string | undefined {
  if (!request) return '.  No request is specified';
  if (request.milli < bound.milli) return `, but request is ${canonical(request)}`;
  return limit && limit.milli < bound.milli ? `, but limit is ${canonical(limit)}` : undefined;
}

function aboveMaximum(bound: Written, { request, limit }: ReturnType<Figures>): string | undefined {
  if (!limit) return '.  No limit is specified';
  if (limit.milli > bound.milli) return `, but limit is ${canonical(limit)}`;
  return request && request.milli > bound.milli ? `, but request is ${canonical(request)}` : undefined;
}

function aboveRatio(bound: Written, { request, limit }: ReturnType<Figures>): string | undefined {
  if (!request?.milli) return ', but no request is specified or request is 0';
  if (!limit?.milli) return ', but no limit is specified or limit is 0';
  const ratio = limit.milli / request.milli;
  return ratio * 1000 > bound.milli ? `, but provided ratio is ${ratio.toFixed(6)}` : undefined;
}

const BOUNDS = [
  { field: 'min', check: belowMinimum, subject: (name: string): string => `minimum ${name} usage` },
  { field: 'max', check: aboveMaximum, subject: (name: string): string => `maximum ${name} usage` },
  {
    field: 'maxLimitRequestRatio',
    check: aboveRatio,
    subject: (name: string): string => `${name} max limit to request ratio`,
  },
] as const;

function violations(item: LimitRangeItem, figures: Figures): string[] {
  return BOUNDS.flatMap(({ field, check, subject }) =>
    Object.entries(item[field] ?? {}).flatMap(([name, bound]) => {
      const fault = check(written(bound), figures(name));
      return fault === undefined ? [] : `${subject(name)} per ${item.type} is ${printed(bound)}${fault}`;
    }),
  );
}

function containerFigures(container: Container): Figures {
  const figure = (side: Side, name: string): Written | undefined => {
    const quantity = listOf(container, side)?.[name];
    return quantity === undefined ? undefined : written(quantity);
  };
  return (name) => ({ request: figure('requests', name), limit: figure('limits', name) });
}

function itemViolations(item: LimitRangeItem, spec: PodSpec): string[] {
  if (item.type === 'Container') return allContainers(spec).flatMap((each) => violations(item, containerFigures(each)));
  if (item.type !== 'Pod') return [];
  const requests = podTotals(spec, 'requests');
  const limits = podTotals(spec, 'limits');
  return violations(item, (name) => ({ request: requests.get(name), limit: limits.get(name) }));
}

export function limitRangeViolation(pod: Pod, view: View): string | undefined {
  for (const range of view.list('LimitRange', namespaceOf(pod))) {
    const reason = aggregate((range.spec.limits ?? []).flatMap((item) => itemViolations(item, pod.spec)));
    if (reason) return reason;
  }
  return undefined;
}
