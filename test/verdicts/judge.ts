import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathFor } from '../control-plane/api.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { eventually } from '../control-plane/processes.ts';
import { type StandIns, startStandIns } from '../control-plane/stand-ins.ts';
import { deployment, node } from '../support/builders.ts';
import { PRIORITY_CLASSES } from './random-clusters.ts';

/** Every pod is refused by this node's taint, so a new toleration makes the scheduler try any Pending pod again. */
const BYSTANDER = node('bystander', { taints: [{ key: 'bystander', effect: 'NoSchedule' }] });

/** Without a pause, the canaries would be most of the control plane's work. */
const CANARY_PAUSE = 400;
const CONTROLLERS =
  'deployment,replicaset,statefulset,daemonset,disruption,resourcequota,serviceaccount,garbagecollector,nodelifecycle';

/** One control plane with stand-in kubelets, on which many cases are played at once, each in its own namespace. */
export class Judge {
  /** By namespace. */
  readonly podListeners = new Map<string, (pod: any, isGone: boolean) => void>();
  private standIns!: StandIns;
  private stopWatching = () => {};
  private canaries = 0;
  private lastCanary: Promise<unknown> = Promise.resolve();
  private nextCanary: Promise<unknown> | undefined;

  private constructor(readonly plane: ControlPlane) {}

  static async start() {
    const controllers = [
      `--controllers=${CONTROLLERS}`,
      '--kube-api-qps=1000',
      '--kube-api-burst=2000',
      '--node-monitor-grace-period=10m',
    ];
    const judge = new Judge(await ControlPlane.start({ controllers }));
    const { plane } = judge;
    const configuration = {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig: plane.kubeconfig, qps: 1000, burst: 2000 },
      podMaxBackoffSeconds: 1,
    };
    const file = join(plane.folder, 'scheduler.json');
    writeFileSync(file, JSON.stringify(configuration));
    await plane.startScheduler([`--config=${file}`]);
    judge.standIns = await startStandIns(plane, { pods: [{ startup: '2s', shutdown: '400ms' }] });
    judge.stopWatching = plane.api.watch(pathFor('Pod'), (type, pod) =>
      judge.podListeners.get(pod.metadata.namespace)?.(pod, type === 'DELETED'),
    );
    for (const object of [...PRIORITY_CLASSES, BYSTANDER]) await plane.api.create(object);
    return judge;
  }

  /**
   * Resolves once the controllers, the scheduler and our own watch have worked off all that they had at the call. A
   * quiet second proves nothing on a loaded machine, so a canary is sent through the same queues. Callers share one.
   */
  caughtUp() {
    this.nextCanary ??= this.lastCanary
      .then(() => sleep(CANARY_PAUSE))
      .then(() => {
        this.lastCanary = this.sendCanary();
        this.nextCanary = undefined;
        return this.lastCanary;
      });
    return this.nextCanary;
  }

  async stop() {
    this.stopWatching();
    this.standIns?.stop();
    await this.plane.stop();
  }

  private async sendCanary() {
    const name = `canary-${++this.canaries}`;
    const canary = await this.plane.api.create(deployment(name, 1, { nodeSelector: { fits: 'nowhere' } }));
    await eventually('the canary to be refused', () =>
      this.standIns.pods().some(({ metadata, status }) => metadata.labels.app === name && status.conditions),
    );
    await this.plane.api.delete(canary);
  }
}
