import { nameOf, targetOf } from '../../drills/observing/subjects.ts';
import { holdsHash } from '../../kube/hashed.ts';
import { type Path, valueAt } from '../../kube/json.ts';
import type { KubeObject, LabelSelector } from '../../kube/types/index.ts';
import { ACCIDENTAL_SCALE_DOWNS } from '../../simulator/loading/refusals.ts';
import { workloadKind } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { applying } from '../transition.ts';

/** Puts a field back as the cluster has it. The pods must then keep the labels that the old selector asks for. */
function* keepField(symptom: Symptom, running: KubeObject, written: KubeObject, field: Path): Iterable<Proposal> {
  const old = valueAt(running, field);
  const isSelector = field.at(-1) === 'selector';
  // A whole template or spec is full of defaults, and is no value to write into a manifest.
  if ((typeof old === 'object' && !isSelector) || holdsHash(old ?? '')) return;
  const labels = Object.entries(isSelector ? ((old as LabelSelector).matchLabels ?? {}) : {}).flatMap(
    ([key, value]) => {
      const path = workloadKind(written)?.podField(written, ['metadata', 'labels', key]);
      return path ? [[path, value] as const] : [];
    },
  );
  yield {
    title: `leave ${field.join('.')} as the cluster has it`,
    price: PRICE.tuning,
    edits: symptom.setOn(written, [field, old], ...labels),
    tradeOff: 'That part of the change is not made.',
  };
}

export function* refusedChange(symptom: Symptom): Iterable<Proposal> {
  const { written, workload, observation } = symptom;
  if (!symptom.is('apply-refused') || !written || !workload || !observation.field) return;
  yield* keepField(symptom, workload, written, observation.field);
  // To delete a claim is to delete its data.
  if (written.kind === 'PersistentVolumeClaim') return;
  const { target, namespace } = targetOf(workload);
  yield {
    title: `delete ${nameOf(observation.subject)} before you apply this`,
    price: PRICE.loosening,
    edits: [],
    manual: { actions: [{ delete: target, namespace }, applying(written)] },
  };
}

export function* keptReplicas(symptom: Symptom): Iterable<Proposal> {
  const { written, world, observation } = symptom;
  const drop = symptom.is('apply-scales-down') && world.memory(ACCIDENTAL_SCALE_DOWNS).get(observation.subject);
  if (!drop || !written) return;
  yield {
    title: `ask for the ${drop.from} replicas that it has`,
    price: PRICE.tuning,
    edits: symptom.change(written, workloadKind(written)?.scale?.(written, drop.from)),
    tradeOff:
      'Before you drop the field, take it out of what your tool last applied, as kubectl apply edit-last-applied does.',
    setting: 'replicas',
  };
}
