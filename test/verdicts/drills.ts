import { isDeepStrictEqual } from 'node:util';
import { findCondition } from '../../src/kube/objects.ts';
import { isDaemonPod } from '../../src/kube/pods.ts';
import { pathOf } from '../control-plane/api.ts';
import { type Disturbed, type Placement, placementOf, restore } from './placement.ts';
import { isServing, type Site } from './site.ts';

const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

export interface Fault {
  rule: string;
  workload: string;
  drill: string;
  why: string;
}

export interface Play {
  placement: Placement;
  drills: string[];
  faults: Fault[];
}

type Seen = Omit<Fault, 'drill'>;

function pendingOf(site: Site, workload: string) {
  return site.podsOf(workload).filter(({ spec }) => !spec.nodeName);
}

/** The scheduler's words, which also count the nodes of the other cases. */
function whyPending(site: Site, workload: string) {
  const [pod] = pendingOf(site, workload);
  return (pod && findCondition(pod, 'PodScheduled')?.message) ?? 'its controller could not make a pod';
}

/** Whether all its pods serve. A DaemonSet has no replica count, so it is whole when none of its pods waits. */
function isWhole(site: Site, workload: string) {
  const pods = site.podsOf(workload);
  return pods.every(isServing) && pods.length === (site.workloads.get(workload).spec.replicas ?? pods.length);
}

function areAllWhole(site: Site) {
  return [...site.workloads.keys()].every((workload) => isWhole(site, workload));
}

function outages(site: Site, rule: string, rolled?: string): Seen[] {
  return [...site.wentDown]
    .filter((workload) => workload === rolled || !workload.startsWith('daemonset/'))
    .map((workload) => ({ rule, workload, why: 'no pod was Ready' }));
}

/** As kubectl: cordon, ask for every eviction at once, and ask again for those that were answered with 429. */
async function drain(site: Site, node: string): Promise<Seen[]> {
  const tenants = [...site.pods.values()].filter((pod) => site.nodeOf(pod) === node && !isDaemonPod(pod));
  const pendingBefore = new Map(
    tenants.map((pod) => site.workloadOf(pod)).map((name) => [name, pendingOf(site, name).length]),
  );
  const refusals = new Map<any, any>();
  const remaining = () => tenants.filter(({ metadata }) => site.pods.has(metadata.uid));
  const evict = async (pod: any) => {
    const { name, namespace, uid } = pod.metadata;
    const eviction = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name, namespace },
      deleteOptions: { preconditions: { uid } },
    };
    await site.api.call('POST', `${pathOf(pod)}/eviction`, eviction).catch((error) => refusals.set(pod, error));
  };
  const evictAll = () =>
    Promise.all(
      remaining()
        .filter((pod) => refusals.get(pod)?.code !== 500)
        .map(evict),
    );
  await site.recountBudgets();
  await site.cordon([node], true);
  await evictAll();
  await site.rest(() => remaining().length === 0 && areAllWhole(site), evictAll);
  return [
    ...remaining().map((pod) => ({
      rule: 'drain-blocked',
      workload: site.workloadOf(pod),
      why: refusals.get(pod).message,
    })),
    ...outages(site, 'drain-outage'),
    ...[...pendingBefore]
      .filter(([workload, count]) => pendingOf(site, workload).length > count)
      .map(([workload]) => ({ rule: 'drain-stranded', workload, why: whyPending(site, workload) })),
  ];
}

async function restart(site: Site, workload: string): Promise<Seen[]> {
  const count = site.podsOf(workload).length;
  const annotations = { [RESTARTED_AT]: new Date().toISOString() };
  await site.api.patch(site.isolated(site.workloads.get(workload)), {
    spec: { template: { metadata: { annotations } } },
  });
  const isRolled = () => {
    const pods = site.podsOf(workload);
    return pods.length === count && pods.every((pod) => isServing(pod) && pod.metadata.annotations?.[RESTARTED_AT]);
  };
  await site.rest(() => isRolled() && areAllWhole(site));
  const stuck = isRolled() ? [] : [{ rule: 'rollout-stuck', workload, why: whyPending(site, workload) }];
  return [...stuck, ...outages(site, 'rollout-outage', workload)];
}

/** Lets what was just applied come to rest, and tells which workloads lack a pod. */
export async function deployed(site: Site): Promise<Fault[]> {
  await site.rest(() => false);
  return [...site.workloads.keys()]
    .filter((workload) => !isWhole(site, workload))
    .map((workload) => ({ rule: 'unschedulable', workload, drill: 'deploy', why: whyPending(site, workload) }));
}

/** Drains each occupied node and restarts each whole workload, always from the placement that the site has now. */
export async function playDrills(site: Site, deployFaults: Fault[], isRestorable = true): Promise<Play> {
  const play = { placement: placementOf(site), drills: ['deploy'], faults: [...deployFaults] };
  if (!isRestorable) return play;
  const occupied = site.nodes.filter((node) =>
    [...site.pods.values()].some((pod) => site.nodeOf(pod) === node && !isDaemonPod(pod)),
  );
  const whole = [...site.workloads.keys()].filter(
    (workload) => isWhole(site, workload) && site.podsOf(workload).length > 0,
  );
  const record = async (drill: string, run: () => Promise<Seen[]>, disturbed: Disturbed) => {
    site.wentDown.clear();
    const seen = await run();
    play.drills.push(drill);
    play.faults.push(...seen.map((fault) => ({ ...fault, drill })));
    await restore(site, play.placement, disturbed);
    await site.rest(() => isDeepStrictEqual(placementOf(site), play.placement));
    if (!isDeepStrictEqual(placementOf(site), play.placement))
      throw new Error(`the placement did not stay after ${drill}`);
  };
  for (const node of occupied) await record(`drain ${node}`, () => drain(site, node), { drained: node });
  for (const workload of whole)
    await record(`restart ${workload}`, () => restart(site, workload), { rolled: workload });
  return play;
}
