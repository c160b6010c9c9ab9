import { memoize } from '../collections/lists.ts';
import { applyEdits, changesBetween, type Edit } from '../kube/edits.ts';
import type { Identity } from '../kube/identity.ts';
import type { Inputs } from '../kube/inputs.ts';
import { isEqual, valueAt } from '../kube/json.ts';
import { identityOf } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { workloadKind } from '../workloads/index.ts';

const byIdentity = memoize(
  (objects: readonly KubeObject[]): ReadonlyMap<Identity, KubeObject> =>
    new Map(objects.map((object) => [identityOf(object), object])),
);

/** One object that edits change, or add. */
export interface RevisedObject {
  readonly identity: Identity;
  readonly before: KubeObject | undefined;
  readonly after: KubeObject;
  /** It is in the cluster and in none of the manifests, so it is patched and not applied. */
  readonly onlyInCluster: boolean;
}

export function editsBetween(before: KubeObject, after: KubeObject): Edit[] {
  const object = identityOf(before);
  return changesBetween(before, after, []).map((change) => ({ action: 'set', object, ...change }));
}

export function editedIdentity(edit: Edit): Identity {
  return edit.action === 'add' ? identityOf(edit.added) : edit.object;
}

/** The user's objects as they wrote them, without defaults, and some edits on top. */
export class Draft {
  private readonly revised = new Map<Identity, RevisedObject>();

  constructor(
    private readonly base: Inputs,
    readonly edits: readonly Edit[] = [],
  ) {
    for (const edit of edits) {
      const identity = editedIdentity(edit);
      const current = this.written(identity);
      const [after] = applyEdits(current ? [current] : [], [edit]);
      const onlyInCluster = this.isOnlyInCluster(edit.action === 'add' ? edit.beside : identity);
      if (after) this.revised.set(identity, { identity, before: this.original(identity), after, onlyInCluster });
    }
  }

  with(edits: readonly Edit[]): Draft {
    return new Draft(this.base, [...this.edits, ...edits]);
  }

  written(identity: Identity): KubeObject | undefined {
    return this.revised.get(identity)?.after ?? this.original(identity);
  }

  /** Whether later edits have put back all that these had changed. */
  hasUndone(edits: readonly Edit[]): boolean {
    const isAsItWas = (edit: Edit): boolean =>
      edit.action === 'set' &&
      isEqual(valueAt(this.written(edit.object), edit.path), valueAt(this.original(edit.object), edit.path));
    return edits.length > 0 && edits.every(isAsItWas);
  }

  /** Workloads come last, since their pods may need the rest. */
  revisions(): RevisedObject[] {
    const rank = ({ after }: RevisedObject): number => (workloadKind(after) ? 1 : 0);
    return [...this.revised.values()].sort((a, b) => rank(a) - rank(b));
  }

  /** The input once the files are edited and the cluster's objects patched. */
  inputs(): Inputs {
    const revise = (objects: readonly KubeObject[], inCluster: boolean): KubeObject[] => {
      const own = this.revisions().filter(({ onlyInCluster }) => onlyInCluster === inCluster);
      const replacements = new Map(own.map(({ before, after }) => [before, after]));
      return [
        ...own.flatMap(({ before, after }) => (before ? [] : after)),
        ...objects.map((object) => replacements.get(object) ?? object),
      ];
    };
    return { ...this.base, existing: revise(this.base.existing, true), applied: revise(this.base.applied, false) };
  }

  private original(identity: Identity): KubeObject | undefined {
    return byIdentity(this.base.applied).get(identity) ?? byIdentity(this.base.existing).get(identity);
  }

  isOnlyInCluster(identity: Identity): boolean {
    return this.revised.get(identity)?.onlyInCluster ?? !byIdentity(this.base.applied).has(identity);
  }
}
