import { applyOver } from '../kube/apply.ts';
import { withDefaults } from '../kube/defaults.ts';
import { holdsHash } from '../kube/hashed.ts';
import type { NotModelled } from '../kube/inputs.ts';
import { isEqual } from '../kube/json.ts';
import { identityOf, referenceTo } from '../kube/objects.ts';
import { templateOf } from '../kube/pods.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Snapshot } from './snapshot-format.ts';
import { KEY_VARIABLE } from './snapshot-key.ts';

/**
 * Without a snapshot's key, its hashed values are taken to be unchanged. These are the workloads that would roll out if
 * that were wrong. One whose template changes in some other way rolls out in any case.
 */
export function uncomparedValues({ existing, salt, takenAt }: Snapshot, applied: readonly KubeObject[]): NotModelled[] {
  if (salt !== undefined || takenAt === undefined) return [];
  const manifests = new Map(applied.filter(templateOf).map((object) => [identityOf(object), object]));
  return existing.flatMap((object) => {
    const manifest = object.kind === 'Pod' ? undefined : manifests.get(identityOf(object));
    const template = manifest && templateOf(withDefaults(object));
    if (!template || !holdsHash(template) || !isEqual(template, templateOf(applyOver(object, manifest)))) return [];
    return {
      namespace: object.metadata.namespace,
      object: referenceTo(object),
      message: `its env values, arguments and annotations are taken to be unchanged, since the snapshot hashed them with a key that is not here; set ${KEY_VARIABLE} to that key to see whether it rolls out`,
    };
  });
}
