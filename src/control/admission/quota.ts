import { compareText } from '../../collections/lists.ts';
import { namespaceOf } from '../../kube/objects.ts';
import { isFinished } from '../../kube/pods.ts';
import { memoizeByResources } from '../../kube/requests.ts';
import { parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Pod, PodSpec, ResourceQuota } from '../../kube/types/index.ts';
import type { View } from '../view.ts';
import type { Objection } from '../writes.ts';
import { canonical, plus, type Written, written, ZERO } from './quantities.ts';
import { quotaCovers } from './quota-scopes.ts';
import { allContainers, listOf, podTotals, type Side } from './totals.ts';

export type Usage = ReadonlyMap<string, Written>;

const ONE = written(1);
const COMPUTE = ['cpu', 'memory', 'ephemeral-storage'];
/** A finished pod is still an object. */
const FINISHED: Usage = new Map([['count/pods', ONE]]);
/** A quota on one of these makes every container state it. */
const MANDATORY = /^(?:(requests|limits)\.)?(cpu|memory)$/;

function measure(spec: PodSpec): Usage {
  const usage = new Map([...FINISHED, ['pods', ONE]]);
  const requests = podTotals(spec, 'requests');
  const limits = podTotals(spec, 'limits');
  for (const [name, quantity] of Object.entries(spec.overhead ?? {})) {
    requests.set(name, plus(requests.get(name) ?? ZERO, written(quantity)));
    const limit = limits.get(name);
    if (limit?.milli) limits.set(name, plus(limit, written(quantity)));
  }
  for (const [name, amount] of requests) {
    usage.set(`requests.${name}`, amount);
    if (COMPUTE.includes(name) || name.startsWith('hugepages-')) usage.set(name, amount);
  }
  for (const [name, amount] of limits) if (COMPUTE.includes(name)) usage.set(`limits.${name}`, amount);
  return usage;
}

const measured = memoizeByResources(measure);

function isOverdue({ metadata }: Pod, now: number | undefined): boolean {
  const deadline = parseTimestamp(metadata.deletionTimestamp);
  return (
    now !== undefined && deadline !== undefined && now > deadline + (metadata.deletionGracePeriodSeconds ?? 0) * SECOND
  );
}

function usageOf(pod: Pod, now?: number): Usage {
  return isFinished(pod) || isOverdue(pod, now) ? FINISHED : measured(pod.spec);
}

function unstated(quota: ResourceQuota, spec: PodSpec): Objection | undefined {
  if (spec.resources?.requests || spec.resources?.limits) return undefined;
  const faults = Object.keys(quota.spec.hard ?? {})
    .sort()
    .flatMap((name) => {
      const [, prefix, resource] = MANDATORY.exec(name) ?? [];
      if (!resource) return [];
      const side: Side = prefix === 'limits' ? prefix : 'requests';
      const silent = allContainers(spec).filter((container) => listOf(container, side)?.[resource] === undefined);
      const text = `${name} for: ${silent.map((container) => container.name).sort()}`;
      return silent.length > 0 ? { side, resource, text } : [];
    });
  if (faults.length === 0) return undefined;
  return {
    reason: `failed quota: ${quota.metadata.name}: must specify ${faults.map(({ text }) => text).join('; ')}`,
    cause: { kind: 'unstated-resources', unstated: faults },
  };
}

/** By what the quota would be passed if this were added to these, if it would be. */
export function excessOf(quota: ResourceQuota, added: Usage, usages: readonly Usage[]): Objection | undefined {
  const over = Object.entries(quota.spec.hard ?? {})
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([name, hard]) => {
      const requested = added.get(name);
      if (!requested?.milli) return [];
      const used = usages.reduce((sum, usage) => plus(sum, usage.get(name) ?? ZERO), ZERO);
      const limited = written(hard);
      return used.milli + requested.milli > limited.milli ? { name, requested, used, limited } : [];
    });
  if (over.length === 0) return undefined;
  const columns = (['requested', 'used', 'limited'] as const).map(
    (column) => `${column}: ${over.map((row) => `${row.name}=${canonical(row[column])}`)}`,
  );
  const excess = over.map(({ name, requested, used }) => ({
    name,
    requested: canonical(requested),
    used: canonical(used),
  }));
  return {
    reason: `exceeded quota: ${quota.metadata.name}, ${columns.join(', ')}`,
    cause: { kind: 'exceeded-quota', quota: quota.metadata.name, excess },
  };
}

/** Usage is counted from the pods in the view, as the quota controller would, and not read from the quota's status. */
export function quotaViolation(pod: Pod, view: View, now: number | undefined): Objection | undefined {
  if (view.count('ResourceQuota') === 0) return undefined;
  const namespace = namespaceOf(pod);
  const quotas = view.list('ResourceQuota', namespace).filter((quota) => quotaCovers(quota, pod.spec));
  if (quotas.length === 0) return undefined;
  const others = view.list('Pod', namespace).filter(({ metadata }) => metadata.name !== pod.metadata.name);
  return [
    ...quotas.map((quota) => unstated(quota, pod.spec)),
    ...quotas.map((quota) =>
      excessOf(
        quota,
        usageOf(pod),
        others.filter(({ spec }) => quotaCovers(quota, spec)).map((other) => usageOf(other, now)),
      ),
    ),
  ].find(Boolean);
}
