import { setTimeout as sleep } from 'node:timers/promises';
import { isDeleting } from '../../src/kube/objects.ts';
import { pathFor, pathOf } from '../control-plane/api.ts';
import { eventually } from '../control-plane/processes.ts';
import { isServing, type Site, unlessOvertaken } from './site.ts';

/** For each workload, its pods' nodes: `n1`, or for a StatefulSet `db-0@n1`. */
export type Placement = Record<string, string[]>;

/** The node or the workload that a drill was about. */
export interface Disturbed {
  drained?: string;
  rolled?: string;
}

function placeOf(site: Site, pod: any, node = site.nodeOf(pod)) {
  return site.workloadOf(pod).startsWith('statefulset/') ? `${pod.metadata.name}@${node}` : (node as string);
}

export function placementOf(site: Site): Placement {
  const placesOf = (workload: string) =>
    site
      .podsOf(workload)
      .filter(isServing)
      .map((pod) => placeOf(site, pod))
      .sort();
  return Object.fromEntries([...site.workloads.keys()].map((workload) => [workload, placesOf(workload)]));
}

/** Takes the next steps towards the wanted places, and tells whether every pod serves in its own. */
async function approach(site: Site, workload: string, wanted: string[]) {
  const open = [...wanted];
  const take = (index: number) => (index < 0 ? undefined : open.splice(index, 1)[0]);
  const pods = site.podsOf(workload).filter((pod) => !isDeleting(pod));
  const misplaced = pods.filter((pod) => pod.spec.nodeName && !take(open.indexOf(placeOf(site, pod))));
  for (const pod of misplaced) {
    const options = { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } };
    await site.api.call('DELETE', pathOf(pod), options).catch(unlessOvertaken);
  }
  const isThere = misplaced.length + open.length === 0 && pods.every((pod) => !pod.spec.nodeName || isServing(pod));
  // A DaemonSet's pods do not ask for an open node, and find their nodes by themselves.
  for (const pod of workload.startsWith('daemonset/') ? [] : pods.filter(({ spec }) => !spec.nodeName)) {
    const place = take(open.findIndex((each) => each.startsWith(placeOf(site, pod, ''))));
    if (!place) continue;
    const { name, uid } = pod.metadata;
    const target = { name: site.realNode(place.replace(/.*@/, '')) };
    const binding = { apiVersion: 'v1', kind: 'Binding', metadata: { name, uid }, target };
    await site.api.call('POST', `${pathOf(pod)}/binding`, binding).catch(unlessOvertaken);
  }
  return isThere;
}

/** Deletes a workload with all its pods and revisions, and makes it again. */
async function remake(site: Site, workload: string) {
  const object = site.workloads.get(workload);
  await site.api.delete(site.isolated(object));
  const selected = `?labelSelector=app%3D${object.metadata.name}`;
  await eventually(`the pods of ${workload} to go`, async () => {
    const removed = [];
    for (const kind of ['ReplicaSet', 'ControllerRevision', 'Pod'])
      removed.push(
        ...(await site.api.call('DELETE', pathFor(kind, site.namespace) + selected, { gracePeriodSeconds: 0 })).items,
      );
    return removed.length === 0 && site.podsOf(workload).length === 0;
  });
  await site.apply(object);
}

/**
 * Puts every pod back where it was, so that each drill starts from the same cluster. The nodes are closed
 * to the scheduler meanwhile, and the pods are bound by hand.
 */
export async function restore(site: Site, placement: Placement, { drained, rolled }: Disturbed) {
  await site.setOpen(false);
  if (drained) await site.cordon([drained], false);
  if (rolled) await remake(site, rolled);
  const isBack = async () => {
    const results = [];
    for (const [workload, places] of Object.entries(placement)) results.push(await approach(site, workload, places));
    await sleep(200);
    return results.every(Boolean);
  };
  await eventually(`the placement in ${site.namespace}`, isBack, 120_000);
  await site.setOpen(true);
}
