import { setTimeout as sleep } from 'node:timers/promises';
import { controllerOf } from '../../src/kube/objects.ts';
import { isFinished } from '../../src/kube/pods.ts';
import { MINUTE, nextTick, SECOND } from '../../src/kube/time.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { detach } from '../control-plane/mirror.ts';
import { behaviourOf } from '../control-plane/pod-worker.ts';
import { eventually } from '../control-plane/processes.ts';
import { startStandIns } from '../control-plane/stand-ins.ts';
import { flagsFor, withNodes } from './setting.ts';
import { duration, kubectlApply, type Stage } from './stage.ts';
import { perform } from './steps.ts';
import { Tally } from './tally.ts';

const REPORTED = ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'Pod'];
const STARTS_AT_ZERO = [...REPORTED, 'CronJob', 'HorizontalPodAutoscaler'];
const SNAPSHOT_KINDS = 'nodes,pods,deployments,replicasets,statefulsets,daemonsets,controllerrevisions,jobs,pdb';

export interface PlayOptions {
  /** When to keep the output of `kubectl get -o json`. */
  snapshotAt?: string;
}

export type Play = Awaited<ReturnType<typeof playOnControlPlane>>;

/** Plays the Scenario among `objects` in real time on a fresh control plane; answers as `simulate -o json` does. */
export async function playOnControlPlane(objects: any[], options: PlayOptions = {}) {
  const { spec } = objects.find(({ kind }) => kind === 'Scenario');
  if (!spec.until) throw new Error('A real cluster never says that it has come to rest: give the Scenario an "until"');
  const rest = withNodes(objects.filter(({ kind }) => kind !== 'Scenario'));
  const plane = await ControlPlane.start(flagsFor(spec.cluster));
  const [tally, end] = [new Tally(), new AbortController()];
  let stage: Stage | undefined;
  try {
    const metrics = objects.some(({ kind }) => kind === 'HorizontalPodAutoscaler');
    const onChange = () => stage && tally.sample(stage.standIns);
    const standIns = await startStandIns(plane, { pods: spec.pods, metrics, onChange });
    stage = { plane, standIns, signal: end.signal, bootTime: duration(spec.cluster?.nodeBootTime ?? '2m') };
    const workloads = rest.filter(({ kind, spec }) => STARTS_AT_ZERO.includes(kind) && !spec.nodeName);
    await prepare(
      rest.filter((object) => !workloads.includes(object)),
      spec.pods ?? [],
      stage,
    );
    return await run(workloads, spec, stage, tally, options);
  } finally {
    end.abort();
    stage?.standIns.stop();
    await plane.stop();
  }
}

/** Puts in place what exists before time 0, and waits until the controllers have taken it in. */
async function prepare(objects: any[], behaviours: object[], { plane, standIns }: Stage) {
  const ofKind = (wanted: string) => objects.filter(({ kind }) => kind === wanted);
  await kubectlApply(plane, ofKind('Namespace'));
  for (const { metadata } of ofKind('Namespace'))
    await eventually('an account', () =>
      plane.api.call('GET', `/api/v1/namespaces/${metadata.name}/serviceaccounts/default`),
    );
  await kubectlApply(
    plane,
    objects.filter(({ kind }) => kind !== 'Namespace' && kind !== 'Pod'),
  );
  const all = (kind: string, holds: (object: any) => unknown) =>
    eventually(`every ${kind}`, async () => (await plane.api.list(kind)).every(holds));
  await all('Node', ({ spec }) => !spec.taints?.some(({ key }: any) => key === 'node.kubernetes.io/not-ready'));
  await all('ResourceQuota', ({ status }) => status.used);
  await all('PersistentVolumeClaim', ({ spec, status }) => !spec.volumeName || status.phase === 'Bound');
  await kubectlApply(plane, ofKind('Pod'));
  const settled = (pod: any) =>
    isFinished(pod) || standIns.servingPods().includes(pod) || !Number.isFinite(behaviourOf(pod, behaviours).startup);
  await eventually('the bound pods', () => standIns.pods().filter(settled).length >= ofKind('Pod').length);
}

/** As `kubectl apply` makes it, so that a later one can take fields out; but without waiting for kubectl to start. */
function asApplied(object: any) {
  const lastApplied = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(object) };
  return {
    ...object,
    metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...lastApplied } },
  };
}

async function listWorkloads({ api }: ControlPlane) {
  const lists = await Promise.all(REPORTED.map((kind) => api.list(kind)));
  return lists.flat().filter((object) => object.kind !== 'Pod' || !controllerOf(object));
}

/** Every time that a step is taken before `until`, in order. */
function occurrences(steps: any[], until: number) {
  const times = ({ at, every, count = every ? Number.POSITIVE_INFINITY : 1 }: any) => {
    const [first, period] = [duration(at), every ? duration(every) : until];
    const length = Math.min(count, Math.floor((until - first) / period) + 1);
    return Array.from({ length }, (_, turn) => first + turn * period);
  };
  return steps
    .flatMap((step, index) => times(step).map((at, repeat) => ({ at, repeat, step, index })))
    .sort((a, b) => a.at - b.at);
}

async function run(workloads: any[], spec: any, stage: Stage, tally: Tally, { snapshotAt }: PlayOptions) {
  const { plane, standIns } = stage;
  // Schedules go by the wall clock, and a simulation starts on the minute.
  const start = nextTick(Date.now(), workloads.some(({ kind }) => kind === 'CronJob') ? MINUTE : SECOND);
  const reach = (time: number) => sleep(Math.max(0, start + time - Date.now()));
  await reach(1);
  for (const workload of workloads) await plane.api.create(asApplied(workload));
  const snapshot =
    snapshotAt && reach(duration(snapshotAt)).then(() => plane.kubectl(['get', SNAPSHOT_KINDS, '-A', '-o', 'json']));
  const { steps = [] } = spec;
  const unfinished: number[] = steps.map(() => 0);
  for (const [turn, { at, repeat, step, index }] of occurrences(steps, duration(spec.until)).entries()) {
    await reach(at);
    if (turn === 0) tally.watch(await listWorkloads(plane), standIns);
    const aftermath = await perform(step, repeat, stage);
    if (!aftermath) continue;
    unfinished[index]++;
    detach(aftermath.finished.then((well) => well && unfinished[index]--));
  }
  await reach(duration(spec.until));
  const final = await listWorkloads(plane);
  tally.sample(standIns);
  return {
    workloads: final.map((workload) => tally.summarise(workload, standIns)),
    steps: unfinished.map((count) => ({ outcome: count > 0 ? 'blocked' : 'done' })),
    pods: standIns.pods(),
    start,
    trace: tally.trace.map(({ time, line }) => `${((time - start) / SECOND).toFixed(1).padStart(7)} ${line}`),
    snapshot: snapshot ? JSON.parse((await snapshot).stdout) : undefined,
  };
}
