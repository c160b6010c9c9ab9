import type { View } from '../control/view.ts';
import { findController } from '../control/workloads.ts';
import type { Observation } from '../drills/drill.ts';
import { replicasOf, subjectOf } from '../drills/observing/subjects.ts';
import { allPodsOf, type Trouble, troublesOf } from '../drills/observing/trouble.ts';
import { type Rule, ruleInfo } from '../drills/rules.ts';
import { type Recorded, rootOwnerIn } from '../drills/staging/record.ts';
import { isFirstDeploy } from '../drills/staging/trial.ts';
import type { Edit, FieldChange } from '../kube/edits.ts';
import type { Identity } from '../kube/identity.ts';
import { isEqual, type Path, valueAt, withValueAt } from '../kube/json.ts';
import { controllerOf, identityOf } from '../kube/objects.ts';
import type { KubeObject, LabelSelector, Node, Pod, PodSpec } from '../kube/types/index.ts';
import type { NodeVerdict, Obstacle } from '../scheduler/cluster.ts';
import type { BuiltInCluster } from '../simulator/built-in/schema.ts';
import type { World } from '../simulator/world.ts';
import {
  podTemplateOf,
  successorOf,
  templateHolderOf,
  type WorkloadKind,
  withPodTemplate,
  workloadKind,
} from '../workloads/index.ts';
import { customResourceOf } from '../workloads/kinds.ts';
import { type Draft, editsBetween } from './draft.ts';

/** The workload that stands for an observation's subject in this view: a fix to a Knative Service gives it a new Deployment. */
export function currentSubject(view: View, observation: Observation | Recorded): Identity {
  return successorOf(view, rootOwnerIn(observation), observation.subject);
}

/** What went wrong, as the remedies see it, and the means to edit what the user wrote. */
export class Symptom {
  /** The cluster after the drill. */
  readonly world: World;
  readonly view: View;
  /** The subject as the cluster holds it, with its defaults. */
  readonly workload: KubeObject | undefined;
  /** The identity of the object that a person wrote, and that a fix edits. */
  readonly rootOwner: Identity;
  /** What keeps one of the subject's own pods from running. */
  readonly trouble: Trouble | undefined;
  private verdicts: readonly NodeVerdict[] | undefined;

  constructor(
    readonly observation: Observation,
    readonly draft: Draft,
    /** The built-in cluster, if that is what it ran on. */
    readonly builtIn: BuiltInCluster | undefined,
  ) {
    const { trial, subject, trouble } = observation;
    this.world = trial.world;
    this.view = trial.world.view;
    const view = this.view.find(subject) ? this.view : trial.before.view;
    this.workload = view.find(subject) ?? draft.written(subject);
    this.rootOwner = rootOwnerIn(observation);
    // Pods of an earlier template may be stuck too, for reasons that an edit has already dealt with.
    const newest = trouble && troublesOf(this.world, subject).findLast(({ kind }) => kind === trouble.kind);
    this.trouble = newest ?? (!trouble?.pod || subjectOf(this.view, trouble.pod) === subject ? trouble : undefined);
  }

  is(...rules: Rule[]): boolean {
    return rules.includes(this.observation.rule);
  }

  /** The subject's kind. That of `written` may be another. */
  get kind(): WorkloadKind | undefined {
    return workloadKind(this.observation.subject);
  }

  get isOutage(): boolean {
    return ruleInfo(this.observation.rule).isOutage ?? false;
  }

  get replicas(): number {
    const { trial, subject } = this.observation;
    // A drill may scale the workload for a while, but the count that a change sets is there to stay.
    return (!isFirstDeploy(trial) && replicasOf(trial.before, subject)) || replicasOf(this.world, subject);
  }

  /** The root owner as it was written. Nothing if another's operator owns it, and would undo an edit. */
  get written(): KubeObject | undefined {
    const written = this.draft.written(this.rootOwner);
    return written && !controllerOf(written) ? written : undefined;
  }

  /** The written object that holds the pods' template: the root owner, or the one that it takes its template from. */
  private get templateHolder(): KubeObject | undefined {
    const { written } = this;
    return written && this.draft.written(identityOf(templateHolderOf(this.view, written)));
  }

  /** The pods' spec as it was written, or failing that as it runs. */
  get spec(): PodSpec {
    return (
      (podTemplateOf(this.templateHolder) ?? podTemplateOf(this.workload))?.spec ?? this.pod?.spec ?? { containers: [] }
    );
  }

  /** The field at fault, within the pods' spec. */
  get fieldInSpec(): Path | undefined {
    const { workload, observation } = this;
    const spec = workload && this.kind?.podField(workload, ['spec']);
    return spec && observation.field?.slice(spec.length);
  }

  /** The pod that is stuck, or else the newest that ran before the drill. */
  get pod(): Pod | undefined {
    const { trial, subject } = this.observation;
    return this.trouble?.pod ?? allPodsOf(trial.before, subject).at(-1) ?? allPodsOf(this.world, subject).at(-1);
  }

  /** Selects the subject's pods, of this release and of later ones. */
  get selector(): LabelSelector | undefined {
    const selectorOf = (holder?: KubeObject): LabelSelector | undefined =>
      holder && workloadKind(holder)?.selector(holder);
    return selectorOf(this.written) ?? selectorOf(this.workload);
  }

  /** The nodes as they were before the drill disturbed them. */
  get nodes(): readonly Node[] {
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

  /** Sets fields of any object that is in the input. Those of an object that an operator makes are set on its resource. */
  setOn(object: KubeObject, ...fields: (readonly [Path, unknown])[]): Edit[] {
    const owner = findController(this.view, object);
    if (owner) {
      const changed = fields.filter(([path, value]) => !isEqual(valueAt(object, path), value));
      const own = changed.flatMap(([path, value]) => {
        const field = customResourceOf(owner)?.fieldFor?.(owner, object, path);
        return field ? [[field, value] as const] : [];
      });
      return own.length === changed.length ? this.setOn(owner, ...own) : [];
    }
    const written = this.draft.written(identityOf(object));
    if (!written || controllerOf(written)) return [];
    return editsBetween(
      written,
      fields.reduce((edited, [path, value]) => withValueAt(edited, path, value), written),
    );
  }

  /** Makes the changes that a kind of workload has asked for. */
  change(object: KubeObject, changes: readonly FieldChange[] = []): Edit[] {
    return this.setOn(object, ...changes.map(({ path, value }) => [path, value] as const));
  }

  /** Sets a field of the pod template, wherever the root owner's kind keeps it. */
  setOnPods(path: Path, value: unknown): Edit[] {
    const written = this.templateHolder;
    const template = podTemplateOf(written);
    const edited = written && template && withPodTemplate(written, withValueAt(template, path, value));
    return edited ? editsBetween(written, edited) : [];
  }

  setSpec(spec: PodSpec): Edit[] {
    return this.setOnPods(['spec'], spec);
  }

  /** Adds an object beside the root owner, unless its name is taken. */
  add<T extends KubeObject>(added: T): Edit[] {
    const identity = identityOf(added);
    return this.view.find(identity) || this.draft.written(identity)
      ? []
      : [{ action: 'add', added, beside: this.rootOwner }];
  }
}
