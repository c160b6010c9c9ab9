import { InputError } from '../kube/errors.ts';
import { canonicalJson, isEqual, valueAt } from '../kube/json.ts';
import { GITOPS_KINDS, isGitOpsKind } from '../manifests/reading/gitops-kinds.ts';
import { destinationOf, followApplication } from './argo/application.ts';
import { followApplicationSet } from './argo/application-set.ts';
import { Deployed, type Reference } from './flux/cluster.ts';
import { followRelease, needsOfRelease } from './flux/helm-release.ts';
import { followKustomization, needsOfKustomization } from './flux/kustomization.ts';
import {
  type Context,
  fullKindOf,
  gapAbout,
  itemsOf,
  joined,
  keyOf,
  type Manifest,
  NotRendered,
  nameOf,
  type Output,
  referenceOf,
  textAt,
} from './manifest.ts';
import { MissingProgram } from './programs.ts';

/** How one kind of GitOps object leads to what it deploys. */
interface Follower {
  /** What it reads beside files. It waits for these while something else may yet deploy them. */
  needs?(owner: Manifest): Reference[];
  /** The cluster that it deploys to, if that is not the one that it is in. */
  destination?(owner: Manifest): string | undefined;
  follow(owner: Manifest, deployed: Deployed, context: Context): Promise<Output>;
}

const FOLLOWERS: Readonly<Record<string, Follower>> = {
  [GITOPS_KINDS.fluxKustomization]: {
    needs: needsOfKustomization,
    destination: remoteCluster,
    follow: followKustomization,
  },
  [GITOPS_KINDS.helmRelease]: { needs: needsOfRelease, destination: remoteCluster, follow: followRelease },
  [GITOPS_KINDS.application]: {
    destination: destinationOf,
    follow: (owner, _, context) => followApplication(owner, context),
  },
  [GITOPS_KINDS.applicationSet]: { follow: (owner, _, context) => followApplicationSet(owner, context) },
};
/** Templates can make a chain that never repeats itself. */
const LONGEST_CHAIN = 30;

function remoteCluster({ value }: Manifest): string | undefined {
  return (
    textAt(value, 'spec', 'kubeConfig', 'secretRef', 'name') ??
    textAt(value, 'spec', 'kubeConfig', 'configMapRef', 'name')
  );
}

interface Task {
  readonly owner: Manifest;
  /** The objects that led to it, the outermost first. */
  readonly chain: readonly Manifest[];
  readonly cluster: string | undefined;
}

function followerOf({ owner }: Task): Follower {
  return FOLLOWERS[fullKindOf(owner.value)] as Follower;
}

function circle(what: string, members: readonly Manifest[]): InputError {
  const names = members.map(({ value }) => referenceOf(value)).join(', ');
  return new InputError({ message: `these ${what} in a circle: ${names}`, source: members.at(-1)?.locate() });
}

/** Flux never applies objects that wait for each other. */
function checkDependencies(owners: readonly Manifest[]): void {
  const byKey = new Map(owners.map((owner) => [keyOf(owner.value), owner]));
  const sound = new Set<Manifest>();
  const visit = (owner: Manifest, path: readonly Manifest[]): void => {
    if (path.includes(owner)) throw circle('wait for each other', [...path.slice(path.indexOf(owner)), owner]);
    if (sound.has(owner)) return;
    for (const wanted of itemsOf(valueAt(owner.value, ['spec', 'dependsOn']))) {
      const namespace = textAt(wanted, 'namespace') ?? textAt(owner.value, 'metadata', 'namespace');
      const next = byKey.get(keyOf({ ...owner.value, metadata: { name: textAt(wanted, 'name'), namespace } }));
      if (next) visit(next, [...path, owner]);
    }
    sound.add(owner);
  };
  for (const owner of byKey.values()) visit(owner, []);
}

/** One walk from some manifests through all that their GitOps objects deploy. */
class Walk {
  private readonly deployed = new Deployed();
  private waiting: Task[] = [];
  /** For each GitOps object, the versions of it that have been taken up. */
  private readonly seen = new Set<string>();
  /** An object that is met again with patches or variables applied replaces its first, plain reading. */
  readonly results = new Map<string, { task: Task; outcome: Output | InputError }>();

  constructor(private readonly context: Context) {}

  take({ manifests }: Output, chain: readonly Manifest[], here: string | undefined): void {
    for (const owner of manifests) {
      this.deployed.add(owner);
      const follower = FOLLOWERS[fullKindOf(owner.value)];
      if (!follower) continue;
      const key = keyOf(owner.value);
      const earlier = chain.findIndex(({ value }) => keyOf(value) === key);
      // To manage itself is what a bootstrapped Flux, and many an app of apps, does.
      if (earlier >= 0 && earlier === chain.length - 1) continue;
      if (earlier >= 0 || chain.length > LONGEST_CHAIN)
        throw circle('deploy each other', [...chain.slice(Math.max(0, earlier)), owner]);
      const task = { owner, chain, cluster: follower.destination?.(owner) ?? here };
      const version = `${task.cluster} ${key} ${canonicalJson(owner.value.spec ?? null)}`;
      if (this.seen.has(version)) continue;
      this.seen.add(version);
      this.waiting.push(task);
    }
  }

  async finish(): Promise<void> {
    while (this.waiting.length > 0) {
      const batch = this.nextBatch();
      this.waiting = this.waiting.filter((task) => !batch.includes(task));
      const outcomes = await Promise.all(batch.map(async (task) => ({ task, outcome: await this.attempt(task) })));
      for (const result of outcomes) {
        const { task, outcome } = result;
        this.results.set(`${task.cluster} ${keyOf(task.owner.value)}`, result);
        if (!(outcome instanceof InputError)) this.take(outcome, [...task.chain, task.owner], task.cluster);
      }
    }
  }

  /** Those that have all they need. If none has, the outermost go first, and releases last: they seldom deploy a source. */
  private nextBatch(): Task[] {
    const isReady = (task: Task): boolean =>
      (followerOf(task).needs?.(task.owner) ?? []).every((need) => this.deployed.find(need, task.owner));
    const others = this.waiting.filter(({ owner }) => fullKindOf(owner.value) !== GITOPS_KINDS.helmRelease);
    const independent = others.filter(({ owner }) => !valueAt(owner.value, ['spec', 'dependsOn']));
    return [others.filter(isReady), independent, others].find(({ length }) => length > 0) ?? this.waiting;
  }

  private async attempt(task: Task): Promise<Output | InputError> {
    const { owner } = task;
    try {
      return await followerOf(task).follow(owner, this.deployed, this.context);
    } catch (error) {
      if (error instanceof NotRendered) return { manifests: [], gaps: [gapAbout(owner, error.message, true)] };
      if (!(error instanceof InputError) || error instanceof MissingProgram) throw error;
      return new InputError(
        error.problems.map((problem) => ({ ...problem, source: problem.source ?? owner.locate() })),
      );
    }
  }
}

/** What is reached twice, as a folder that Flux is bootstrapped from is, counts once. */
function withoutRepeats({ manifests, gaps }: Output, given: ReadonlySet<Manifest>): Output {
  const kept = new Set<Manifest>();
  const latest = new Map<string, Manifest>();
  for (const manifest of manifests) {
    const { value } = manifest;
    const earlier = textAt(value, 'metadata', 'name') ? latest.get(keyOf(value)) : undefined;
    const isBare = value.kind === 'Namespace' && isEqual(value.metadata, { name: nameOf(value) });
    if (earlier && isBare) continue;
    const isReplaced =
      value.kind === 'Namespace' ||
      isGitOpsKind(fullKindOf(value)) ||
      (earlier && given.has(earlier) && !given.has(manifest));
    if (earlier && (isReplaced || isEqual(earlier.value, value))) kept.delete(earlier);
    kept.add(manifest);
    latest.set(keyOf(value), manifest);
  }
  return { manifests: [...kept], gaps };
}

/** All that ends up in each cluster. The cluster that the given objects are applied to is under `undefined`. */
export async function follow(given: Output, context: Context): Promise<Map<string | undefined, Output>> {
  const walk = new Walk(context);
  walk.take(given, [], undefined);
  await walk.finish();
  const results = [...walk.results.values()];
  checkDependencies(results.map(({ task }) => task.owner));
  const problems = results.flatMap(({ outcome }) => (outcome instanceof InputError ? outcome.problems : []));
  if (problems.length > 0)
    throw new InputError([...new Map(problems.map((problem) => [canonicalJson(problem), problem])).values()]);
  const outputs = new Map<string | undefined, Output[]>([[undefined, [given]]]);
  for (const { task, outcome } of results)
    outputs.set(task.cluster, [...(outputs.get(task.cluster) ?? []), outcome as Output]);
  return new Map(
    [...outputs].map(([cluster, parts]) => [cluster, withoutRepeats(joined(parts), new Set(given.manifests))]),
  );
}
