import { memoize } from '../collections/lists.ts';
import { capitalised } from '../collections/words.ts';
import { valueAt } from '../kube/json.ts';
import { isDaemonPod } from '../kube/pods.ts';
import type { Node, PodSpec } from '../kube/types/index.ts';
import type { World } from '../simulator/world.ts';
import { podsOf, podTemplateOf } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { admits, demonstrate } from './leak.ts';
import type { Stage } from './staging/stage.ts';

export const OS_LABEL = 'kubernetes.io/os';
const WINDOWS_IMAGE = /windows|nanoserver|servercore|ltsc20\d\d|dotnet\/framework/i;

function systemOf({ metadata }: Node): string {
  return metadata.labels?.[OS_LABEL] ?? 'linux';
}

/** The scheduler does not read `os.name`. Only the kubelet does, and then rejects the pod. */
export function systemFor(spec: PodSpec): string {
  const isWindows =
    valueAt(spec, ['securityContext', 'windowsOptions', 'hostProcess']) === true ||
    spec.containers.some(({ image = '' }) => WINDOWS_IMAGE.test(image));
  return spec.os?.name ?? (isWindows ? 'windows' : 'linux');
}

const isMixed = memoize(({ view }: World): boolean => new Set(view.list('Node').map(systemOf)).size > 1);

function hasMixedNodes({ plan, world }: Stage): boolean {
  return !plan.builtIn && isMixed(world);
}

export const operatingSystemsDrill: Drill = {
  name: 'operating-systems',
  rules: ['placement-leak'],
  concerns: (_, stage) => hasMixedNodes(stage),
  *run(stage): Iterable<Observation> {
    if (!hasMixedNodes(stage)) return;
    const { view } = stage.world;
    for (const workload of stage.workloads()) {
      const pod = podsOf(view, workload).at(-1);
      if (!pod) continue;
      // A daemon's pod is tied to its own node, so its template says where the others may go.
      const spec = {
        ...pod.spec,
        affinity: podTemplateOf(workload)?.spec.affinity ?? (isDaemonPod(pod) ? undefined : pod.spec.affinity),
      };
      const system = systemFor(spec);
      const open = view.list('Node').filter((node) => admits(node, { ...pod, spec }));
      const wrong = open.filter((node) => systemOf(node) !== system);
      // One that can go only to the other system was meant for it, whatever its image is called.
      if (wrong.length === 0 || (wrong.length === open.length && !spec.os)) continue;
      const why = `It is taken to be a ${capitalised(system)} program, and nothing keeps it off the other nodes, where it cannot start`;
      yield* demonstrate(stage, { workload, pod }, { wrong, direction: 'system', why });
    }
  },
};
