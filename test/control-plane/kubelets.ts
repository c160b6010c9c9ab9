import { setTimeout as sleep } from 'node:timers/promises';
import { isDeleting } from '../../src/kube/objects.ts';
import { isFinished, isReady } from '../../src/kube/pods.ts';
import { SECOND } from '../../src/kube/time.ts';
import type { Api } from './api.ts';
import { refusal } from './kubelet-admission.ts';
import { detach, mirror, persist, timestamp } from './mirror.ts';
import { behaviourOf, type PodBehaviour, PodWorker } from './pod-worker.ts';
import type { Storage } from './storage.ts';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const HEARTBEAT = 10 * SECOND;
const CONTROLLER_ATTACHES = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };

interface Machine {
  node: any;
  power: AbortController;
  tasks: Map<string, { worker: PodWorker; stop: AbortController; role: 'run' | 'refuse' | 'terminate' }>;
  volumesInUse: string;
}

/** A stand-in kubelet for every Node. No container runs: they report what a Scenario's `spec.pods` says. */
export class Kubelets {
  readonly pods: Map<string, any>;
  private readonly machines = new Map<string, Machine>();

  constructor(
    private readonly api: Api,
    private readonly storage: Storage,
    private readonly behaviours: PodBehaviour[],
    signal: AbortSignal,
    private readonly onChange = () => {},
  ) {
    mirror(api, 'Node', signal, (node, gone) => this.syncNode(node, gone));
    this.pods = mirror(api, 'Pod', signal, (pod) => {
      this.syncPod(pod);
      onChange();
    });
    signal.addEventListener('abort', () => {
      for (const machine of this.machines.values()) this.powerOff(machine);
    });
  }

  /** Ready, not being deleted, and on a machine that is alive. */
  isServing(pod: any) {
    const task = this.machines.get(pod.spec.nodeName)?.tasks.get(pod.metadata.uid);
    return Boolean(task?.worker.ready) && isReady(pod) && !isDeleting(pod);
  }

  fail(name: string) {
    this.powerOff(this.machine(name));
    this.onChange();
  }

  recover(name: string) {
    const { node, power } = this.machine(name);
    if (power.signal.aborted) this.boot(node, true);
  }

  private machine(name: string) {
    const machine = this.machines.get(name);
    if (!machine) throw new Error(`There is no node ${name}`);
    return machine;
  }

  private powerOff({ power, tasks }: Machine) {
    power.abort();
    for (const { stop } of tasks.values()) stop.abort();
    tasks.clear();
  }

  private syncNode(node: any, gone: boolean) {
    const { name } = node.metadata;
    const machine = this.machines.get(name);
    if (!machine) return gone ? undefined : this.boot(node, false);
    machine.node = node;
    if (!gone) return;
    this.fail(name);
    this.machines.delete(name);
  }

  private boot(node: any, reboot: boolean) {
    const machine = { node, power: new AbortController(), tasks: new Map(), volumesInUse: 'unreported' };
    this.machines.set(node.metadata.name, machine);
    detach(this.beat(machine));
    for (const pod of this.pods.values()) if (pod.spec.nodeName === node.metadata.name) this.syncPod(pod, reboot);
  }

  private async beat(machine: Machine) {
    const { signal } = machine.power;
    const { name } = machine.node.metadata;
    const lease = () => ({
      metadata: { name },
      spec: {
        holderIdentity: name,
        leaseDurationSeconds: 40,
        renewTime: new Date().toISOString().replace('Z', '000Z'),
      },
    });
    await persist(() => this.api.call('POST', LEASES, lease()), signal);
    for (let booting = true; ; booting = false) {
      const ready = machine.node.status.conditions?.find(({ type }: any) => type === 'Ready')?.status === 'True';
      if (booting || !ready) await this.reportReady(machine);
      await persist(() => this.api.call('PATCH', `${LEASES}/${name}`, lease()), signal);
      this.reportVolumes(machine);
      await sleep(HEARTBEAT, undefined, { signal });
    }
  }

  private reportReady({ node, power }: Machine) {
    const times = { lastHeartbeatTime: timestamp(), lastTransitionTime: timestamp() };
    const conditions = [
      ...['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) => ({ type, status: 'False', ...times })),
      { type: 'Ready', status: 'True', reason: 'KubeletReady', ...times },
    ];
    const status = { conditions, capacity: node.status.capacity ?? node.status.allocatable };
    const patch = { metadata: { annotations: CONTROLLER_ATTACHES }, status };
    return persist(() => this.api.patch(node, patch, 'status'), power.signal);
  }

  private residents({ tasks }: Machine) {
    const admitted = [...tasks].filter(([, task]) => task.role !== 'refuse').map(([uid]) => this.pods.get(uid));
    return admitted.filter((pod) => pod && !isFinished(pod));
  }

  /** The attach-detach controller leaves a disk on a node for as long as the kubelet lists it as in use. */
  private reportVolumes(machine: Machine) {
    const volumesInUse = [...new Set(this.residents(machine).flatMap((pod) => this.storage.disksOf(pod)))].sort();
    if (volumesInUse.join() === machine.volumesInUse) return;
    machine.volumesInUse = volumesInUse.join();
    detach(persist(() => this.api.patch(machine.node, { status: { volumesInUse } }, 'status'), machine.power.signal));
  }

  private volumesAttached(machine: Machine, pod: any) {
    this.reportVolumes(machine);
    const attached = machine.node.status.volumesAttached?.map(({ name }: any) => name) ?? [];
    return this.storage.claimsBound(pod) && this.storage.disksOf(pod).every((disk) => attached.includes(disk));
  }

  private syncPod(pod: any, reboot = false) {
    const machine = this.machines.get(pod.spec.nodeName);
    if (!machine || machine.power.signal.aborted) return;
    const { uid } = pod.metadata;
    const task = machine.tasks.get(uid);
    const start = (role: 'run' | 'refuse' | 'terminate') => {
      task?.stop.abort();
      const stop = new AbortController();
      const worker = new PodWorker(this.api, pod, behaviourOf(pod, this.behaviours), stop.signal);
      machine.tasks.set(uid, { worker, stop, role });
      return worker;
    };
    if (!this.pods.has(uid)) {
      task?.stop.abort();
      machine.tasks.delete(uid);
    } else if (isDeleting(pod)) {
      if (task?.role !== 'terminate') detach(start('terminate').terminate(reboot));
    } else if (!task && !isFinished(pod)) {
      // The scheduler has checked what it bound, against a Node that may be newer than our copy.
      const scheduled = pod.status.conditions?.some(({ type }: any) => type === 'PodScheduled');
      const reason = scheduled ? undefined : refusal(pod, machine.node, this.residents(machine));
      if (reason) detach(start('refuse').refuse(reason));
      else detach(start('run').run(machine.node, () => this.volumesAttached(machine, pod)));
    }
    if (pod.spec.volumes) this.reportVolumes(machine);
  }
}
