import { EventEmitter, on } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { kindOf } from '../../src/kube/kinds.ts';
import { pathFor } from '../control-plane/api.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { serverVersion } from '../control-plane/install.ts';
import type { RandomCluster } from './generator/index.ts';
import { FIXTURES } from './generator/vocabulary.ts';
import type { Outcome } from './outcome.ts';
import { startWriteTrap, type TrappedWrite } from './write-trap.ts';

const PATIENCE = 120_000;
const VERBOSITY = 'schedule_one=10,preemption=2,scheduling_queue=5,eventhandlers=4';
const SCORED = /"Plugin scored node for pod" .*?pod="(.+?)" plugin="(.+?)" node="(.+?)" score=(\d+)/g;
const TOTALLED = /"Calculated node's final score for pod" .*?pod="(.+?)" node="(.+?)" score=(\d+)/g;
const ALREADY_GOING = /"Victim Pod is already deleted.*?preemptor="(.+?)".*? victim="(.+?)"/g;

function linesAbout(key: string, log: string, pattern: RegExp) {
  return [...log.matchAll(pattern)]
    .filter(([, pod]) => pod === key)
    .map((match) => match.slice(2) as [string, string, string]);
}

function placed(key: string, log: string, node: string): Outcome {
  const totals = linesAbout(key, log, TOTALLED);
  if (totals.length === 0) return { feasible: [node], best: [node], message: null, preemption: null };
  const scores: Record<string, Record<string, number>> = Object.fromEntries(totals.map(([name]) => [name, {}]));
  for (const [plugin, name, score] of linesAbout(key, log, SCORED))
    scores[name] = { ...scores[name], [plugin]: Number(score) };
  const top = Math.max(...totals.map(([, total]) => Number(total)));
  const best = totals.filter(([, total]) => Number(total) === top).map(([name]) => name);
  return { feasible: Object.keys(scores).sort(), scores, best: best.sort(), message: null, preemption: null };
}

/** A real API server and kube-scheduler, asked about one pod after another. */
export class Judge {
  private readonly writes = new EventEmitter();
  private trap!: Awaited<ReturnType<typeof startWriteTrap>>;
  private collections = new Set<string>();

  private constructor(readonly plane: ControlPlane) {}

  static async start() {
    // Without this plugin's finalizers, claims and volumes go as soon as they are deleted.
    const apiServerFlags = ['--disable-admission-plugins=StorageObjectInUseProtection'];
    const judge = new Judge(await ControlPlane.start({ apiServerFlags }));
    judge.trap = await startWriteTrap(judge.plane, (write) => judge.writes.emit('write', write));
    for (const fixture of FIXTURES) await judge.plane.api.create(fixture);
    return judge;
  }

  async stop() {
    await this.plane.stop();
    this.trap.close();
  }

  /** Replaces the cluster, with the probes held at a gate, and starts a new scheduler. Returns the objects as stored. */
  async load({ objects, probes, configuration }: RandomCluster) {
    const { plane } = this;
    await plane.stopComponent('kube-scheduler');
    await Promise.all([...this.collections].map((path) => plane.api.call('DELETE', path, { gracePeriodSeconds: 0 })));
    this.collections.clear();
    const held = await Promise.all(
      probes.map((probe) => this.store({ ...probe, spec: { ...probe.spec, schedulingGates: [{ name: 'turn' }] } })),
    );
    const withOwnerUids = (object: any) => {
      const ownerReferences = object.metadata.ownerReferences?.map((owner: any) => ({
        uid: held.find(({ metadata }) => metadata.name === owner.name)?.metadata.uid,
        ...owner,
      }));
      return { ...object, metadata: { ...object.metadata, ownerReferences } };
    };
    const stored = await Promise.all(objects.map((object) => this.store(withOwnerUids(object))));
    await this.startScheduler(configuration);
    return [...FIXTURES, ...stored, ...(configuration ? [configuration] : [])];
  }

  /** Lets one probe through its gate, and reports the scheduler's first cycle for it. */
  async ask(probe: any): Promise<Outcome> {
    const { namespace, name } = probe.metadata;
    const writes = on(this.writes, 'write', { signal: AbortSignal.timeout(PATIENCE) }) as AsyncIterable<[TrappedWrite]>;
    await this.plane.api.patch(probe, { spec: { schedulingGates: null } });
    const victims: string[] = [];
    let node: string | undefined;
    for await (const [{ method, path, body }] of writes) {
      if (method === 'DELETE') victims.push(path.replace(/.*namespaces\/(.+)\/pods/, '$1'));
      if (path.endsWith(`/${name}/binding`)) node = body.target.name;
      if (!path.endsWith(`/${name}/status`) || !body.status.conditions) continue;
      const log = this.log();
      if (node) return placed(`${namespace}/${name}`, log, node);
      victims.push(...linesAbout(`${namespace}/${name}`, log, ALREADY_GOING).map(([victim]) => victim));
      const nominated = body.status.nominatedNodeName ?? probe.status?.nominatedNodeName;
      const preemption = victims.length > 0 ? { node: nominated, victims: victims.sort() } : null;
      return { feasible: [], best: [], message: body.status.conditions[0].message, preemption };
    }
    throw new Error(`kube-scheduler gave no verdict on ${name}`);
  }

  log() {
    return readFileSync(this.plane.logFile('kube-scheduler'), 'utf8');
  }

  async dismiss(probe: any) {
    await this.plane.api.delete(probe, 0);
  }

  /** Creates the object with its status, and starts its deletion if it has a deletionTimestamp. */
  async store(object: any) {
    const { api } = this.plane;
    const { deletionTimestamp, ...metadata } = object.metadata;
    this.collections.add(pathFor(kindOf(object), metadata.namespace));
    let stored = await api.create({ ...object, metadata });
    if (object.status && object.kind !== 'Node') stored = await api.patch(object, { status: object.status }, 'status');
    return deletionTimestamp && !/Succeeded|Failed/.test(object.status.phase) ? api.delete(object, 3600) : stored;
  }

  private async startScheduler(configuration: any = { profiles: [{}] }) {
    const { plane } = this;
    // These two run after the decision, and would wait for a volume controller or keep the devices.
    const off = { disabled: [{ name: 'VolumeBinding' }, { name: 'DynamicResources' }] };
    const file = join(plane.folder, 'scheduler.json');
    const json = 'application/json';
    const settings = {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: {
        kubeconfig: plane.writeKubeconfig({}, this.trap.url),
        contentType: json,
        qps: 5000,
        burst: 5000,
      },
      leaderElection: { leaderElect: false },
      percentageOfNodesToScore: 100,
      podInitialBackoffSeconds: 600,
      podMaxBackoffSeconds: 600,
      profiles: configuration.profiles.map((profile: any) => ({
        ...profile,
        plugins: { ...profile.plugins, reserve: off, preBind: off },
      })),
    };
    writeFileSync(file, JSON.stringify(settings));
    rmSync(plane.logFile('kube-scheduler'), { force: true });
    // Preempting in step changes no decision, and puts the victims' deletions before the pod's status.
    const gates = serverVersion.startsWith('1.31.') ? [] : ['--feature-gates=SchedulerAsyncPreemption=false'];
    await plane.startScheduler([`--config=${file}`, `--vmodule=${VERBOSITY}`, ...gates]);
  }
}
