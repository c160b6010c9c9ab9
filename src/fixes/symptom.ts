import type { View } from '../control/view.ts';
import type { Observation } from '../drills/drill.ts';
import type { Rule } from '../drills/rules.ts';
import { lineageOf, replicasOf, subjectOf } from '../drills/subjects.ts';
import { allPodsOf, type Trouble, troublesOf } from '../drills/trouble.ts';
import type { Edit } from '../kube/edits.ts';
import { type Path, withValueAt } from '../kube/json.ts';
import { isKind } from '../kube/kinds.ts';
import { controllerOf, identityOf, keyFor } from '../kube/objects.ts';
import { templateOf, templatePath } from '../kube/pods.ts';
import type { KubeObject, LabelSelector, Node, Pod, PodSpec } from '../kube/types/index.ts';
import type { NodeVerdict, Obstacle } from '../scheduler/cluster.ts';
import { deploymentsOf, SERVICE_LABEL } from '../simulator/knative/revisions.ts';
import type { World } from '../simulator/world.ts';
import { type Draft, editsBetween } from './draft.ts';

const JOB_NAME_LABEL = 'batch.kubernetes.io/job-name';

/** The identity of the object at the top of a workload's controllers: the one that a person wrote. */
export function rootOwnerOf(view: View, identity: string): string {
  const top = lineageOf(view, identity).at(-1);
  if (!top) return identity;
  // In a real cluster a Revision, which we do not read, stands between a Knative Service and its Deployment.
  const service = view.get(
    'KnativeService',
    keyFor(top.metadata.namespace, top.metadata.labels?.[SERVICE_LABEL] ?? ''),
  );
  return identityOf(service ?? top);
}

/** The workload that stands for a subject now: a fix to a Knative Service gives it a new Deployment. */
export function successorOf(view: View, { subject, trial }: Observation): string {
  const author = view.find(rootOwnerOf(trial.world.view, subject));
  const newest = author && isKind(author, 'KnativeService') ? deploymentsOf(view, author).at(-1) : undefined;
  return newest ? identityOf(newest) : subject;
}

/** What went wrong, as the remedies see it, and the means to edit what the user wrote. */
export class Symptom {
  /** The cluster after the drill. */
  readonly world: World;
  readonly view: View;
  /** The subject as the cluster holds it, with its defaults. */
  readonly workload: KubeObject | undefined;
  readonly author: string;
  /** What keeps one of the subject's own pods from running. */
  readonly trouble: Trouble | undefined;
  private verdicts: readonly NodeVerdict[] | undefined;

  constructor(
    readonly observation: Observation,
    readonly draft: Draft,
    readonly isBuiltInCluster: boolean,
  ) {
    const { trial, subject, trouble } = observation;
    this.world = trial.world;
    this.view = trial.world.view;
    const view = this.view.find(subject) ? this.view : trial.before.view;
    this.workload = view.find(subject) ?? draft.written(subject);
    this.author = rootOwnerOf(view, subject);
    // Pods of an earlier template may be stuck too, for reasons that an edit has already dealt with.
    const newest = trouble && troublesOf(this.world, subject).findLast(({ kind }) => kind === trouble.kind);
    this.trouble = newest ?? (!trouble?.pod || subjectOf(this.view, trouble.pod) === subject ? trouble : undefined);
  }

  is(...rules: Rule[]): boolean {
    return rules.includes(this.observation.rule);
  }

  get replicas(): number {
    return (
      replicasOf(this.observation.trial.before, this.observation.subject) ||
      replicasOf(this.world, this.observation.subject)
    );
  }

  /** The author as it was written. Nothing if another's operator owns it, and would undo an edit. */
  get written(): KubeObject | undefined {
    const written = this.draft.written(this.author);
    return written && !controllerOf(written) ? written : undefined;
  }

  /** The pods' spec as it was written, or failing that as it runs. */
  get spec(): PodSpec {
    const holder = this.written ?? this.workload;
    return (holder && templateOf(holder)?.spec) ?? this.pod?.spec ?? { containers: [] };
  }

  /** The field at fault, within the pods' spec. */
  get fieldInSpec(): Path | undefined {
    const { workload, observation } = this;
    return workload && templateOf(workload) ? observation.field?.slice(templatePath(workload).length + 1) : undefined;
  }

  /** The pod that is stuck, or else the newest that ran before the drill. */
  get pod(): Pod | undefined {
    const { trial, subject } = this.observation;
    return this.trouble?.pod ?? allPodsOf(trial.before, subject).at(-1) ?? allPodsOf(this.world, subject).at(-1);
  }

  /** Selects the subject's pods, of this release and of later ones. */
  get selector(): LabelSelector | undefined {
    const service = this.pod?.metadata.labels?.[SERVICE_LABEL];
    if (service) return { matchLabels: { [SERVICE_LABEL]: service } };
    const holder: (KubeObject & { spec?: { selector?: LabelSelector } }) | undefined = this.written ?? this.workload;
    const jobName = holder?.kind === 'Job' ? { [JOB_NAME_LABEL]: holder.metadata.name } : undefined;
    const matchLabels = (holder && templateOf(holder)?.metadata?.labels) ?? jobName;
    return holder?.spec?.selector ?? (matchLabels && { matchLabels });
  }

  /** The nodes as they were before the drill disturbed them. */
  get nodes(): Node[] {
    return this.observation.trial.before.view.list('Node');
  }

  /** Each node's verdict on the pod that has no room; none if there is no such pod. */
  get refusals(): readonly NodeVerdict[] {
    this.verdicts ??= this.trouble?.kind === 'no-room' ? this.world.cluster.explain(this.trouble.pod).nodes : [];
    return this.verdicts;
  }

  /** What one of the scheduler's plugins holds against that pod, on any node. */
  obstacles(plugin: string): Obstacle[] {
    return this.refusals.flatMap(({ obstacles }) => obstacles.filter((obstacle) => obstacle.plugin === plugin));
  }

  /** Sets fields of any object that is in the input. */
  setOn(object: KubeObject, ...fields: (readonly [Path, unknown])[]): Edit[] {
    const written = this.draft.written(identityOf(object));
    if (!written || controllerOf(written)) return [];
    return editsBetween(
      written,
      fields.reduce((edited, [path, value]) => withValueAt(edited, path, value), written),
    );
  }

  /** Sets a field of the pod template, wherever the author's kind keeps it. */
  setOnPods(path: Path, value: unknown): Edit[] {
    const { written } = this;
    return written && templateOf(written) ? this.setOn(written, [[...templatePath(written), ...path], value]) : [];
  }

  setSpec(spec: PodSpec): Edit[] {
    return this.setOnPods(['spec'], spec);
  }

  /** Adds an object beside the author, unless its name is taken. */
  add<T extends KubeObject>(added: T): Edit[] {
    const identity = identityOf(added);
    return this.view.find(identity) || this.draft.written(identity)
      ? []
      : [{ action: 'add', added, beside: this.author }];
  }
}
