import { nearMiss } from '../../collections/near-miss.ts';
import type { Path } from '../../kube/json.ts';
import { keyFor, namespaceOf } from '../../kube/objects.ts';
import { claimNamesOf } from '../../kube/pods.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { workloadKind } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

type ClassKind = 'PriorityClass' | 'RuntimeClass' | 'StorageClass';

const SYSTEM_PRIORITIES = ['system-node-critical', 'system-cluster-critical'];

function* respell(
  symptom: Symptom,
  kind: ClassKind,
  holder: KubeObject,
  path: Path | undefined,
  name: string | undefined,
): Iterable<Proposal> {
  const known = [
    ...symptom.view.list(kind).map(({ metadata }) => metadata.name),
    ...(kind === 'PriorityClass' ? SYSTEM_PRIORITIES : []),
  ];
  const meant = name && !known.includes(name) ? nearMiss(name, known) : undefined;
  if (meant && path)
    yield {
      title: `write ${meant} for ${name}`,
      price: PRICE.slip,
      safety: 'slip',
      edits: symptom.setOn(holder, [path, meant]),
      setting: kind,
    };
}

/** A mistyped PriorityClass, RuntimeClass or StorageClass. */
export function* classNames(symptom: Symptom): Iterable<Proposal> {
  const { written, trouble, spec, view } = symptom;
  if (!written || !trouble) return;
  const kind = workloadKind(written);
  const inSpec = (name: string): Path | undefined => kind?.podField(written, ['spec', name]);
  yield* respell(symptom, 'PriorityClass', written, inSpec('priorityClassName'), spec.priorityClassName);
  yield* respell(symptom, 'RuntimeClass', written, inSpec('runtimeClassName'), spec.runtimeClassName);
  const field = ['spec', 'storageClassName'];
  for (const { path, claim } of kind?.claimTemplates?.(written) ?? [])
    yield* respell(symptom, 'StorageClass', written, [...path, ...field], claim.spec.storageClassName);
  for (const name of trouble.pod ? claimNamesOf(trouble.pod) : []) {
    const claim = view.get('PersistentVolumeClaim', keyFor(namespaceOf(written), name));
    if (claim && !claim.spec.volumeName)
      yield* respell(symptom, 'StorageClass', claim, field, claim.spec.storageClassName);
  }
}
