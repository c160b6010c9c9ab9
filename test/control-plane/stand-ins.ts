import { setMaxListeners } from 'node:events';
import { kindFromAlias } from '../../src/kube/kinds.ts';
import { milliValue } from '../../src/kube/quantity.ts';
import { selects } from '../../src/kube/selectors.ts';
import type { ControlPlane } from './control-plane.ts';
import { Kubelets } from './kubelets.ts';
import { startMetricsApi } from './metrics-api.ts';
import type { PodBehaviour } from './pod-worker.ts';
import { Storage } from './storage.ts';

export interface StandInOptions {
  /** A Scenario's `spec.pods`. Read when a pod starts or stops, so a test may add entries as it goes. */
  pods?: PodBehaviour[];
  /** Registers the metrics API, which an HPA and `setLoad` need. */
  metrics?: boolean;
  /** Called whenever a pod has changed or a machine has died. */
  onChange?: () => void;
}

export type StandIns = Awaited<ReturnType<typeof startStandIns>>;

/** Everything that a control plane needs around it: a kubelet for each Node, present or future, and a CSI driver. */
export async function startStandIns(plane: ControlPlane, { pods = [], metrics, onChange }: StandInOptions = {}) {
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  const kubelets = new Kubelets(plane.api, new Storage(plane.api, life.signal), pods, life.signal, onChange);
  const servingPods = () => [...kubelets.pods.values()].filter((pod) => kubelets.isServing(pod));
  const loads = new Map<string, { workload: any; millicores: number }>();
  const usage = () =>
    [...loads.values()].flatMap(({ workload: { metadata, spec }, millicores }) =>
      servingPods()
        .filter((pod) => pod.metadata.namespace === metadata.namespace && selects(spec.selector, pod.metadata.labels))
        .map((pod, _, sharing) => ({ pod, millicores: millicores / sharing.length })),
    );
  if (metrics) await startMetricsApi(plane, usage, life.signal);
  return {
    /** Every pod, as last seen. */
    pods: () => [...kubelets.pods.values()],
    /** Those that are Ready, not being deleted, and on a machine that is alive. */
    servingPods,
    /** Power loss: the node's kubelet falls silent. */
    fail: (node: string) => kubelets.fail(node),
    /** A reboot: pods take their startup time again, and those being deleted go at once. */
    recover: (node: string) => kubelets.recover(node),
    /** Sets the total CPU use of a workload, such as `deployment/web`; its serving pods share it evenly. */
    async setLoad(target: string, cpu: string | number, namespace = 'default') {
      if (!metrics) throw new Error('setLoad needs the option metrics: true');
      const [kind = '', name = ''] = target.split('/');
      const workload = await plane.api.get(kindFromAlias(kind) ?? kind, name, namespace);
      loads.set(workload.metadata.uid, { workload, millicores: milliValue(cpu) });
    },
    stop: () => life.abort(),
  };
}
