import { karpenter } from '../../src/simulator/autoscaling/karpenter/index.ts';
import { loadWorld } from '../../src/simulator/loading/load.ts';
import { planOf } from '../../src/simulator/loading/plan.ts';
import { DEFAULT_SETTINGS } from '../../src/simulator/settings.ts';
import { ours, patched, pod } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';

export const ARCH = 'kubernetes.io/arch';
export const OS = 'kubernetes.io/os';
export const TYPE = 'node.kubernetes.io/instance-type';
export const CAPACITY = 'karpenter.sh/capacity-type';

export const rule = (key: string, operator: string, ...values: string[]) => ({ key, operator, values });
export const oneOf = (key: string, ...values: string[]) => rule(key, 'In', ...values);

export function nodePool(requirements: object[] = [], spec = {}, name = 'pool') {
  const base = { apiVersion: 'karpenter.sh/v1', kind: 'NodePool', metadata: { name } };
  return patched({ ...base, spec: { template: { spec: { requirements } } } }, { spec });
}

export function instanceType(name: string, allocatable: object, offerings: object[], labels = {}) {
  return ours('InstanceType', name, { allocatable, offerings, labels });
}

export function requiring(...matchExpressions: object[]) {
  const nodeSelectorTerms = [{ matchExpressions }];
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } };
}

export function preferring(...matchExpressions: object[]) {
  const terms = [{ weight: 1, preference: { matchExpressions } }];
  return { affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: terms } } };
}

export function worldOf(objects: object[]) {
  return loadWorld(planOf(inputsOf([], objects)), DEFAULT_SETTINGS);
}

/** Gives Karpenter batches of pods, and binds each where it was planned to go, with no kube-scheduler in between. */
export function provisioner(objects: object[]) {
  const world = worldOf(objects);
  let made = 0;
  return {
    world,
    /** Returns each pod's node, or undefined. */
    provision(batch: any[]): any[] {
      const pods = batch.map((pod) => patched(pod, { metadata: { name: `pod-${String(made++).padStart(3, '0')}` } }));
      const { expansions, housed } = karpenter.provision(world, pods, new Map());
      for (const node of expansions.flatMap(({ nodes }) => nodes)) world.put(node);
      const places = new Map([...housed, ...expansions.flatMap(({ placed }) => [...placed])]);
      for (const [pod, name] of places) world.bind(pod, name);
      return pods.map((pod) => world.view.get('Node', places.get(pod) ?? ''));
    },
    /** How many pods each domain holds, the fewest first. */
    counts(key: string) {
      const counts = new Map<string | undefined, number>();
      for (const { spec } of world.view.list('Pod')) {
        const domain = world.view.get('Node', spec.nodeName ?? '')?.metadata.labels?.[key];
        counts.set(domain, (counts.get(domain) ?? 0) + 1);
      }
      return [...counts.values()].sort((a, b) => a - b);
    },
  };
}

export const ZONES = ['z1', 'z2', 'z3'];
export const priceOf = (cpu: number, gibibytes: number) => 0.1 * cpu + 0.1 * gibibytes;
export const plain = (spec = {}, app = 'web') => pod(app, { cpu: '0', ...spec });
export const times = (count: number, one: object) => Array(count).fill(one);
