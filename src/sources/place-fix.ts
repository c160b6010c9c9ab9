import { groupBy, memoize, unique } from '../collections/lists.ts';
import { changesBetween, type Edit } from '../kube/edits.ts';
import { InputError, type Source } from '../kube/errors.ts';
import { type Identity, identityFor } from '../kube/identity.ts';
import type { JsonObject } from '../kube/json.ts';
import { kindInfo } from '../kube/kinds.ts';
import { identityOf, keyFor } from '../kube/objects.ts';
import { isGitOpsKind } from '../manifests/reading/gitops-kinds.ts';
import type { Environment } from './environments.ts';
import { hasChanges, isSame } from './essence.ts';
import { type Store, type Texts, withTexts } from './files/store.ts';
import { merged } from './helm/values.ts';
import { type Change, fullKindOf, type Manifest, nameOf, namespaceOf, withChanges } from './manifest.ts';

/** An environment, and the texts that have been laid over the files to get it. */
export interface Draft {
  readonly environment: Environment;
  readonly texts: Texts;
}

/** A fix as changes to the user's files, which were rendered again to prove it. */
export interface Placed extends Draft {
  readonly values?: JsonObject;
  /** The other environments that it changes too, and does no harm. */
  readonly reaches: readonly string[];
}

/** No change to a file was found that gives the edit, and nothing else. */
export interface Unplaced {
  /** Where the field is written. */
  readonly source: Source;
  /** Values that give the edit, but that no file could take. */
  readonly values?: JsonObject;
  /** Whether some change gave the edit, and was refused for what else it did. */
  readonly hadSideEffects: boolean;
  readonly isOfChart: boolean;
}

export interface Surroundings {
  readonly store: Store;
  /** The other environments that were read. */
  readonly others: readonly Environment[];
  /** Other fixes that are to be made. One value may well make two of them at once. */
  readonly pending: readonly Edit[];
  readonly guesses: Change['guesses'];
  /** Has the last word on the files, once all the edits are in them. */
  passes(placed: Placed): boolean;
  /** Runs the drills, and tells whether `after` has no error that `before` lacks. */
  isNoWorse(before: Environment, after: Environment): boolean;
}

function identityIn(value: JsonObject): Identity {
  const kind = fullKindOf(value);
  return identityFor(
    kind,
    keyFor(kindInfo(kind)?.namespaced === false ? undefined : namespaceOf(value), nameOf(value)),
  );
}

/** The objects that are deployed, by identity. */
const objectsOf = memoize(({ manifests }: Environment): Map<Identity, Manifest> => {
  const deployed = manifests.filter(({ value }) => !isGitOpsKind(fullKindOf(value)));
  return new Map(deployed.map((manifest) => [identityIn(manifest.value), manifest]));
});

/** Such an object is often named after the time or after a hash, and so has another name in each render. */
function isFleeting(value: JsonObject): boolean {
  return ['Job', 'Pod', 'ConfigMap', 'Secret'].includes(fullKindOf(value));
}

/** The kinds of the objects that only `now` has, and whether each of the others is as one of its `versions`. */
function compare(
  old: ReadonlyMap<Identity, Manifest>,
  now: ReadonlyMap<Identity, Manifest>,
  versions: (identity: Identity, value: JsonObject) => readonly JsonObject[],
): { fresh: string[]; keepsAll: boolean } {
  const isKept = ([identity, { value }]: [Identity, Manifest]): boolean => {
    const current = now.get(identity)?.value;
    return current ? versions(identity, value).some((version) => isSame(version, current)) : isFleeting(value);
  };
  const fresh = [...now].flatMap(([identity, { value }]) => (old.has(identity) ? [] : fullKindOf(value)));
  const gone = [...old].flatMap(([identity, { value }]) => (now.has(identity) ? [] : fullKindOf(value)));
  return { fresh: fresh.filter((kind) => !gone.includes(kind)), keepsAll: [...old].every(isKept) };
}

/** For each object, what the edits ask of it. An added object counts with the one that it goes beside. */
function changesOf(edits: readonly Edit[], objects: ReadonlyMap<Identity, Manifest>): Map<Identity, Change> {
  const hosts = new Map<Identity, Identity>();
  const hostOf = (edit: Edit): Identity => {
    const target = edit.action === 'add' ? edit.beside : edit.object;
    const host = hosts.get(target) ?? target;
    if (edit.action === 'add') hosts.set(identityOf(edit.added), host);
    return host;
  };
  const entries = [...groupBy(edits, hostOf)].map(([host, group]): [Identity, Change] => {
    const edited = (value: JsonObject, identity: Identity): JsonObject =>
      withChanges(
        value,
        group.flatMap((edit) => (edit.action === 'set' && edit.object === identity ? edit : [])),
      );
    const before = objects.get(host)?.value ?? {};
    const added = group.flatMap((edit) =>
      edit.action === 'add' ? [edited({ ...edit.added }, identityOf(edit.added))] : [],
    );
    return [host, { fields: changesBetween(before, edited(before, host), []), added }];
  });
  return new Map(entries);
}

/** Whether the edit concerns an object from the user's files. It may build on one that an `earlier` edit adds. */
export function isInFiles(edit: Edit, environment: Environment, earlier: readonly Edit[] = []): boolean {
  const target = edit.action === 'add' ? edit.beside : edit.object;
  const host = objectsOf(environment).get(target);
  if (host) return !host.isStreamed;
  const addition = earlier.find(
    (other) => other !== edit && other.action === 'add' && identityOf(other.added) === target,
  );
  return addition !== undefined && isInFiles(addition, environment);
}

/** Whether `after` is just what the edits make of `before`. */
export function isSameAsEdited(before: Environment, edits: readonly Edit[], after: Environment): boolean {
  const [old, now] = [objectsOf(before), objectsOf(after)];
  const changes = changesOf(edits, old);
  const { fresh, keepsAll } = compare(old, now, (identity, value) => [
    withChanges(value, changes.get(identity)?.fields ?? []),
  ]);
  return keepsAll && fresh.length === 0;
}

class Placer {
  private readonly original: Map<Identity, Manifest>;
  /** What each object may turn into on the way, beside staying as it is. */
  private readonly allowed: Map<Identity, JsonObject[]>;

  constructor(
    private draft: Placed,
    private readonly edits: readonly Edit[],
    private readonly around: Surroundings,
  ) {
    this.original = objectsOf(draft.environment);
    const outcomes = [edits, [...edits, ...around.pending]].flatMap((some) =>
      [...changesOf(some, this.original)].map(([identity, { fields }]) => ({
        identity,
        value: withChanges(this.original.get(identity)?.value ?? {}, fields),
      })),
    );
    this.allowed = new Map(
      [...groupBy(outcomes, ({ identity }) => identity)].map(([identity, all]) => [
        identity,
        all.map(({ value }) => value),
      ]),
    );
  }

  async place(): Promise<Placed | Unplaced> {
    const changes = [...changesOf(this.edits, this.original)];
    for (const [identity, { fields, added }] of changes) {
      const [wanted = {}] = this.allowed.get(identity) ?? [];
      const host = objectsOf(this.draft.environment).get(identity) as Manifest;
      if (added.length === 0 && hasChanges(host.value, this.original.get(identity)?.value ?? {}, fields)) continue;
      const change = {
        fields: isSame(host.value, this.original.get(identity)?.value ?? {})
          ? fields
          : changesBetween(host.value, wanted, []),
        added,
        guesses: this.around.guesses,
      };
      const result = await this.placeOne(identity, host, change, identity === changes.at(-1)?.[0]);
      if ('source' in result) return result;
      this.draft = result;
    }
    return this.draft;
  }

  private async placeOne(
    identity: Identity,
    host: Manifest,
    change: Change,
    isLast: boolean,
  ): Promise<Placed | Unplaced> {
    const { draft } = this;
    let [homeless, hadSideEffects]: [JsonObject | undefined, boolean] = [undefined, false];
    let isRefused = false;
    for await (const rewrite of host.rewrites(change)) {
      if (rewrite.texts.size === 0) {
        if (!isRefused) homeless ??= rewrite.values;
        isRefused = false;
        continue;
      }
      const texts = new Map([...draft.texts, ...rewrite.texts]);
      const environment = await this.rendered(draft.environment, texts);
      const now = environment && objectsOf(environment).get(identity);
      if (!environment || !now || !hasChanges(now.value, host.value, change.fields)) continue;
      const reaches =
        this.changesNothingElse(identity, change, environment) && (await this.reach(rewrite.texts, texts));
      if (reaches) {
        const values = rewrite.values ? merged(draft.values, rewrite.values) : draft.values;
        const placed = { environment, texts, values, reaches: unique([...draft.reaches, ...reaches]) };
        if (!isLast || this.around.passes(placed)) return placed;
      }
      [hadSideEffects, isRefused] = [true, true];
    }
    return {
      source: host.locate(change.fields[0]?.path),
      values: homeless,
      hadSideEffects,
      isOfChart: Boolean(host.isOfChart),
    };
  }

  /** Undefined if the texts break it. */
  private async rendered(environment: Environment, texts: Texts): Promise<Environment | undefined> {
    return environment.again(withTexts(this.around.store, texts)).catch((error: unknown) => {
      if (error instanceof InputError) return undefined;
      throw error;
    });
  }

  private changesNothingElse(host: Identity, { added }: Change, after: Environment): boolean {
    const before = this.draft.environment;
    const now = objectsOf(after);
    const { fresh, keepsAll } = compare(objectsOf(before), now, (identity, value) =>
      identity === host ? [now.get(host)?.value ?? {}] : [value, ...(this.allowed.get(identity) ?? [])],
    );
    const asked = added.map(fullKindOf);
    // Many charts bring a budget along with a second replica.
    const isWelcome = (kind: string): boolean => asked.includes(kind) || kind === 'PodDisruptionBudget';
    if (!keepsAll || !fresh.every(isWelcome) || !asked.every((kind) => fresh.includes(kind))) return false;
    return after.gaps.length <= before.gaps.length;
  }

  /** The other environments that the changed files reach; undefined if one of them gets an error from it. */
  private async reach(changed: Texts, texts: Texts): Promise<string[] | undefined> {
    const names: string[] = [];
    for (const other of this.around.others.filter(({ used }) => [...changed.keys()].some((file) => used.has(file)))) {
      const [before, after] = [await this.rendered(other, this.draft.texts), await this.rendered(other, texts)];
      if (!before || !after) return undefined;
      if (isSameAsEdited(before, [], after)) continue;
      if (!this.around.isNoWorse(before, after)) return undefined;
      names.push(other.name ?? '');
    }
    return names;
  }
}

/** Finds changes to the user's files with which the environment renders as the edits make it. */
export function placeEdits(draft: Draft, edits: readonly Edit[], around: Surroundings): Promise<Placed | Unplaced> {
  return new Placer({ environment: draft.environment, texts: draft.texts, reaches: [] }, edits, around).place();
}
