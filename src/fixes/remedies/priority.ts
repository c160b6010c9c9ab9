import { findClass } from '../../control/admission/priority.ts';

import type { PriorityClass } from '../../kube/types/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const FIELD = ['spec', 'priorityClassName'];
const STEP = 1000;
/** Above this, the values belong to the system's own classes. */
const HIGHEST_VALUE = 1_000_000_000;

function priorityClass(name: string, value: number): PriorityClass {
  return { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name }, value };
}

function* missingClass(symptom: Symptom, name: string): Iterable<Proposal> {
  yield {
    title: `add the PriorityClass ${name}`,
    price: PRICE.addition,
    edits: symptom.add(priorityClass(name, 0)),
    tradeOff: 'Its value is 0, like that of a pod with no class: set the one that you meant.',
    setting: 'PriorityClass',
  };
}

/** Lets a pod preempt those in its way. That suits a daemon, which has only one node to go to. */
function* outrank(symptom: Symptom): Iterable<Proposal> {
  const full = symptom.refusals.filter(({ obstacles }) =>
    obstacles.every(({ plugin }) => plugin === 'NodeResourcesFit'),
  );
  const priorities = full.flatMap(({ name }) => symptom.view.podsOn(name).map(({ spec }) => spec.priority ?? 0));
  const highest = priorities.filter((value) => value < HIGHEST_VALUE).reduce((a, b) => Math.max(a, b), 0);
  const { written } = symptom;
  if (!written || priorities.length === 0 || !symptom.is('unschedulable', 'rollout-stuck')) return;
  const name = written.metadata.name;
  const added = symptom.add(priorityClass(name, Math.min(HIGHEST_VALUE, highest + STEP)));
  if (added.length === 0) return;
  yield {
    title: 'give it a PriorityClass, so that it can preempt other pods',
    price: symptom.kind?.role === 'daemon' ? PRICE.tuning : PRICE.drastic,
    edits: [...added, ...symptom.setOnPods(FIELD, name)],
  };
}

export function priority(symptom: Symptom): Iterable<Proposal> {
  const name = symptom.spec.priorityClassName;
  const isMissing = symptom.trouble?.kind === 'not-created' && name && !findClass(symptom.view, name);
  return isMissing ? missingClass(symptom, name) : outrank(symptom);
}
