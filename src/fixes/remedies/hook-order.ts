import { referenceTo } from '../../kube/objects.ts';
import { HOOK_ANNOTATIONS, hookOf } from '../../simulator/hooks/annotations.ts';
import { lateNeedOf } from '../../simulator/hooks/needs.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Makes what a hook needs a hook too, of the same phases and just before it. */
export function* hookOrder(symptom: Symptom): Iterable<Proposal> {
  const { workload, world } = symptom;
  const hook = workload && symptom.is('unschedulable') ? hookOf(workload) : undefined;
  const needed = workload && hook && lateNeedOf(world, workload);
  // A hook is deleted before it is made again, and a claim would take its data with it.
  if (!needed || needed.kind === 'PersistentVolumeClaim') return;
  const keys = HOOK_ANNOTATIONS[hook.tool];
  const phases = [needed, workload].flatMap(({ metadata }) => metadata.annotations?.[keys.phases]?.split(',') ?? []);
  const annotation = (key: string, value: string): readonly [string[], string] => [
    ['metadata', 'annotations', key],
    value,
  ];
  yield {
    title: `create ${referenceTo(needed)} as a hook, before this one`,
    price: PRICE.tuning,
    edits: symptom.setOn(
      needed,
      annotation(keys.phases, [...new Set(phases.map((phase) => phase.trim()))].join(',')),
      annotation(keys.weight, String(hook.weight - 1)),
    ),
    tradeOff: hookOf(needed)
      ? undefined
      : `${hook.tool} then makes it anew with each release, and leaves it behind when the release is deleted.`,
  };
}
