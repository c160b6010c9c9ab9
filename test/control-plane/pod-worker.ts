import { setTimeout as sleep } from 'node:timers/promises';
import { selects } from '../../src/kube/selectors.ts';
import { MINUTE, parseDuration, SECOND } from '../../src/kube/time.ts';
import { type Api, pathOf } from './api.ts';
import { persist, timestamp } from './mirror.ts';

/** An entry of a Scenario's `spec.pods`. */
export interface PodBehaviour {
  selector?: object;
  image?: string;
  startup?: string;
  shutdown?: string;
  runFor?: string;
  failsOn?: object;
  exitCode?: number;
}

export function behaviourOf(pod: any, behaviours: PodBehaviour[]) {
  const images = [...pod.spec.containers, ...(pod.spec.initContainers ?? [])].map((container) => container.image);
  const entry = behaviours.find(
    ({ selector = {}, image }) => selects(selector, pod.metadata.labels) && (!image || images.includes(image)),
  );
  const { startup = '10s', shutdown = '2s', runFor = '1m', failsOn, exitCode = 1 } = entry ?? {};
  const duration = (text: string) => parseDuration(text) ?? Number.POSITIVE_INFINITY;
  return { startup: duration(startup), shutdown: duration(shutdown), runFor: duration(runFor), failsOn, exitCode };
}

const KILLED = 143;
const running = () => ({ running: { startedAt: timestamp() } });
const waiting = (reason: string) => ({ waiting: { reason } });
const exited = (exitCode: number) => ({
  terminated: { exitCode, reason: exitCode === 0 ? 'Completed' : 'Error', finishedAt: timestamp() },
});

const addresses = new Map<string, string>();

/** A pod may get a second worker before the first one's report is seen, and the API server refuses a second address. */
function addressOf({ metadata: { uid } }: any) {
  const count = addresses.size;
  if (!addresses.has(uid)) addresses.set(uid, `10.244.${Math.floor(count / 250) % 250}.${(count % 250) + 1}`);
  return addresses.get(uid);
}

/** Reports the life of one pod's imaginary containers, until its signal ends it. */
export class PodWorker {
  /** Whether the containers answer, whatever the API server has last been told. */
  ready = false;
  private restarts: number;
  private readonly ip: string;
  private readonly startTime: string;

  constructor(
    private readonly api: Api,
    private readonly pod: any,
    private readonly behaviour: ReturnType<typeof behaviourOf>,
    private readonly signal: AbortSignal,
  ) {
    this.restarts = pod.status.containerStatuses?.[0]?.restartCount ?? 0;
    this.ip = pod.status.podIP ?? addressOf(pod);
    this.startTime = pod.status.startTime ?? timestamp();
  }

  refuse(reason: string) {
    return this.patchStatus({ phase: 'Failed', reason, message: `Pod was rejected: ${reason}` });
  }

  async run(node: any, volumesAttached: () => boolean) {
    const { startup, runFor, failsOn, exitCode } = this.behaviour;
    const { restartPolicy, initContainers } = this.pod.spec;
    const rebooted = this.pod.status.phase === 'Running';
    if (rebooted) await this.report('Running', waiting('ContainerCreating'));
    while (!volumesAttached()) await this.pause(100);
    let readyAt = Date.now() + startup;
    if (initContainers && !rebooted) {
      await this.report('Pending', waiting('PodInitializing'), running());
      await this.pause(startup / 2);
    }
    for (let backOff = 0; ; backOff = Math.min(Math.max(2 * backOff, 10 * SECOND), 5 * MINUTE)) {
      await this.report('Running', running());
      await this.pause(readyAt - Date.now());
      this.ready = true;
      await this.report('Running', running());
      if (restartPolicy === 'Always') return;
      await this.pause(readyAt + runFor - Date.now());
      this.ready = false;
      if (!selects(failsOn, node.metadata.labels)) return this.report('Succeeded', exited(0));
      if (restartPolicy === 'Never') return this.report('Failed', exited(exitCode));
      await this.report('Running', waiting('CrashLoopBackOff'));
      await this.pause(backOff);
      this.restarts++;
      readyAt = Date.now() + startup;
    }
  }

  /** Like a kubelet, gives the pod a final phase before it removes it: the Job controller waits for one. */
  async terminate(atOnce: boolean) {
    const { deletionGracePeriodSeconds, uid } = this.pod.metadata;
    if (!atOnce) await this.pause(Math.min(this.behaviour.shutdown, deletionGracePeriodSeconds * SECOND));
    if (!['Succeeded', 'Failed'].includes(this.pod.status.phase)) await this.report('Failed', exited(KILLED));
    const options = { gracePeriodSeconds: 0, preconditions: { uid } };
    await persist(() => this.api.call('DELETE', pathOf(this.pod), options), this.signal);
  }

  private pause(duration: number) {
    const longestTimer = 2 ** 31 - 1;
    return sleep(Math.min(Math.max(duration, 0), longestTimer), undefined, { signal: this.signal });
  }

  private report(phase: string, state: object, initState: object = exited(0)) {
    const { ready, restarts, ip, startTime } = this;
    const condition = (type: string, holds: boolean) => ({
      type,
      status: holds ? 'True' : 'False',
      lastTransitionTime: timestamp(),
    });
    const statusOf = ({ name, image }: any) => ({ name, image, imageID: '', ready, restartCount: restarts, state });
    return this.patchStatus({
      phase,
      startTime,
      podIP: ip,
      podIPs: [{ ip }],
      conditions: [
        condition('Initialized', phase !== 'Pending'),
        condition('ContainersReady', ready),
        condition('Ready', ready),
      ],
      containerStatuses: this.pod.spec.containers.map(statusOf),
      initContainerStatuses: this.pod.spec.initContainers?.map((container: any) =>
        container.restartPolicy === 'Always'
          ? statusOf(container)
          : { ...statusOf(container), ready: phase !== 'Pending', restartCount: 0, state: initState },
      ),
    });
  }

  /** A strategic patch keeps others' conditions; the uid keeps it off a successor of the same name. */
  private patchStatus(status: object) {
    const patch = { metadata: { uid: this.pod.metadata.uid }, status };
    const path = `${pathOf(this.pod)}/status`;
    return persist(() => this.api.call('PATCH', path, patch, 'application/strategic-merge-patch+json'), this.signal);
  }
}
