import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../src/collections/lists.ts';
import type { KubeObject, Pod } from '../src/kube/types/index.ts';
import { ControlPlane } from '../test/control-plane/control-plane.ts';

const AT_ONCE = 16;

async function createAll(plane: ControlPlane, objects: readonly KubeObject[]): Promise<void> {
  const queue = objects.values();
  const worker = async (): Promise<void> => {
    for (const object of queue) await plane.api.create(object);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

/**
 * Pods a second, from the real scheduler's first verdict until it has given one on every pod. Loading the API server
 * and starting up are not counted, and its limit on requests is lifted.
 */
export async function realSchedulerPace(objects: readonly KubeObject[]): Promise<number> {
  const plane = await ControlPlane.start();
  try {
    const namespaces = unique(objects.flatMap(({ metadata }) => metadata.namespace ?? [])).filter(
      (name) => name !== 'default',
    );
    await createAll(
      plane,
      namespaces.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
    );
    await createAll(plane, objects);
    const total = objects.filter(({ kind }) => kind === 'Pod').length;
    const config = join(plane.folder, 'scheduler.json');
    const clientConnection = { kubeconfig: plane.kubeconfig, qps: 5000, burst: 5000 };
    writeFileSync(
      config,
      JSON.stringify({
        apiVersion: 'kubescheduler.config.k8s.io/v1',
        kind: 'KubeSchedulerConfiguration',
        clientConnection,
      }),
    );
    const judged = new Set<string>();
    let start: number | undefined;
    let stop = (): void => {};
    const finished = new Promise<void>((resolve) => {
      stop = plane.api.watch('/api/v1/pods', (_, pod: Pod) => {
        if (!pod.status?.conditions?.length) return;
        start ??= performance.now();
        if (judged.add(pod.metadata.uid ?? '').size === total) resolve();
      });
    });
    await plane.startScheduler([`--config=${config}`]);
    await finished;
    stop();
    return total / ((performance.now() - (start ?? 0)) / 1000);
  } finally {
    await plane.stop();
  }
}
