import { listed } from '../../collections/words.ts';
import { skippedNodes } from '../../drills/node-agents.ts';
import { OS_LABEL, systemFor } from '../../drills/operating-systems.ts';
import { formatTaint } from '../../kube/taints.ts';
import { appended } from '../pod-rules.ts';
import { tolerationOf } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Lets a node agent onto the tainted nodes whose pods depend on it. */
export function* agentTolerations(symptom: Symptom): Iterable<Proposal> {
  if (!symptom.is('daemonset-skips-nodes') || !symptom.workload) return;
  const all = skippedNodes(symptom.view, symptom.workload).flatMap(({ taints }) => taints);
  const taints = new Map(all.map((taint) => [formatTaint(taint), taint]));
  const spec = [...taints.values()].reduce(
    (edited, taint) => appended(edited, ['tolerations'], tolerationOf(taint)),
    symptom.spec,
  );
  yield {
    title: `tolerate ${listed([...taints.keys()])}`,
    price: PRICE.slip,
    safety: 'slip',
    edits: symptom.setSpec(spec),
  };
}

export function* ownSystem(symptom: Symptom): Iterable<Proposal> {
  if (symptom.observation.leak !== 'system') return;
  const system = systemFor(symptom.spec);
  yield {
    title: `select the nodes that run ${system}`,
    price: PRICE.slip,
    // Without `os.name`, the system is only a guess from the image's name.
    safety: symptom.spec.os ? 'slip' : undefined,
    edits: symptom.setOnPods(['spec', 'nodeSelector', OS_LABEL], system),
  };
}
