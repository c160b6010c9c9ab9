import { admitPod } from '../../src/control/admission/index.ts';
import { DEFAULT_VERSION, featuresOf, parseVersion } from '../../src/kube/features.ts';
import { keyOf } from '../../src/kube/objects.ts';
import { DEFAULT_PLATFORM } from '../../src/kube/platform.ts';
import { Cluster } from '../../src/scheduler/cluster.ts';

/** What a scheduler made of one pod, in the form of the recorded decisions. */
export interface Outcome {
  feasible: string[];
  /** Absent below two feasible nodes, where kube-scheduler scores none. */
  scores?: Record<string, Record<string, number>>;
  best: string[];
  message: string | null;
  preemption: { node: string; victims: string[] } | null;
}

/** Our outcome for a pod as its user wrote it. */
export function ourOutcome(objects: any[], written: any, version?: string): Outcome {
  const platform = { ...DEFAULT_PLATFORM, features: featuresOf(parseVersion(version) ?? DEFAULT_VERSION) };
  const cluster = Cluster.of(objects, { budgets: 'status', platform });
  const admitted = admitPod(written, cluster.view);
  if (!admitted.ok) throw new Error(admitted.message);
  const { nodes, decision } = cluster.explain(admitted.object);
  // kube-scheduler looks at no other node once the nominated one fits.
  const takesNominated = decision.fits && decision.best.join() === written.status?.nominatedNodeName;
  const feasible = takesNominated ? [...decision.best] : cluster.feasibleNodes(admitted.object).sort();
  const scores = Object.fromEntries(nodes.filter((node) => node.feasible).map((node) => [node.name, node.scores]));
  const preemption = decision.fits ? undefined : decision.preemption;
  return {
    feasible,
    ...(feasible.length > 1 && { scores }),
    best: decision.fits ? decision.best.toSorted() : [],
    message: decision.fits ? null : decision.message,
    preemption: preemption ? { node: preemption.node, victims: preemption.victims.map(keyOf).sort() } : null,
  };
}
