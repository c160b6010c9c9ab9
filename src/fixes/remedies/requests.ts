import { groupBy, minBy, sumOf } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { allPodsOf, troublesOf } from '../../drills/observing/trouble.ts';
import { isActive } from '../../kube/pods.ts';
import { amountOf } from '../../kube/quantity.ts';
import type { Pod } from '../../kube/types/index.ts';
import { dominantInit, lowerRequest, totalOf } from '../../scheduler/near-misses/lower-request.ts';
import { addAdmissionPolicy } from '../policy.ts';
import { lastingTaints, poolLabel, possibleNodes, tolerationOf } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** A cut of more than this share is no longer a trim. */
const MODEST_CUT = 0.25;

/** How much less each pod must ask for: to fit the node that lacks least, and for all that are stuck to share the room of those that run. */
function cutsOf(symptom: Symptom, pod: Pod): { resource: string; cut: number }[] {
  const { world, observation } = symptom;
  const lacking = symptom.refusals.filter(({ obstacles }) => obstacles.every(({ resource }) => resource));
  const nearest = minBy(lacking, ({ obstacles }) =>
    sumOf(obstacles, ({ resource = '', missing = 0 }) => missing / totalOf(pod.spec, resource)),
  );
  const stuck = troublesOf(world, observation.subject).length;
  const placed = allPodsOf(world, observation.subject).filter((other) => isActive(other) && other.spec.nodeName);
  const more = Math.ceil(stuck / Math.max(1, lacking.length));
  return (nearest?.obstacles ?? []).flatMap(({ resource = '', missing = 0 }) => {
    const requested = totalOf(pod.spec, resource);
    // Pods of an earlier template that asks for another amount have no room of this size to share.
    const alike = placed.filter(({ spec }) => totalOf(spec, resource) === requested);
    const perNode = Math.max(
      0,
      ...[...groupBy(alike, ({ spec }) => spec.nodeName).values()].map(({ length }) => length),
    );
    const room = requested - missing + perNode * requested;
    return /^(cpu|memory|ephemeral-storage)$/.test(resource)
      ? { resource, cut: requested - Math.floor(room / (perNode + more)) }
      : [];
  });
}

export function* smallerRequests(symptom: Symptom): Iterable<Proposal> {
  const { trouble } = symptom;
  if (trouble?.kind !== 'no-room' || !symptom.is('unschedulable', 'rollout-stuck')) return;
  for (const { resource, cut } of cutsOf(symptom, trouble.pod)) {
    const lowered = cut > 0 ? lowerRequest(symptom.spec, resource, cut) : undefined;
    if (!lowered) continue;
    const isModest = resource === 'cpu' && cut <= MODEST_CUT * totalOf(trouble.pod.spec, resource);
    yield {
      title: lowered.title,
      price: isModest ? PRICE.drastic : PRICE.sacrifice,
      edits: symptom.setSpec(lowered.spec),
      tradeOff: `No drill can tell whether that is enough ${resource === 'cpu' ? 'CPU' : resource}.`,
      setting: `${resource} request`,
    };
  }
}

/** Runs an init container that fits none of the pod's nodes on a pool where it does. */
export function* stageInit(symptom: Symptom): Iterable<Proposal> {
  const resource = symptom.obstacles('NodeResourcesFit')[0]?.resource;
  const spec = symptom.trouble?.pod?.spec;
  const heavy = spec && resource !== undefined ? dominantInit(spec, resource) : undefined;
  if (!spec || !heavy || resource === undefined) return;
  const nodes = possibleNodes(symptom);
  const pool = nodes.filter(
    ({ status }) => amountOf(resource, status?.allocatable?.[resource] ?? 0) >= totalOf(spec, resource),
  );
  const [sample, label] = [pool[0], poolLabel(pool, nodes)];
  if (!sample || !label) return;
  const inits = spec.initContainers ?? [];
  const containers = inits.slice(0, inits.indexOf(heavy) + 1).map(({ name }) => name);
  const tolerations = lastingTaints(sample).map(tolerationOf);
  yield {
    title: `run ${listed(containers)} on the nodes with ${label.join('=')}, with a stageInit policy`,
    price: PRICE.outlay,
    ...addAdmissionPolicy(symptom, 'stageInit', {
      containers,
      nodeSelector: { [label[0]]: label[1] },
      tolerations: tolerations.length > 0 ? tolerations : undefined,
    }),
    tradeOff: 'Only what it writes to a persistent volume reaches the main pod.',
  };
}
